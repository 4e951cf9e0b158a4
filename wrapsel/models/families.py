"""The model families by name, and users' own estimators, as estimators."""

from collections.abc import Mapping
from functools import cache, partial
from inspect import isfunction
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from wrapsel.errors import SettingsError, suggest
from wrapsel.models.boosters import assign, booster_of, stated
from wrapsel.models.family import Family, Shape
from wrapsel.models.parts import final_step, fresh, own_params, parts
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray
from wrapsel.settings.catalogue import FAMILIES
from wrapsel.settings.secrets import with_values

Objects = Mapping[str, Any] | None
"""The estimators that the user gave as objects, by name."""


def family_of(model: ModelSummary, objects: Objects = None) -> Family:
    """A user's own estimator is a family of one, of which nothing more is known."""
    if objects and model.name in objects:
        return _own(objects[model.name])
    return _family(model.name)


def build(
    model: ModelSummary, shape: Shape, probabilities: bool = True, objects: Objects = None
) -> Any:
    """An unfitted estimator. With `probabilities`, a classifier that has none is calibrated."""
    estimator = _bare(model, shape, family_of(model, objects))
    if isinstance(estimator, SVR):
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())
    if shape.task == "regression" or not probabilities or hasattr(estimator, "predict_proba"):
        return estimator
    folds = max(2, min(3, shape.smallest_class))
    calibrated = CalibratedClassifierCV(final_step(estimator), cv=folds, ensemble=False)
    if not isinstance(last := estimator, Pipeline):
        return calibrated
    while isinstance(last[-1], Pipeline):
        last = last[-1]
    last.steps[-1] = last.steps[-1][0], calibrated
    return estimator


def classify(model: Any, X: Any) -> tuple[np.ndarray, FloatArray]:
    """A classifier's labels and probabilities, from one pass where the first follow the second."""
    if isinstance(model, Pipeline):
        return classify(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    proba = model.predict_proba(X)
    plain = [family.classifier for family in map(_family, FAMILIES) if family.predicts_likeliest]
    if type(model) in (CalibratedClassifierCV, *plain):
        return model.classes_[proba.argmax(axis=1)], proba
    return np.ravel(model.predict(X)), proba


def _bare(model: ModelSummary, shape: Shape, family: Family) -> Any:
    make = family.classifier if shape.task == "classification" else family.regressor
    params = family.arguments(with_values(model.params), shape)
    try:
        estimator = make(**params)
    except SettingsError:
        raise
    except (TypeError, ValueError) as error:
        raise SettingsError(f"The parameters do not suit {model.name!r}: {error}.") from None
    suits = is_classifier if shape.task == "classification" else is_regressor
    if not hasattr(estimator, "__sklearn_tags__") or not suits(estimator):
        raise SettingsError(
            f"{model.name!r} is not a scikit-learn estimator for {shape.task}. "
            "Name one that is, or set --task."
        )
    for part in parts(estimator):
        assign(part, _unstated(part, shape))
    return estimator


def _unstated(part: Any, shape: Shape) -> dict[str, Any]:
    """A seed, and for a booster its share of the cores, wherever the user left them open."""
    params = own_params(part)
    changes = {"random_state": shape.seed} if params.get("random_state", 0) is None else {}
    if booster := booster_of(part):
        changes |= booster.defaults(params)
        if booster.threads and shape.threads and not stated(part, booster.threads):
            changes[booster.threads[0]] = shape.threads
    return changes


@cache
def _family(name: str) -> Family:
    if name in FAMILIES:
        family: Family = resolve_name(FAMILIES[name])
        return family
    return _own(_imported(name))


def _own(source: Any) -> Family:
    """From a class, a function that makes an estimator, or an estimator to copy."""
    make = source if callable(source) else partial(_copied, source)
    return Family(make, make)


def _copied(estimator: Any, /, **params: Any) -> Any:
    assign(copy := fresh(estimator), params)
    return copy


def _imported(path: str) -> Any:
    try:
        found = resolve_name(path) if "." in path or ":" in path else None
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingsError(
            f"The model {path!r} cannot be imported: {error}. Install it."
        ) from None
    if not (hasattr(found, "fit") or isfunction(found)):
        raise SettingsError(
            f"There is no model {path!r}.{suggest(path, FAMILIES)} Name one of "
            f"{', '.join(FAMILIES)}, or the import path of an estimator or its class."
        )
    return found
