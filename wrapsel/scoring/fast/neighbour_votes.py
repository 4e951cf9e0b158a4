"""From neighbours' keys to predictions, and to the test rows that a tie leaves in doubt."""

from typing import Any, NamedTuple

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import exact_kernel


class Votes(NamedTuple):
    """Subsets x classes x rows of probabilities."""

    values: FloatArray

    def labels(self) -> tuple[IntArray, Any]:
        if self.values.shape[1] == 2:
            return (self.values[:, 1] > self.values[:, 0]).astype(np.intp), False
        return self.values.argmax(axis=1), False

    def probabilities(self) -> FloatArray:
        return self.values

    def confidence(self, label: int) -> FloatArray:
        return self.values[:, label]


class Rounding(NamedTuple):
    """How far scikit-learn's squared distance d may be from ours, for a test row of squared norm n.

    That is relative * d + mixed * sqrt(d * n) + absolute * n.
    """

    relative: float
    mixed: float
    absolute: float


@exact_kernel
def _is_close(near: float, far: float, norm: float, rounding: Rounding) -> bool:
    excess = far - near - rounding.relative * near - rounding.absolute * norm
    return excess <= 0 or excess**2 <= rounding.mixed**2 * near * norm


@exact_kernel
def decode(
    keys: FloatArray, mask: int, norms: FloatArray, rounding: Rounding
) -> tuple[IntArray, FloatArray, Any]:
    """Neighbours and squared distances (subsets x rows x k), and where the k-th is tied."""
    n_queries, k, count = keys.shape[0], keys.shape[1] - 1, keys.shape[2]
    rows, squares = np.empty((count, n_queries, k), np.intp), np.empty((count, n_queries, k))
    tied, bits = np.empty((count, n_queries), np.bool_), keys.view(np.int64)
    for subset in range(count):
        for query in range(n_queries):
            for rank in range(k):
                key = bits[query, rank, subset]
                rows[subset, query, rank] = key & mask
                squares[subset, query, rank] = np.int64(key & ~mask).view(np.float64)
            following = np.int64(bits[query, k, subset] & ~mask).view(np.float64)
            last = squares[subset, query, k - 1]
            tied[subset, query] = _is_close(last, following, norms[subset, query], rounding)
    return rows, squares, tied


@exact_kernel
def has_fragile_weights(
    rows: IntArray, squares: FloatArray, labels: FloatArray, norms: FloatArray, rounding: Rounding
) -> bool:
    """Whether rounding could turn a distance into zero, or decide between two classes' votes."""
    for query in range(len(rows)):
        nearest, norm = squares[query, 0], norms[query]
        if nearest == 0 and not rounding.absolute:
            continue
        if nearest <= (1e4 * rounding.mixed**2 + 1e6 * rounding.absolute) * norm:
            return True
        for rank in range(1, rows.shape[1]):
            differ = labels[rows[query, rank - 1]] != labels[rows[query, rank]]
            if differ and _is_close(squares[query, rank - 1], squares[query, rank], norm, rounding):
                return True
    return False


@exact_kernel
def vote(
    rows: IntArray, distances: FloatArray, y: FloatArray, n_classes: int, by_distance: bool
) -> FloatArray:
    """Subsets x classes x rows of probabilities, or subsets x 1 x rows of means if no classes."""
    count, n_queries, k = rows.shape
    votes = np.zeros((count, max(1, n_classes), n_queries))
    for subset in range(count):
        for query in range(n_queries):
            total = 0.0
            for rank in range(k):
                weight, target = 1.0, y[np.uintp(rows[subset, query, rank])]
                if by_distance:
                    distance = distances[subset, query, rank]
                    weight = 1 / distance if distances[subset, query, 0] else 1.0 * (distance == 0)
                if n_classes:
                    votes[subset, np.uintp(target), query] += weight
                else:
                    votes[subset, 0, query] += weight * target
                    total += weight
            for label in range(n_classes):
                total += votes[subset, label, query]
            for label in range(votes.shape[1]):
                votes[subset, label, query] /= total
    return votes
