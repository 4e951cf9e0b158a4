"""From features to columns, for a whole batch at once."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves


class Ragged(NamedTuple):
    """Lists of columns, end to end: list i is columns[starts[i] : starts[i + 1]]."""

    columns: IntArray
    starts: IntArray

    @classmethod
    def of(cls, columns: IntArray) -> "Ragged":
        return cls(columns, np.array([0, len(columns)]))

    @property
    def widths(self) -> IntArray:
        return self.starts[1:] - self.starts[:-1]

    def at(self, position: int | np.intp) -> IntArray:
        return self.columns[self.starts[position] : self.starts[position + 1]]

    def by_width(self) -> Iterator[tuple[IntArray, IntArray]]:
        """For each width: the lists that have it, and their columns as a lists x width array."""
        widths = self.widths
        for width in set(widths.tolist()):
            members = np.flatnonzero(widths == width)
            yield members, self.columns[self.starts[members, None] + np.arange(width)]


class Layout:
    """The columns that make up each feature."""

    def __init__(self, blocks: Sequence[IntArray]) -> None:
        self._columns = np.concatenate(blocks).astype(np.intp)
        self._widths = np.fromiter(map(len, blocks), np.intp, len(blocks))
        self._starts = _starts(self._widths)
        self.widest = int(self._widths.max())
        self.is_disjoint = self._widths.min() > 0 and np.bincount(self._columns).max() == 1

    def each(self, features: Sequence[int] | IntArray) -> Ragged:
        """One list for each feature."""
        features = np.asarray(features, dtype=np.intp)
        if self.widest == 1:
            return Ragged(self._columns[features], np.arange(len(features) + 1))
        widths = self._widths[features]
        starts = _starts(widths)
        offsets = np.repeat(self._starts[features] - starts[:-1], widths)
        return Ragged(self._columns[offsets + np.arange(starts[-1])], starts)

    def columns(self, features: Sequence[int]) -> IntArray:
        if self.widest == 1:
            return self._columns[np.fromiter(features, np.intp, len(features))]
        return self.each(features).columns

    def subsets(self, batch: Batch) -> Ragged:
        """One list for each subset. An added feature's columns come last."""
        if isinstance(batch, Moves):
            features = _moved(batch)
            starts = np.arange(len(batch) + 1) * features.shape[1]
        else:
            starts = _starts(np.fromiter(map(len, batch), np.intp, len(batch)))
            features = np.fromiter(chain.from_iterable(batch), np.intp, starts[-1])
        each = self.each(features.ravel())
        return Ragged(each.columns, each.starts[starts])

    def totals(self, subset: Sequence[int], values: FloatArray) -> FloatArray:
        """Sum one value for each of a subset's columns into one for each feature."""
        return (
            values if self.widest == 1 else np.add.reduceat(values, self.each(subset).starts[:-1])
        )


def pieces(batch: Batch, size: int) -> Iterator[Batch]:
    size = max(1, size)
    for start in range(0, len(batch), size):
        if isinstance(batch, Moves):
            yield Moves(batch.parent, batch.features[start : start + size], batch.adding)
        else:
            yield batch[start : start + size]


def _starts(widths: IntArray) -> IntArray:
    starts = np.zeros(len(widths) + 1, dtype=np.intp)
    widths.cumsum(out=starts[1:])
    return starts


def _moved(moves: Moves) -> IntArray:
    moved = np.asarray(moves.features, dtype=np.intp)[:, None]
    parents = np.broadcast_to(np.array(moves.parent, np.intp), (len(moved), len(moves.parent)))
    if moves.adding:
        return np.hstack([parents, moved])
    return parents[parents != moved].reshape(len(moved), -1)
