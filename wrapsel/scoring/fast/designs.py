"""Each fold's columns, laid out for kernels, within a bound on memory."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves
from wrapsel.scoring.fast.base import in_threads
from wrapsel.scoring.fast.layout import pieces
from wrapsel.scoring.fast.table import WORK_CELLS, Table

_KEPT_CELLS = 2**25
_LEAST_THREADED_CELLS = 2**15


class Design(NamedTuple):
    """Columns x rows, as the fold's model sees them. A last column of ones is the intercept's."""

    where: IntArray
    """The position of each of the table's columns and of the ones, or -1."""
    train: FloatArray
    test: FloatArray
    squares: FloatArray
    """Each column's mean square in training."""


class Designs:
    """Keeps every fold of a small table. Of a large one it keeps only what was last asked for."""

    def __init__(self, table: Table, centred: bool) -> None:
        self._table, self._centred = table, centred
        self._shared: dict[int | None, Design] = {}
        self._own = threading.local()
        self.keeps_all = table.X.size * len(table.folds) <= _KEPT_CELLS

    @property
    def _kept(self) -> dict[int | None, Design]:
        """Of a large table, each thread keeps its own, so that none evicts another's."""
        return self._shared if self.keeps_all else vars(self._own).setdefault("designs", {})

    def affordable(self, workers: int, width: int) -> int:
        """How many of the workers may each hold that many columns of a fold."""
        room = max(_KEPT_CELLS, 2 * self._table.X.size) // (width * self._table.n_rows)
        return workers if self.keeps_all else min(workers, room)

    def get(self, fold: int | None, columns: IntArray) -> Design:
        design = self._kept.get(fold)
        if design is not None and (self.keeps_all or (design.where[columns] >= 0).all()):
            return design
        if self.keeps_all:
            columns = np.arange(self._table.n_columns)
        else:
            del design
            self._kept.clear()
        design = self._kept[fold] = self._read(fold, np.unique(columns))
        return design

    def score_folds(
        self,
        score: Callable[[Batch, int], FloatArray],
        batch: Batch,
        folds: Sequence[int],
        cells_per_row: int,
        workers: int,
    ) -> FloatArray:
        """Folds x subsets. The batch is cut, and the threads counted, to keep memory bounded."""
        table = self._table
        n_test = max(len(table.folds[fold].test) for fold in folds)
        size = WORK_CELLS // (4 * n_test * cells_per_row)
        width, wanted = table.n_columns, None
        if isinstance(batch, Moves):
            size = min(size, WORK_CELLS // (len(batch.parent) + 1))
            width = len(table.layout.columns(batch.parent))
            if batch.adding and not self.keeps_all:
                # One pass over the table reads every candidate; a pass for each few would
                # fetch the same cache lines again and again.
                wanted = table.layout.columns([*batch.parent, *batch.features])
                width = len(wanted)
        is_small = len(batch) * table.n_rows < _LEAST_THREADED_CELLS
        workers = 1 if is_small else self.affordable(workers, max(1, width))

        def one_fold(fold: int) -> FloatArray:
            scores = np.empty(len(batch))
            done = 0
            if wanted is not None:
                self.get(fold, wanted)
            for piece in pieces(batch, size):
                scores[done : done + len(piece)] = score(piece, fold)
                done += len(piece)
            return scores

        return np.array(in_threads(one_fold, folds, min(workers, 8)))

    def _read(self, fold: int | None, columns: IntArray) -> Design:
        table = self._table
        train, test = (np.empty((len(columns) + 1, len(rows))) for rows in table.folds[fold])
        for rows, values in zip(table.folds[fold], (train, test), strict=True):
            table.read(rows, columns, fold, values[:-1])
            values[-1] = 1
        if self._centred:
            weights = table.weights[table.folds[fold].train]
            # The first shift makes a constant column exactly zero.
            _shift(train, test, train[:-1, weights.argmax()].copy())
            _shift(train, test, train[:-1] @ (weights / weights.sum()))
        where = np.full(table.n_columns + 1, -1)
        where[np.append(columns, table.n_columns)] = np.arange(len(columns) + 1)
        return Design(where, train, test, np.einsum("ij,ij->i", train, train) / train.shape[1])


def _shift(train: FloatArray, test: FloatArray, amounts: FloatArray) -> None:
    train[:-1] -= amounts[:, None]
    test[:-1] -= amounts[:, None]
