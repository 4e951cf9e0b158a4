"""scikit-learn's metrics, for many subsets' predictions at once. NaN defers to the refit scorer."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.support import require


class Truth:
    """A test fold's target and weights. Classes are numbered in sorted order."""

    def __init__(self, y: Any, weights: FloatArray, n_classes: int) -> None:
        self.y, self.weights, self.n_classes = y, weights, n_classes
        self.total = weights.sum()

    def mean(self, values: Any) -> FloatArray:
        return values @ self.weights / self.total

    @cached_property
    def variance(self) -> float:
        """NaN for a constant target, whose R² is a matter of convention."""
        varies = np.ptp(self.y[self.weights > 0]) > 0
        return float(self.mean((self.y - self.mean(self.y)) ** 2)) if varies else np.nan

    @cached_property
    def support(self) -> FloatArray:
        return np.bincount(self.y, self.weights, self.n_classes).astype(float)

    @cached_property
    def has_every_class(self) -> bool:
        return bool(self.support.all())


class Verdicts(Protocol):
    """What the classifiers of many subsets say about the rows of a test fold."""

    def labels(self) -> tuple[IntArray, Any]:
        """Subsets x rows, and which subsets have a label that rounding could decide."""
        ...

    def probabilities(self) -> FloatArray:
        """Subsets x classes x rows."""
        ...

    def confidence(self, label: int) -> FloatArray:
        """Subsets x rows, in the order of the decision function."""
        ...


ClassMetric = Callable[[Verdicts, Truth], FloatArray]

FROM_SQUARED_ERROR: dict[str, Callable[[FloatArray, Any], FloatArray]] = {
    "r2": lambda error, variance: 1 - error / variance,
    "neg_mean_squared_error": lambda error, _: -error,
    "neg_root_mean_squared_error": lambda error, _: -np.sqrt(error),
}


def regression_metric(scoring: Any) -> str:
    known = (None, *FROM_SQUARED_ERROR, "neg_mean_absolute_error")
    require(scoring in known, _uncovered(scoring))
    return str(scoring or "r2")


def score_values(metric: str, predictions: FloatArray, truth: Truth) -> FloatArray:
    errors = predictions - truth.y
    if metric in FROM_SQUARED_ERROR:
        return FROM_SQUARED_ERROR[metric](truth.mean(errors**2), truth.variance)
    return -truth.mean(np.abs(errors))


def class_metric(scoring: Any, classes: Any) -> ClassMetric:
    name = scoring or "accuracy"
    require(isinstance(name, str), _uncovered(name))
    if name in _FOR_ANY_CLASSES:
        return _FOR_ANY_CLASSES[name]
    family, _, average = name.partition("_")
    if family in _RATES and average in ("macro", "weighted"):
        return partial(_of_labels, partial(_rate, family, average))
    labels = classes.tolist()
    if name == "neg_brier_score" and (len(labels) > 2 or labels in ([0, 1], [-1, 1])):
        return partial(_of_all_classes, _brier)
    if len(labels) > 2:
        require(name == "average_precision", _uncovered(name))
        return partial(_of_all_classes, _macro_precision)
    if name == "roc_auc":
        return partial(_of_all_classes, partial(_binary_area, True, 1))
    require(name in (*_RATES, "average_precision") and 1 in labels, _uncovered(name))
    if name in _RATES:
        return partial(_of_labels, partial(_rate, name, labels.index(1)))
    return partial(_of_all_classes, partial(_binary_area, False, labels.index(1)))


def _uncovered(scoring: Any) -> str:
    name = repr(scoring) if isinstance(scoring, str) else "a custom scorer"
    return f"no fast scorer covers {name} for this target"


def _of_labels(metric: Callable[..., FloatArray], verdicts: Verdicts, truth: Truth) -> FloatArray:
    labels, doubtful = verdicts.labels()
    return np.where(doubtful, np.nan, metric(labels, truth))


def _of_all_classes(metric: ClassMetric, verdicts: Verdicts, truth: Truth) -> Any:
    return metric(verdicts, truth) if truth.has_every_class else np.nan


def _accuracy(labels: IntArray, truth: Truth) -> FloatArray:
    return truth.mean(labels == truth.y)


def _tally(labels: IntArray, weights: Any, n_classes: int) -> FloatArray:
    """The weight that each subset gives each class."""
    cells = labels + n_classes * np.arange(len(labels))[:, None]
    weights = np.broadcast_to(weights, labels.shape).ravel()
    totals = np.bincount(cells.ravel(), weights, len(labels) * n_classes)
    return totals.reshape(-1, n_classes).astype(float)


def _hits(labels: IntArray, truth: Truth) -> FloatArray:
    return _tally(labels, (labels == truth.y) * truth.weights, truth.n_classes)


def _balanced_accuracy(labels: IntArray, truth: Truth) -> FloatArray:
    present = truth.support > 0
    return (_hits(labels, truth)[:, present] / truth.support[present]).mean(axis=1)


_RATES = {"precision": 1.0, "recall": 0.0, "f1": 0.5}
"""Each is hits over a blend of predicted and true weight; this is the predicted part."""


def _rate(family: str, average: str | int, labels: IntArray, truth: Truth) -> FloatArray:
    predicted = _tally(labels, truth.weights, truth.n_classes)
    blend = _RATES[family] * predicted + (1 - _RATES[family]) * truth.support
    rates = np.divide(_hits(labels, truth), blend, out=np.zeros_like(blend), where=blend > 0)
    if isinstance(average, int):
        return rates[:, average]
    if average == "weighted":
        return rates @ truth.support / truth.total
    if truth.has_every_class:
        return rates.mean(axis=1)
    seen = _tally(labels, 1.0, truth.n_classes) + np.bincount(truth.y, minlength=truth.n_classes)
    return rates.sum(axis=1) / np.count_nonzero(seen, axis=1)


def _area(roc: bool, label: int, scores: FloatArray, truth: Truth) -> FloatArray:
    from wrapsel.scoring.fast.ranking import curve_areas, sorted_side

    scores = np.asarray(scores, dtype=float)
    sides = (np.flatnonzero(truth.y == label), np.flatnonzero(truth.y != label))
    positives, negatives = (
        sorted_side(scores.take(rows, axis=1), truth.weights[rows]) for rows in sides
    )
    return curve_areas(*positives, *negatives, roc)


def _binary_area(roc: bool, label: int, verdicts: Verdicts, truth: Truth) -> FloatArray:
    return _area(roc, label, verdicts.confidence(label), truth)


def _macro_precision(verdicts: Verdicts, truth: Truth) -> FloatArray:
    areas = [_binary_area(False, label, verdicts, truth) for label in range(truth.n_classes)]
    return np.mean(areas, axis=0)


def _one_against_rest(weighted: bool, verdicts: Verdicts, truth: Truth) -> FloatArray:
    probabilities = verdicts.probabilities()
    labels = range(truth.n_classes) if truth.n_classes > 2 else [1]
    areas = [_area(True, label, probabilities[:, label], truth) for label in labels]
    return np.average(areas, axis=0, weights=truth.support[labels] if weighted else None)


def _log_loss(verdicts: Verdicts, truth: Truth) -> FloatArray:
    of_truth = verdicts.probabilities()[:, truth.y, np.arange(len(truth.y))]
    floor = np.finfo(of_truth.dtype).eps
    return truth.mean(np.log(np.clip(of_truth, floor, 1 - floor)))


def _brier(verdicts: Verdicts, truth: Truth) -> FloatArray:
    errors = verdicts.probabilities() - (truth.y == np.arange(truth.n_classes)[:, None])
    return -truth.mean((errors**2).sum(axis=1)) / (2 if truth.n_classes == 2 else 1)


_FOR_ANY_CLASSES: dict[str, ClassMetric] = {
    "accuracy": partial(_of_labels, _accuracy),
    **{f"{family}_micro": partial(_of_labels, _accuracy) for family in _RATES},
    "balanced_accuracy": partial(_of_labels, _balanced_accuracy),
    "neg_log_loss": partial(_of_all_classes, _log_loss),
    "roc_auc_ovr": partial(_of_all_classes, partial(_one_against_rest, False)),
    "roc_auc_ovr_weighted": partial(_of_all_classes, partial(_one_against_rest, True)),
}
