"""One coding of the classes for the search and the published model: the positive one is 1."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import HISTOGRAM, assign, booster_of, stated
from wrapsel.models.monotone import is_constrained
from wrapsel.models.parts import library_of, own_params, parts
from wrapsel.records.schema import Label

_SAMPLE = 10_000
# YAML reads these keys as booleans.
_BOOLEANS = {"true": ("yes", "on"), "false": ("no", "off")}


def recode(estimator: Any, labels: Sequence[Label], codes: Sequence[Any]) -> None:
    """Make the parameters that name the user's labels name the codes that the fit will see."""
    for part in parts(estimator):
        params, changes = own_params(part), {}
        for name in params.keys() & {"class_weight", "class_weights"}:
            if isinstance(weights := params[name], Mapping):
                found = {_number(key, labels, name): weight for key, weight in weights.items()}
                changes[name] = {code: found.get(at, 1.0) for at, code in enumerate(codes)}
        if "pos_label" in params and len(labels) == 2:
            label = params["pos_label"]
            changes["pos_label"] = codes[
                1 if label is None else _number(label, labels, "pos_label")
            ]
        if changes:
            assign(part, changes)


def takes_labels(estimator: Any, labels: Sequence[Label]) -> bool:
    """Whether a fit on the labels themselves gives the model that their class numbers do."""
    every = parts(estimator)
    libraries = set(map(library_of, every))
    # XGBoost takes only class numbers, and so do the class weights of scikit-learn's boosting.
    # CatBoost predicts several classes as a column.
    is_weighted = (booster_of(it) is HISTOGRAM and stated(it, ("class_weight",)) for it in every)
    if libraries & {"xgboost", "catboost"} or any(is_weighted):
        is_numbered = repr(list(labels)) == repr(list(range(len(labels))))
        return is_numbered and ("catboost" not in libraries or len(labels) == 2)
    favours_second = libraries != {"sklearn"} or any(
        is_constrained(part) or stated(part, ("priors", "class_prior")) for part in every
    )
    return list(labels) == sorted(labels) or not favours_second


def with_labels(model: Any, labels: Sequence[Label], X: Any) -> Any:
    """A model that was fitted on class numbers, inside stock classes that answer in labels.

    As everywhere in scikit-learn, the classes and their probabilities come out sorted.
    """
    known = np.array(labels)[np.asarray(model.classes_, dtype=np.intp)]
    vote = VotingClassifier([("model", FrozenEstimator(model))], voting="soft")
    labelled = vote.fit(X[: len(known)], known)
    if known.tolist() != sorted(known.tolist()):
        # Weighted by their distance, the two corners give each probability back in its place.
        corners = KNeighborsClassifier(2, weights="distance", p=1, algorithm="brute")
        steps = [("probabilities", vote), ("labels", corners.fit(np.eye(2), known))]
        labelled = Pipeline(steps)
    return labelled if len(known) != 2 else _at_own_threshold(labelled, model, known, X[:_SAMPLE])


def _at_own_threshold(labelled: Any, model: Any, known: np.ndarray, X: Any) -> Any:
    """A model may flag rows from another probability than a half."""
    chances, flagged = model.predict_proba(X)[:, 1], np.asarray(model.predict(X)) == 1
    if (flagged == (chances > 0.5)).all():
        return labelled
    threshold = float(chances[flagged].min(initial=1) + chances[~flagged].max(initial=0)) / 2
    return FixedThresholdClassifier(
        FrozenEstimator(labelled),
        threshold=threshold,
        pos_label=known.tolist()[1],
        response_method="predict_proba",
    ).fit(X[:2], known)


def _number(key: Any, labels: Sequence[Label], what: str) -> int:
    text = str(key).strip().casefold()
    for at, label in enumerate(labels):
        if key == label or str(label).strip().casefold() in (text, *_BOOLEANS.get(text, ())):
            return at
    raise SettingsError(
        f"The model's {what} names {key!r}, which is no class of the target. "
        f"Use the labels themselves: {', '.join(map(repr, labels[:10]))}."
    )
