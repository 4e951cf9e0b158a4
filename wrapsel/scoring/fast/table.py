"""A problem's numbers, as each fold's model sees them. The table itself is never copied."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.scoring.fast.layout import Layout
from wrapsel.scoring.fast.prefix import BoolArray, ColumnMap, fit_columns, imputes
from wrapsel.scoring.fast.support import require
from wrapsel.scoring.problem import Problem

_CACHE_CELLS = 2**17
WORK_CELLS = 2**22
"""Numbers in the largest temporary array."""


class Table:
    """The matrix, its folds and each fold's fitted prefix. Fold None trains on all rows."""

    def __init__(self, problem: Problem, steps: Sequence[Any], drop_weightless: bool) -> None:
        self.X = _matrix(problem.X)
        self.n_rows, self.n_columns = self.X.shape
        self.steps = steps
        self.layout = Layout(problem.blocks)
        require(self.layout.is_disjoint, "features share columns, or have none")
        self.gaps = _gaps(self.X)
        require(imputes(steps) or not self.gaps.any(), "X has missing values and no imputer")
        self.is_weighted = problem.weights is not None
        self.weights = _weights(problem.weights, self.n_rows)
        self.folds: dict[int | None, Fold] = {}
        splits: dict[int | None, Any] = dict(enumerate(problem.folds))
        splits[None] = np.arange(self.n_rows), []
        for number, split in splits.items():
            train, test = map(_row_numbers, split)
            if drop_weightless and self.is_weighted:
                train = train[self.weights[train] > 0]
            require(self.weights[train].any(), "a training fold has no weight")
            self.folds[number] = Fold(train, test)
        self._maps: dict[int | None, ColumnMap] = {}
        for number in list(splits)[:-1] or [None]:  # now, while we can still decline
            self.column_map(number)

    def column_map(self, fold: int | None) -> ColumnMap:
        if fold not in self._maps:
            self._maps[fold] = self._fit_prefix(self.folds[fold].train)
        return self._maps[fold]

    def step_weights(self, rows: IntArray) -> FloatArray | None:
        return self.weights[rows] if self.is_weighted else None

    def raw(self, rows: IntArray, columns: IntArray, fold: int | None) -> FloatArray:
        """Rows x columns, with missing values filled in as the fold's imputer would."""
        values = self._take(rows, columns).astype(float, copy=False)
        if self.gaps[columns].any():
            np.copyto(values, self.column_map(fold).fill[columns], where=np.isnan(values))
        return values

    def read(self, rows: IntArray, columns: IntArray, fold: int | None, out: FloatArray) -> None:
        """Write what the fold's model sees, as columns x rows."""
        for part in row_chunks(len(rows), len(columns)):
            out[:, part] = self.raw(rows[part], columns, fold).T
        if self.steps:
            _, shift, scale = self.column_map(fold)
            out -= shift[columns, None]
            out *= scale[columns, None]

    def _take(self, rows: IntArray, columns: IntArray) -> Any:
        if 4 * len(columns) < self.n_columns:
            return self.X[rows[:, None], columns]
        values = self.X[rows]  # whole rows copy far quicker than single cells
        whole = len(columns) == self.n_columns and (np.diff(columns) > 0).all()
        return values if whole else values.take(columns, axis=1)

    def _fit_prefix(self, rows: IntArray) -> ColumnMap:
        if not self.steps:
            return ColumnMap.identity(self.n_columns)
        dtype = np.float32 if self.X.dtype == np.float32 else np.float64
        weights, maps = self.step_weights(rows), []
        for part in _slices(self.n_columns, max(1, WORK_CELLS // len(rows))):
            values = self.X[rows, part]
            # Column sums over a few long columns are slow in row order.
            values = np.asarray(values, dtype, order="F" if values.shape[1] < 32 else None)
            maps.append(fit_columns(self.steps, values, weights, self.gaps[part]))
        return ColumnMap(*np.concatenate(maps, axis=1))


def row_chunks(n_rows: int, n_columns: int) -> list[slice]:
    """Runs of rows that stay in a core's cache, yet are long enough for matrix products."""
    return _slices(n_rows, max(256, _CACHE_CELLS // max(1, n_columns)))


def _slices(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _matrix(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        dtypes = set(X.dtypes)
        require(all(dtype.kind in "fiub" for dtype in dtypes), "X has columns that are not numbers")
        plain = all(isinstance(dtype, np.dtype) and dtype.kind != "b" for dtype in dtypes)
        X = X.to_numpy() if plain else X.to_numpy(dtype=float, na_value=np.nan)
    dense = type(X) in (np.ndarray, np.memmap) and X.ndim == 2
    require(dense and X.dtype.kind in "fiub", "X is not a dense matrix of numbers")
    return np.asarray(X)


def _gaps(X: Any) -> BoolArray:
    """The columns with a missing value. Sums of squares find them without a mask of X's size."""
    squares = np.einsum("ij,ij->j", X, X, dtype=float, casting="same_kind")
    gaps = np.isnan(squares)
    for column in np.flatnonzero(gaps):
        squares[column] = np.nanmax(np.abs(X[:, column]), initial=0)
    require((squares < 1e140).all(), "X has infinite or enormous values")
    return gaps


def _weights(weights: FloatArray | None, n_rows: int) -> FloatArray:
    weights = np.ones(n_rows) if weights is None else np.asarray(weights, dtype=float)
    usable = weights.shape == (n_rows,) and np.isfinite(weights).all() and weights.min() >= 0
    require(usable, "the weights are not one non-negative number for each row")
    return weights


def _row_numbers(rows: Any) -> IntArray:
    rows = np.asarray(rows)
    require(rows.dtype != bool and rows.min(initial=0) >= 0, "the folds are not row numbers")
    return rows.astype(np.intp, copy=False)
