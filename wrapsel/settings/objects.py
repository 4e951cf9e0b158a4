"""A Python object as a setting: a scorer, or an estimator that its import path cannot describe."""

import json
import pickle
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidatorFunctionWrapHandler


class Given(str):
    """It is stored and shown as a name that changes with its content. Workers get it whole."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> "Given":
        from wrapsel.settings.identity import identify  # loads scikit-learn

        return _named(f"{_label(value)}-{identify(value)[:8]}", value)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # a notebook's own functions cannot be imported elsewhere

        return _unpickled, (str(self), cloudpickle.dumps(self.value))


def name_or_object(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, Given):
        return value
    return Given.of(value) if callable(value) else validate(value)


def as_model(value: Any) -> Any:
    """A name, or an estimator, in the long form. Plain parameters stay readable in the manifest."""
    if isinstance(value, type):
        return {"name": _path(value)}
    if not hasattr(value, "get_params"):
        return {"name": value} if isinstance(value, str) else value
    params, path = value.get_params(deep=False), _path(type(value))
    with suppress(TypeError, ValueError, AttributeError):
        is_plain = json.loads(json.dumps(params, allow_nan=False)) == params
        if is_plain and resolve_name(path) is type(value):
            return {"name": path, "params": params}
    return {"name": Given.of(value)}


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _label(value: Any) -> str:
    if repr(value).startswith("make_scorer("):
        return repr(value).removeprefix("make_scorer(").partition(",")[0]
    return getattr(value, "__name__", type(value).__name__)


def _named(name: str, value: Any) -> Given:
    given = Given(name)
    given.value = value
    return given


def _unpickled(name: str, content: bytes) -> Given:
    return _named(name, pickle.loads(content))
