"""Any scikit-learn scorer, applied to stored predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from wrapsel.errors import SettingsError
from wrapsel.models.families import classify
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.scorers import scorer_of, stock_names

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
    labels: tuple[Any, ...] = ()
    """If given, the scorer sees these in place of the class numbers."""
    floor: float | None = None
    """Predictions are raised to it, for a metric that takes only positive ones, as a deviance."""
    best: float | None = None
    """What perfect predictions score, where the name does not say."""

    @property
    def is_stock(self) -> bool:
        """Whether scikit-learn's scorer of this name is all there is to it."""
        return self.name in stock_names() and self.floor is None

    @property
    def perfect(self) -> float:
        return float(not self.name.startswith("neg_")) if self.best is None else self.best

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
        if self.is_stock and self.n_classes and len(present := np.unique(y)) < self.n_classes:
            if self.name in _PROBABILITY_LOSSES:
                return self._with_weightless_rows(y, predicted, weights)
            if self.name.startswith(("roc_auc", "average_precision")):
                return self._among(present, y, predicted, weights)
        try:
            return self.replayed(y, predicted, weights)
        except ValueError:  # the user's scorer may be undefined on a few rows
            if self.name in stock_names():
                raise
            return np.nan

    def replayed(self, y: np.ndarray, predicted: Predictions, weights: FloatArray | None) -> float:
        replay: Any
        if self.n_classes:
            labels = np.array(self.labels or range(self.n_classes))
            replay, y = _ReplayedClassifier(predicted, labels), labels[y]
        else:
            replay = _ReplayedRegressor(predicted.point.clip(self.floor, np.inf))
        options = {} if weights is None else {"sample_weight": weights}
        with config_context(enable_metadata_routing=False):
            return float(scorer_of(self.name)(replay, None, y, **options))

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


def choose_metric(
    name: str | None, n_classes: int, y: np.ndarray, weighted: bool, labels: Sequence[Any] = ()
) -> Metric:
    """The named or default metric, once it is known to work on this target."""
    default = "r2" if not n_classes else "roc_auc" if n_classes == 2 else "neg_log_loss"
    plain = Metric(name or default, n_classes)
    scorer_of(plain.name)
    is_stock = plain.name in stock_names()
    forms = [plain, replace(plain, floor=float(np.finfo(float).eps))]
    if n_classes:
        forms = [plain] if is_stock else [replace(plain, labels=tuple(labels)), plain]
    errors = []
    for metric in forms:
        try:
            if is_stock and metric.name.startswith(_FOR_NUMBERS) == bool(n_classes):
                raise ValueError("it is for another task")
            best = _tried(metric, y, weighted)
            return metric if is_stock else replace(metric, best=round(best, 9))
        except Exception as error:  # the user's own scorer can raise anything
            errors.append(error)
    target = f"{n_classes} classes" if n_classes else "a numeric target"
    others = "neg_log_loss, roc_auc_ovr or f1_macro" if n_classes > 2 else default
    remedy = f"Use {others}." if is_stock else "It is given only the predictions and the target."
    raise SettingsError(
        f"The metric {name!r} does not work with {target}{' and weights' * weighted} "
        f"({str(errors[-1 if is_stock else 0]).rstrip('.')}). {remedy}"
    )


def _tried(metric: Metric, y: np.ndarray, weighted: bool) -> float:
    """The score of perfect predictions. It raises unless the metric prefers them to poor ones."""
    count, is_stock = metric.n_classes, metric.name in stock_names()
    y = y[np.r_[np.unique(y, return_index=True)[1][:1000], 0]] if is_stock else y
    y = np.r_[y, np.arange(count, dtype=y.dtype)]  # a class may come only later
    poor = (y + 1) % count if count else np.where(y > np.median(y), -np.abs(y), y.max())
    best, worst = (
        metric.replayed(
            y,
            Predictions(point, np.eye(count)[point] if count else None),
            np.ones(len(y)) if weighted else None,
        )
        for point in (y, poor)
    )
    if not is_stock and not best > worst:
        raise ValueError("right predictions score no higher than wrong ones")
    return best


class _ReplayedRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, point: FloatArray) -> None:
        self.point = point

    def predict(self, X: None) -> np.ndarray:
        return self.point


class _ReplayedClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, predicted: Predictions, labels: np.ndarray) -> None:
        self.predicted, self.labels = predicted, labels
        self.classes_ = np.sort(labels)

    def predict(self, X: None) -> np.ndarray:
        return np.asarray(self.labels[self.predicted.point])

    def predict_proba(self, X: None) -> FloatArray:
        assert self.predicted.proba is not None
        return self.predicted.proba[:, np.argsort(self.labels)]
