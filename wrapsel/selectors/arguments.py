"""A selector's argument, declared with the values that it takes."""

from collections.abc import Callable
from dataclasses import field, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError

Rule = tuple[str, Callable[[Any], Any]]


def between(low: float, high: float, text: str) -> Rule:
    return text, lambda value: isinstance(value, Real) and low <= float(value) <= high


def one_of(*options: str) -> Rule:
    return " or ".join(
        map(repr, options)
    ), lambda value: isinstance(value, str) and value in options


def of_type(text: str, *types: type) -> Rule:
    return text, lambda value: isinstance(value, types)


_TINY, _HUGE = np.finfo(float).tiny, np.finfo(float).max
COUNT: Rule = "a count from 1", lambda value: isinstance(value, Integral) and int(value) >= 1
SHARE = between(_TINY, 1, "a fraction above 0, up to 1")
AMOUNT = between(0, _HUGE, "a number from 0")
POSITIVE = between(_TINY, np.inf, "a number above 0")
NUMBER = between(-_HUGE, _HUGE, "a number")
SWITCH = of_type("True or False", bool, np.bool_)
NAME_OR_FUNCTION: Rule = "a name or a function", lambda it: isinstance(it, str) or callable(it)
FOLDS: Rule = (
    "a count, a splitter or (train, test) pairs",
    lambda cv: cv is None or isinstance(cv, Integral) or hasattr(cv, "split") or np.iterable(cv),
)


def argument(default: Any, *rules: Rule) -> Any:
    """A value must follow one of the rules. None is taken where it is the default."""
    return field(default=default, metadata={"rules": rules})


def check_arguments(selector: Any) -> None:
    for declared in fields(selector):
        value, rules = getattr(selector, declared.name), declared.metadata.get("rules")
        if rules and value is not declared.default and not any(holds(value) for _, holds in rules):
            raise SettingsError(
                f"The {declared.name!r} parameter of {type(selector).__name__} must be "
                f"{', or '.join(text for text, _ in rules)}. Got {value!r} instead."
            )
