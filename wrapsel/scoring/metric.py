"""Any scikit-learn scorer, applied to stored predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from wrapsel.errors import SettingsError, suggest
from wrapsel.models.families import classify
from wrapsel.records.objective import FloatArray, IntArray

_PROBABILITY_LOSSES = ("neg_log_loss", "neg_brier_score", "d2_log_loss_score", "d2_brier_score")
_FOR_NUMBERS = ("r2", "explained_variance", "d2_absolute", "neg_max", "neg_me", "neg_root")


class Predictions(NamedTuple):
    """Class numbers with a probability for every class, or amounts."""

    point: np.ndarray
    proba: FloatArray | None = None

    def take(self, rows: IntArray) -> "Predictions":
        return Predictions(self.point[rows], None if self.proba is None else self.proba[rows])


@dataclass(frozen=True)
class Metric:
    """A scorer's name, and the number of classes (0 for regression). Class 1 of 2 is positive."""

    name: str
    n_classes: int

    @property
    def needs_probabilities(self) -> bool:
        return self.name in _PROBABILITY_LOSSES or self.name.startswith("roc_auc_")

    def predict(self, model: Any, X: Any, labels: list[Any] | None = None) -> Predictions:
        """A model's predictions. `labels` lists its classes in the order of the class numbers."""
        if not self.n_classes:
            return Predictions(np.asarray(model.predict(X), dtype=float))
        numbers = {label: at for at, label in enumerate(labels or range(self.n_classes))}
        # A class that today's table lacks gets a number that is never the truth.
        columns = np.array([numbers.get(label, -1) for label in model.classes_.tolist()])
        predicted, known = classify(model, X)
        proba = np.zeros((len(known), self.n_classes))
        proba[:, columns[columns >= 0]] = known[:, columns >= 0]
        proba = (proba + 1e-12) / (proba + 1e-12).sum(axis=1, keepdims=True)
        point = columns[np.searchsorted(model.classes_, predicted)]
        return Predictions(np.where(point < 0, proba.argmax(axis=1), point), proba)

    def __call__(self, model: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
        """A scorer that copes with a class missing from either side of a fold."""
        return self.score(y, self.predict(model, X), sample_weight)

    def score(self, y: np.ndarray, predicted: Predictions, weights: FloatArray | None) -> float:
        if self.n_classes and len(present := np.unique(y)) < self.n_classes:
            if self.name in _PROBABILITY_LOSSES:
                return self._with_weightless_rows(y, predicted, weights)
            if self.name.startswith(("roc_auc", "average_precision")):
                return self._among(present, y, predicted, weights)
        replay = _ReplayedClassifier(predicted) if self.n_classes else _ReplayedRegressor(predicted)
        options = {} if weights is None else {"sample_weight": weights}
        with config_context(enable_metadata_routing=False):
            return float(get_scorer(self.name)(replay, None, y, **options))

    def _with_weightless_rows(
        self, y: np.ndarray, predicted: Predictions, weights: FloatArray | None
    ) -> float:
        padded = np.r_[np.arange(len(y)), np.zeros(self.n_classes, dtype=np.intp)]
        weights = np.r_[np.ones(len(y)) if weights is None else weights, np.zeros(self.n_classes)]
        return self.score(np.r_[y, np.arange(self.n_classes)], predicted.take(padded), weights)

    def _among(
        self, present: IntArray, y: np.ndarray, predicted: Predictions, weights: FloatArray | None
    ) -> float:
        if len(present) < 2 or predicted.proba is None:
            return np.nan
        proba = predicted.proba[:, present] / predicted.proba[:, present].sum(axis=1, keepdims=True)
        narrowed = Predictions(proba.argmax(axis=1), proba)
        return Metric(self.name, len(present)).score(np.searchsorted(present, y), narrowed, weights)


def choose_metric(name: str | None, n_classes: int, y: np.ndarray, weighted: bool) -> Metric:
    """The named or default metric, once it is known to work on this target."""
    default = "r2" if not n_classes else "roc_auc" if n_classes == 2 else "neg_log_loss"
    metric = Metric(name or default, n_classes)
    if metric.name not in get_scorer_names():
        raise SettingsError(
            f"There is no metric {name!r}.{suggest(metric.name, get_scorer_names())} "
            f"Give a scikit-learn scorer name, such as {default}."
        )
    target = f"{n_classes} classes" if n_classes else "a numeric target"
    try:
        if metric.name.startswith(_FOR_NUMBERS) == bool(n_classes):
            raise ValueError("it is for another task")
        rows = np.r_[np.unique(y, return_index=True)[1][:1000], 0]
        truth = Predictions(y[rows], np.eye(n_classes)[y[rows]] if n_classes else None)
        metric.score(y[rows], truth, np.ones(len(rows)) if weighted else None)
    except (ValueError, TypeError) as error:
        others = "neg_log_loss, roc_auc_ovr or f1_macro" if n_classes > 2 else default
        raise SettingsError(
            f"The metric {name!r} does not work with {target}{' and weights' * weighted} "
            f"({str(error).rstrip('.')}). Use {others}."
        ) from None
    return metric


class _ReplayedRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, predicted: Predictions) -> None:
        self.predicted = predicted

    def predict(self, X: None) -> np.ndarray:
        return self.predicted.point


class _ReplayedClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, predicted: Predictions) -> None:
        assert predicted.proba is not None
        self.predicted = predicted
        self.classes_ = np.arange(predicted.proba.shape[1])

    def predict(self, X: None) -> np.ndarray:
        return self.predicted.point

    def predict_proba(self, X: None) -> FloatArray | None:
        return self.predicted.proba
