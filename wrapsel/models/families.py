"""The model families by name, and users' own estimators by import path."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import has_fit_parameter

from wrapsel.errors import SettingsError, suggest
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray
from wrapsel.settings import Task
from wrapsel.settings.secrets import with_values

Params = dict[str, Any]
# A forest's leaves grow with the table beyond this many, so that the stored model stays small.
_LEAVES_PER_TREE = 2_000


@dataclass(frozen=True)
class Shape:
    """What a model is about to be fitted on."""

    task: Task
    rows: int
    seed: int = 0
    smallest_class: int = 3
    features: int = 1


@dataclass(frozen=True)
class Family:
    """A classifier and a regressor of one kind."""

    classifier: type
    regressor: type
    defaults: Callable[[Shape], Params]
    one_hot: bool = True
    """Trees take a categorical column as one ordered code instead."""


def _forest_defaults(shape: Shape) -> Params:
    params: Params = {
        "n_estimators": 60,
        "min_samples_leaf": math.ceil(shape.rows / _LEAVES_PER_TREE),
    }
    return params | ({"max_features": 0.4} if shape.task == "regression" else {})


FAMILIES = {
    "linear": Family(
        LogisticRegression,
        Ridge,
        lambda shape: {"max_iter": 1000} if shape.task == "classification" else {},
    ),
    "knn": Family(
        KNeighborsClassifier,
        KNeighborsRegressor,
        lambda shape: {"n_neighbors": 10, "weights": "distance"},
    ),
    "svm": Family(SVC, SVR, lambda shape: {}),
    "tree": Family(
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        lambda shape: {"min_samples_leaf": max(2, round(math.sqrt(shape.rows) / 2))},
        one_hot=False,
    ),
    "forest": Family(
        RandomForestClassifier, RandomForestRegressor, _forest_defaults, one_hot=False
    ),
    "extra-trees": Family(
        ExtraTreesClassifier, ExtraTreesRegressor, _forest_defaults, one_hot=False
    ),
    "boosting": Family(
        HistGradientBoostingClassifier,
        HistGradientBoostingRegressor,
        # Early stopping would split at random, across groups and time.
        lambda shape: {
            "early_stopping": False,
            "min_samples_leaf": min(20, max(2, shape.rows // 15)),
        },
        one_hot=False,
    ),
}
_PREDICT_THE_LIKELIEST = {
    CalibratedClassifierCV,
    *(family.classifier for family in FAMILIES.values() if family.classifier is not SVC),
}


def build(model: ModelSummary, shape: Shape, probabilities: bool = True) -> Any:
    """An unfitted estimator. With `probabilities`, a classifier that has none is calibrated."""
    estimator = _bare(model, shape)
    if isinstance(estimator, SVR):
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())
    if shape.task == "regression" or not probabilities:
        return estimator
    if not hasattr(estimator, "predict_proba"):
        folds = max(2, min(3, shape.smallest_class))
        return CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
    if model.name.startswith("xgboost."):
        # XGBoost takes only class numbers; a vote of one translates the user's labels.
        return VotingClassifier([("xgboost", estimator)], voting="soft")
    return estimator


def uses_one_hot(model: ModelSummary) -> bool:
    return model.name not in FAMILIES or FAMILIES[model.name].one_hot


def fitting_effort(model: ModelSummary) -> float:
    """A rough cost of one fit, beside a linear model's."""
    return {"linear": 1, "tree": 1, "knn": 3, "svm": 6}.get(model.name, 10)


def takes_weights(model: ModelSummary, shape: Shape) -> bool:
    return bool(has_fit_parameter(_bare(model, shape), "sample_weight"))


def classify(model: Any, X: Any) -> tuple[np.ndarray, FloatArray]:
    """A classifier's labels and probabilities, from one pass where the first follow the second."""
    if isinstance(model, Pipeline):
        return classify(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    proba = model.predict_proba(X)
    if type(model) in _PREDICT_THE_LIKELIEST:
        return model.classes_[proba.argmax(axis=1)], proba
    return np.asarray(model.predict(X)), proba


def _bare(model: ModelSummary, shape: Shape) -> Any:
    if family := FAMILIES.get(model.name):
        kind = family.classifier if shape.task == "classification" else family.regressor
        params = family.defaults(shape) | with_values(model.params)
    else:
        kind, params = _imported(model.name), with_values(model.params)
    if model.name == "svm" and "sharpness" in params:
        # A multiple of the usual gamma, which stays right as the number of features changes.
        params.setdefault("gamma", params.pop("sharpness") / shape.features)
    if model.name == "knn":
        params["n_neighbors"] = min(params["n_neighbors"], max(1, shape.rows // 2))
    try:
        estimator = kind(**params)
    except TypeError as error:
        raise SettingsError(f"The parameters do not suit {model.name!r}: {error}.") from None
    suits = is_classifier if shape.task == "classification" else is_regressor
    if not hasattr(estimator, "__sklearn_tags__") or not suits(estimator):
        raise SettingsError(
            f"{model.name!r} is not a scikit-learn estimator for {shape.task}. "
            "Name one that is, or set --task."
        )
    if estimator.get_params(deep=False).get("random_state", 0) is None:
        estimator.set_params(random_state=shape.seed)
    return estimator


def _imported(path: str) -> Any:
    try:
        kind = resolve_name(path) if "." in path or ":" in path else None
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(
            f"The model {path!r} cannot be imported: {error}. Install it."
        ) from None
    if not (isinstance(kind, type) and hasattr(kind, "fit")):
        raise SettingsError(
            f"There is no model {path!r}.{suggest(path, FAMILIES)} Name one of "
            f"{', '.join(FAMILIES)}, or the import path of an estimator class."
        )
    return kind
