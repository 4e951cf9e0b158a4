"""Where the model is right and wrong on the holdout, in a bounded number of figures."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import auc, confusion_matrix, precision_recall_fscore_support, roc_curve

from wrapsel.records.details import Classification, ClassResult, Pairs, Regression
from wrapsel.records.schema import Label
from wrapsel.run.significance import Tested

_MOST_CLASSES = 30
_ROC_POINTS = 150
_PLOTTED_ROWS = 600
_BINS = 31


def classification(holdout: Tested, labels: Sequence[Label]) -> Classification:
    """Rates use the row weights, as the score does. The matrix counts rows."""
    y, predicted, numbers = holdout.y, holdout.predicted.point, np.arange(len(labels))
    counts = np.bincount(y, minlength=len(labels))
    order = np.argsort(-counts, kind="stable") if len(labels) > _MOST_CLASSES else numbers
    *rates, _ = precision_recall_fscore_support(
        y, predicted, labels=numbers, sample_weight=holdout.weights, zero_division=np.nan
    )
    classes = []
    for place, number in enumerate(order):
        precision, recall, f1 = (None if np.isnan(r[number]) else r[number] for r in rates)
        drawn = place < _MOST_CLASSES and 0 < counts[number] < len(y)
        area, roc = _roc(holdout, number) if drawn else (None, ())
        classes.append(
            ClassResult(
                label=str(labels[number]),
                rows=counts[number],
                precision=precision,
                recall=recall,
                f1=f1,
                auc=area,
                roc=roc,
            )
        )
    entry = np.minimum(np.argsort(order), _MOST_CLASSES)
    matrix = confusion_matrix(entry[y], entry[predicted], labels=np.unique(entry))
    merged = max(0, len(labels) - _MOST_CLASSES)
    return Classification(classes=tuple(classes), confusion=matrix.tolist(), merged=merged)


def regression(holdout: Tested) -> Regression:
    """A residual is the true amount less the predicted one."""
    y, predicted, weights = holdout.y, holdout.predicted.point, holdout.weights
    residuals = y - predicted
    drawn = np.random.default_rng(0).permutation(len(y))[:_PLOTTED_ROWS]
    reach = float(np.quantile(np.abs(residuals), 0.99)) or 1.0
    counts, edges = np.histogram(residuals.clip(-reach, reach), _BINS, (-reach, reach))
    return Regression(
        sample=np.column_stack([predicted, y])[drawn].tolist(),
        edges=edges.tolist(),
        counts=counts.tolist(),
        mean_error=np.average(residuals, weights=weights),
        mean_absolute_error=np.average(np.abs(residuals), weights=weights),
        root_mean_squared_error=np.sqrt(np.average(residuals**2, weights=weights)),
    )


def _roc(holdout: Tested, number: int) -> tuple[float, Pairs]:
    assert holdout.predicted.proba is not None
    chances = holdout.predicted.proba[:, number]
    false, true, _ = roc_curve(holdout.y == number, chances, sample_weight=holdout.weights)
    # Spaced along the curve's length, so that a steep start keeps its shape.
    kept = np.searchsorted(false + true, np.linspace(0, 2, _ROC_POINTS)).clip(max=len(true) - 1)
    points = np.column_stack([false, true])[np.unique(kept) if len(true) > _ROC_POINTS else ...]
    return float(auc(false, true)), points.round(4).tolist()
