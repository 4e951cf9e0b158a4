"""Looks inside an estimator that may hold others."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

_LIBRARIES = ("lightgbm", "xgboost", "catboost")


def library_of(estimator: Any) -> str:
    """The package of its class. A subclass of a booster counts as that booster."""
    packages = [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]
    return next((name for name in packages if name in _LIBRARIES), packages[0])


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def own_params(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params(deep=False)) if hasattr(estimator, "get_params") else {}


def children(estimator: Any) -> Iterator[tuple[str, Any]]:
    """The estimators among its parameters, each under its name."""
    for name, value in own_params(estimator).items():
        if _is_estimator(value):
            yield name, value
        elif isinstance(value, list | tuple):
            named = (entry for entry in value if isinstance(entry, tuple | list) and len(entry) > 1)
            yield from ((entry[0], entry[1]) for entry in named if _is_estimator(entry[1]))


def parts(estimator: Any) -> list[Any]:
    """The estimator, and all that it holds at any depth."""
    return [estimator, *(part for _, child in children(estimator) for part in parts(child))]


def fresh(estimator: Any) -> Any:
    """An unfitted copy. `clone` refuses a CatBoost model that has a list among its parameters."""
    if library_of(estimator) == "catboost":
        return type(estimator)(**estimator.get_params())
    try:
        return clone(estimator)
    except RuntimeError:
        return deepcopy(estimator)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and not isinstance(value, type)
