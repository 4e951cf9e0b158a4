"""The model families by name, and users' own estimators by import path, as estimators."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.validation import has_fit_parameter

from wrapsel.errors import SettingsError, suggest
from wrapsel.models.family import Family, Shape
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray
from wrapsel.settings.catalogue import FAMILIES
from wrapsel.settings.secrets import with_values


def family_of(model: ModelSummary) -> Family:
    """A user's own estimator is a family of one class, of which nothing more is known."""
    return _family(model.name)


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


def takes_weights(model: ModelSummary, shape: Shape) -> bool:
    return bool(has_fit_parameter(_bare(model, shape), "sample_weight"))


def classify(model: Any, X: Any) -> tuple[np.ndarray, FloatArray]:
    """A classifier's labels and probabilities, from one pass where the first follow the second."""
    if isinstance(model, Pipeline):
        return classify(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    proba = model.predict_proba(X)
    plain = [family.classifier for family in map(_family, FAMILIES) if family.predicts_likeliest]
    if type(model) in (CalibratedClassifierCV, *plain):
        return model.classes_[proba.argmax(axis=1)], proba
    return np.asarray(model.predict(X)), proba


def _bare(model: ModelSummary, shape: Shape) -> Any:
    family = family_of(model)
    kind = family.classifier if shape.task == "classification" else family.regressor
    params = family.arguments(with_values(model.params), shape)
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


@cache
def _family(name: str) -> Family:
    if name in FAMILIES:
        family: Family = resolve_name(FAMILIES[name])
        return family
    return Family(_imported(name), _imported(name))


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
