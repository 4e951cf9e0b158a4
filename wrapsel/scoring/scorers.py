"""The scorer that a metric's name, import path or object stands for."""

import inspect
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer, mean_tweedie_deviance

from wrapsel.errors import SettingsError, suggest

# Half-way between Poisson and Gamma, as in LightGBM and XGBoost.
_TWEEDIE = "neg_mean_tweedie_deviance"
_TWEEDIE_POWER = 1.5


@cache
def stock_names() -> frozenset[str]:
    return frozenset(get_scorer_names())


def scorer_of(metric: Any) -> Any:
    """A function of a model, rows and their target. Greater is better."""
    metric = getattr(metric, "value", metric)
    return _named(metric) if isinstance(metric, str) else _as_scorer(metric)


@cache
def _named(name: str) -> Any:
    if name in stock_names():
        return get_scorer(name)
    if name == _TWEEDIE:
        return make_scorer(mean_tweedie_deviance, greater_is_better=False, power=_TWEEDIE_POWER)
    try:
        found = resolve_name(name) if "." in name or ":" in name else None
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(f"The metric {name!r} cannot be imported: {error}.") from None
    if not callable(found):
        raise SettingsError(
            f"There is no metric {name!r}.{suggest(name, [*stock_names(), _TWEEDIE])} Give a "
            "scikit-learn scorer name, such as roc_auc or r2, or the import path of a scorer."
        )
    return _as_scorer(found)


def _as_scorer(function: Any) -> Any:
    """A function of truth and prediction shows which way is better on a few made-up rows."""
    arguments = inspect.signature(function).parameters
    names = list(arguments)
    needed = [one for one in arguments.values() if one.default is one.empty]
    takes_truth = names[0].startswith("y") or (len(needed) == 2 and "args" not in names)
    if not inspect.isfunction(function) or not takes_truth:
        return function
    wants_chances = any(word in names[1] for word in ("score", "prob"))
    for truth in (np.array([0, 1, 0, 1]), np.arange(1.0, 5)):
        with suppress(ValueError, TypeError):
            right, wrong = function(truth, truth), function(truth, truth[::-1])
            if right > wrong or right < wrong:
                response = "predict_proba" if wants_chances else "predict"
                return make_scorer(
                    function, response_method=response, greater_is_better=right > wrong
                )
    raise SettingsError(
        f"It is not clear whether more of {function.__name__} is better. "
        "Wrap it in sklearn.metrics.make_scorer."
    )
