"""Each fold's sums of products: all that least squares needs to know about the rows."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.base import in_threads
from wrapsel.scoring.fast.table import WORK_CELLS, Table, row_chunks


class Moments(NamedTuple):
    """Products are about the rows' own mean, so large offsets cost no precision."""

    weight: float
    mean: FloatArray
    scatter: FloatArray

    def about(self, point: FloatArray) -> FloatArray:
        offset = self.mean - point
        return self.scatter + np.outer(self.weight * offset, offset)

    def merge(self, other: "Moments") -> "Moments":
        if not other.weight:
            return self
        weight, offset = self.weight + other.weight, other.mean - self.mean
        share = other.weight / weight
        scatter = self.scatter + other.scatter + np.outer(self.weight * share * offset, offset)
        return Moments(weight, self.mean + share * offset, scatter)


class Grams(NamedTuple):
    """Stacked by fold, in the model's units. The target is the last row and column."""

    where: IntArray
    """The position of each of the table's columns, or -1."""
    train: FloatArray
    """With the ridge penalty on the diagonal."""
    test: FloatArray
    """Mean products about the origin, so v @ test @ v is the mean squared error."""
    origin: FloatArray
    """The point that every fit passes through."""


class GramMaker:
    """Makes `Grams`. Where test folds add up to a training fold, each row is read only once."""

    def __init__(self, table: Table, y: FloatArray, alpha: float, centred: bool, workers: int):
        self._table, self._y, self._alpha, self._centred = table, y, alpha, centred
        self._workers = workers
        self._parts = _training_parts(table)

    def __call__(self, columns: IntArray, folds: Sequence[int | None]) -> Grams:
        table, size = self._table, len(columns) + 1
        # With missing values, each fold fills the same rows differently.
        shares = len(folds) > 1 and not table.gaps[columns].any()
        parts = {fold: self._parts[fold] for fold in folds if shares and fold in self._parts}
        tests = set(folds).union(*parts.values())
        sides = [(fold, 1) for fold in tests] + [(fold, 0) for fold in folds if fold not in parts]
        workers = self._workers if table.n_rows * size > WORK_CELLS else 1
        found = in_threads(lambda side: self._moments(columns, *side), sides, workers)
        moments = dict(zip(sides, found, strict=True))
        where = np.full(table.n_columns, -1)
        where[columns] = np.arange(len(columns))
        stacks = np.empty((2, len(folds), size, size))
        grams = Grams(where, stacks[0], stacks[1], np.empty((len(folds), size)))
        for at, fold in enumerate(folds):
            own = [(part, 1) for part in parts[fold]] if fold in parts else [(fold, 0)]
            train = reduce(Moments.merge, map(moments.__getitem__, own))
            grams.train[at], grams.test[at], grams.origin[at] = self._in_model_units(
                train, moments[fold, 1], columns, fold
            )
        return grams

    def _moments(self, columns: IntArray, fold: int | None, side: int) -> Moments:
        table, size = self._table, len(columns) + 1
        rows = table.folds[fold][side]
        if table.is_weighted:
            rows = rows[table.weights[rows] > 0]
        if not len(rows):
            return Moments(0.0, np.zeros(size), np.zeros((size, size)))
        chunks = (rows[part] for part in row_chunks(len(rows), min(size, 128)))
        return reduce(Moments.merge, (self._chunk(chunk, columns, fold) for chunk in chunks))

    def _chunk(self, rows: IntArray, columns: IntArray, fold: int | None) -> Moments:
        values = np.column_stack([self._table.raw(rows, columns, fold), self._y[rows]])
        weights, first = self._table.weights[rows], values[0].copy()
        values -= first  # a constant column becomes exactly zero
        total = weights.sum()
        mean = weights @ values / total
        values -= mean
        if self._table.is_weighted:
            values *= np.sqrt(weights)[:, None]
        return Moments(total, first + mean, values.T @ values)

    def _in_model_units(
        self, train: Moments, test: Moments, columns: IntArray, fold: int | None
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        column_map = self._table.column_map(fold)
        shift = np.append(column_map.shift[columns], 0.0)
        scale = np.append(column_map.scale[columns], 1.0)
        origin, scales = train.mean if self._centred else shift, np.outer(scale, scale)
        gram = train.about(origin) * scales
        diagonal = np.arange(len(columns))
        gram[diagonal, diagonal] += self._alpha
        return gram, test.about(origin) * scales / (test.weight or 1), (origin - shift) * scale


def _training_parts(table: Table) -> dict[int | None, list[int]]:
    """For each fold whose training rows are exactly the other folds' test rows: those folds."""
    numbers = [fold for fold in table.folds if fold is not None]
    if not 1 < len(numbers) <= 20:  # merging grows with the square of the number of folds
        return {}

    def counts(rows: IntArray) -> IntArray:
        return np.bincount(rows, minlength=table.n_rows)

    tested = counts(np.concatenate([table.folds[fold].test for fold in numbers]))
    return {
        fold: [other for other in numbers if other != fold]
        for fold in numbers
        if np.array_equal(counts(np.concatenate(table.folds[fold])), tested)
    }
