"""Least squares and ridge on more columns than rows, from the products of rows with rows."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.designs import Design

MOST_ROWS = 2000
_MOST_CONDITION = 1e9


class DualSolver:
    """Solves one fold's subsets in turn, updating the row products by the columns that differ."""

    def __init__(
        self, design: Design, y: FloatArray, weights: FloatArray, alpha: float, cutoff: float
    ) -> None:
        self.design = design
        self._roots = np.sqrt(weights)
        self._target, self._alpha, self._cutoff = y * self._roots, alpha, cutoff
        self._chosen = np.zeros(len(design.train), dtype=bool)
        self._products = np.zeros((len(y), len(y)))
        self._largest_trace = 0.0
        self._coefficients = np.zeros(len(design.train))

    def coefficients(self, columns: IntArray) -> FloatArray:
        """One for each of the design's columns, and zero outside `columns`."""
        chosen = np.zeros_like(self._chosen)
        chosen[self.design.where[columns]] = True
        if (chosen != self._chosen).any():
            self._move_to(chosen)
            self._coefficients = chosen * (self.design.train @ (self._solve() * self._roots))
        return self._coefficients

    def _move_to(self, chosen: np.ndarray) -> None:
        if np.count_nonzero(chosen != self._chosen) < np.count_nonzero(chosen):
            self._products += self._products_of(chosen & ~self._chosen)
            self._largest_trace = max(self._largest_trace, self._products.trace())
            self._products -= self._products_of(self._chosen & ~chosen)
        else:
            self._largest_trace = np.inf
        if self._largest_trace > 4 * self._products.trace():  # subtraction has cost precision
            self._products = self._products_of(chosen)
            self._largest_trace = self._products.trace()
        self._chosen = chosen

    def _products_of(self, mask: np.ndarray) -> FloatArray:
        values = self.design.train[mask]
        values *= self._roots
        return values.T @ values

    def _solve(self) -> FloatArray:
        products, alpha = self._products, self._alpha
        if products.trace() < alpha * _MOST_CONDITION:
            factor = cho_factor(products + alpha * np.eye(len(products)), check_finite=False)
            return cho_solve(factor, self._target, check_finite=False)
        values, vectors = np.linalg.eigh(products)
        kept = values > values[-1] * max(1 / _MOST_CONDITION, 2 * self._cutoff**2)
        if (values[~kept] > values[-1] * self._cutoff**2 / 2).any():
            return np.full(len(values), np.nan)
        return vectors[:, kept] @ (self._target @ vectors[:, kept] / (values[kept] + alpha))
