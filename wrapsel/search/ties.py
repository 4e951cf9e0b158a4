"""The one tie rule: values equal up to rounding are tied, and the first of them is taken.

Candidates are always listed by ascending column, and sizes from the smallest. NaN comes last.
"""

import math

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray

ROUNDING = 1e-10


def slack(high: float, low: float) -> float:
    """How far apart two scores of this range may lie and still be equal.

    It follows the scores' own scale, so errors in tiny units are not all tied.
    """
    return ROUNDING * max(abs(high), min(1.0, abs(low)))


def best(scores: FloatArray) -> int | None:
    """The position of the greatest score; None when there is no score."""
    high = np.fmax.reduce(scores, initial=-np.inf)
    if high == -np.inf:
        return None
    return int((scores >= high - slack(high, np.fmin.reduce(scores))).argmax())


def beats(score: float, other: float) -> bool:
    """Whether a score is greater by more than rounding. Any score beats NaN."""
    if math.isnan(other):
        return not math.isnan(score)
    return score > other + slack(score, other)


def best_first(scores: FloatArray) -> IntArray:
    """Positions from the greatest score down."""
    return _ascending(-scores, np.abs(scores))


def weakest_first(importances: FloatArray) -> IntArray:
    """Positions from the least importance up."""
    sizes = np.abs(importances)
    # Squared coefficients span many orders, so only the square of rounding counts as zero.
    return _ascending(importances, sizes + 1e-18 * np.fmax.reduce(sizes, initial=0.0))


def _ascending(values: FloatArray, scales: FloatArray) -> IntArray:
    order = values.argsort(kind="stable")
    ordered = values[order]
    tied = ordered[1:] - ordered[:-1] <= ROUNDING * scales[order[1:]]
    if not np.count_nonzero(tied):
        return order
    return order[np.lexsort((order, np.concatenate([[0], np.cumsum(~tied)])))]
