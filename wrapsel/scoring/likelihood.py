"""Maximum-likelihood fits of unpenalised linear and logistic models, for stepwise selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse, special

from wrapsel.errors import DataError
from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves, Subset
from wrapsel.scoring.problem import Problem

_COLLINEAR = 1e-7
_EXACT_FIT = 1e-14
_NEWTON_STEPS = 50


class Likelihood:
    """Shaped like an objective, but each row is (log-likelihood, number of coefficients).

    Text and category columns are one-hot encoded, and a missing number takes its column's mean.
    Weights are relative: they are scaled to average 1 over the rows that have any.
    """

    n_folds = 2

    def __init__(self, problem: Problem, is_linear: bool) -> None:
        if np.ndim(problem.y) != 1:
            raise DataError("Stepwise selection needs one target column. Pass a 1-d y.")
        weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        rows = weights > 0
        self.n_rows = int(rows.sum())
        self._weights = weights[rows] / weights[rows].mean()
        self._root = np.sqrt(self._weights)[:, None]
        self._is_linear = is_linear
        values, self._blocks = _encoded(problem.X, problem.blocks)
        self._design = self._standardised(values[rows])
        y = np.asarray(problem.y)[rows]
        if is_linear:
            centred = y.astype(float) - np.average(y.astype(float), weights=self._weights)
            self._target = centred * self._root[:, 0]
        else:
            codes, classes = pd.factorize(y)
            self._target = np.eye(len(classes))[codes]

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        if isinstance(batch, Moves) and batch.adding:
            parent = _basis(self._columns(batch.parent))
            extras = (self._columns((feature,)) for feature in batch.features)
            bases = ((parent, _basis(each - parent @ (parent.T @ each))) for each in extras)
        else:
            parent = self._columns(())
            bases = ((parent, _basis(self._columns(subset))) for subset in batch)
        if not self._is_linear:
            start = self._newton(parent, np.empty((0, self._target.shape[1] - 1)))[1]
            return np.array([self._logistic(np.hstack(pair), start) for pair in bases])
        left = self._target - parent @ (parent.T @ self._target)
        return np.array([self._linear(left, extra, parent.shape[1]) for _, extra in bases])

    def _standardised(self, values: FloatArray) -> FloatArray:
        """Centred, weighted columns of length 1; constant ones become zero."""
        known = ~np.isnan(values)
        values = np.where(known, values, 0.0)
        means = self._weights @ values / np.maximum(self._weights @ known, np.finfo(float).tiny)
        centred = np.where(known, values - means, 0.0) * self._root
        lengths = np.linalg.norm(centred, axis=0)
        varies = lengths > 1e-13 * np.abs(means) * np.sqrt(self.n_rows)
        return np.asfortranarray(centred / np.where(varies, lengths, np.inf))

    def _columns(self, subset: Subset) -> FloatArray:
        return self._design[:, [column for feature in subset for column in self._blocks[feature]]]

    def _linear(self, left: FloatArray, extra: FloatArray, rank: int) -> tuple[float, float]:
        n_coefficients = 1 + rank + extra.shape[1]
        if n_coefficients >= self.n_rows:
            return np.nan, np.nan
        residuals = left - extra @ (extra.T @ left)
        floor = _EXACT_FIT * (self._target @ self._target) + np.finfo(float).tiny
        variance = max(residuals @ residuals, floor) / self.n_rows
        spread = self.n_rows * (np.log(2 * np.pi * variance) + 1) - np.log(self._weights).sum()
        return -spread / 2, n_coefficients

    def _logistic(self, basis: FloatArray, start: FloatArray) -> tuple[float, float]:
        if 1 + basis.shape[1] >= self.n_rows:
            return np.nan, np.nan
        log_likelihood, coefficients = self._newton(basis, start)
        return log_likelihood, coefficients.size

    def _newton(self, basis: FloatArray, start: FloatArray) -> tuple[float, FloatArray]:
        """Damped Newton steps, with the first class as the reference."""
        design = np.column_stack([np.ones(self.n_rows), basis / self._root * np.sqrt(self.n_rows)])
        coefficients = np.pad(start, ((0, design.shape[1] - len(start)), (0, 0)))
        value, chances = self._evaluate(design, coefficients)
        for _ in range(_NEWTON_STEPS if coefficients.size else 0):
            gradient = design.T @ ((self._target[:, 1:] - chances) * self._weights[:, None])
            flat = np.linalg.solve(self._hessian(design, chances), gradient.T.ravel())
            step = flat.reshape(gradient.T.shape).T
            if (step * gradient).sum() < 1e-10:
                break
            for length in 0.5 ** np.arange(30):
                trial = self._evaluate(design, coefficients + length * step)
                if trial[0] > value:
                    break
            else:
                break
            coefficients, (value, chances) = coefficients + length * step, trial
        return value, coefficients

    def _evaluate(self, design: FloatArray, coefficients: FloatArray) -> tuple[float, FloatArray]:
        logs = special.log_softmax(np.pad(design @ coefficients, ((0, 0), (1, 0))), axis=1)
        return float(self._weights @ (logs * self._target).sum(axis=1)), np.exp(logs[:, 1:])

    def _hessian(self, design: FloatArray, chances: FloatArray) -> FloatArray:
        weighted = design * self._root
        spread = (chances[:, :, None] * weighted[:, None, :]).reshape(self.n_rows, -1)
        own = [weighted.T @ part for part in np.hsplit(spread, chances.shape[1])]
        # The small ridge keeps the step defined when the classes are separable.
        return linalg.block_diag(*own) - spread.T @ spread + 1e-9 * np.eye(spread.shape[1])


def _basis(columns: FloatArray) -> FloatArray:
    """Orthonormal columns with the same span, so collinear ones cost no degree of freedom."""
    if columns.shape[1] <= 1:
        length = np.linalg.norm(columns)
        return columns / length if length > _COLLINEAR else columns[:, :0]
    q, r, _ = linalg.qr(columns, mode="economic", pivoting=True, check_finite=False)
    return q[:, np.abs(np.diag(r)) > _COLLINEAR]


def _encoded(X: Any, blocks: Sequence[IntArray]) -> tuple[FloatArray, Sequence[IntArray]]:
    if not isinstance(X, pd.DataFrame):
        return np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float), blocks
    parts = [
        column.to_numpy(dtype=float, na_value=np.nan)[:, None]
        if pd.api.types.is_numeric_dtype(column)
        else pd.get_dummies(column, dummy_na=True).to_numpy(dtype=float)
        for _, column in X.items()
    ]
    ends = np.cumsum([part.shape[1] for part in parts])
    spans = np.split(np.arange(ends[-1]), ends[:-1])
    return np.hstack(parts), [np.concatenate([spans[at] for at in block]) for block in blocks]
