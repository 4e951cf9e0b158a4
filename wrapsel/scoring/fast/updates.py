"""Linear algebra on stacks of Gram matrices, one for each fold. The target is their last column.

A result is NaN wherever it might differ from scikit-learn's. `cutoff` is the share of the largest
singular value below which LinearRegression drops a direction, and zero for ridge.
"""

from typing import Any, NamedTuple

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.layout import Ragged

_MOST_INFLATION = 1e7
"""Up to this variance inflation factor, the normal equations keep about nine digits."""
_MOST_INFLATION_TO_DOWNDATE = 1e4
_NULL_EIGENVALUE = 2e-13
_LEAST_EIGENVALUE = 1e-9


class Fits(NamedTuple):
    """Coefficients (folds x subsets x columns) on shared columns, and on each subset's own."""

    shared: IntArray
    on_shared: FloatArray
    own: IntArray | None = None
    on_own: FloatArray | None = None


def block(stack: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
    if 8 * len(columns) < stack.shape[2]:
        return stack[:, rows[:, None], columns]
    return stack.take(rows, axis=1).take(columns, axis=2)


def diagonals(stack: FloatArray) -> FloatArray:
    return stack.diagonal(axis1=-2, axis2=-1)


def is_regular(diagonal: FloatArray, inverse_diagonal: FloatArray, cutoff: float) -> Any:
    """Whether a matrix is well conditioned, and too far from singular for the cutoff to act."""
    inflation = diagonal * inverse_diagonal
    regular = (inflation.max(axis=-1) < _MOST_INFLATION) & (inverse_diagonal.min(axis=-1) >= 0)
    if cutoff:
        regular &= diagonal.sum(axis=-1) * inverse_diagonal.sum(axis=-1) * cutoff**2 < 0.9
    return regular


class Inverse(NamedTuple):
    """The inverse of each fold's Gram matrix on some columns; NaN where that is not regular."""

    columns: IntArray
    matrix: FloatArray
    can_downdate: bool

    @classmethod
    def of(cls, gram: FloatArray, columns: IntArray, cutoff: float) -> "Inverse":
        square = block(gram, columns, columns)
        matrix = _solve(square, np.eye(len(columns)))
        matrix[~is_regular(diagonals(square), diagonals(matrix), cutoff)] = np.nan
        inflation = (diagonals(square) * diagonals(matrix)).max()
        return cls(columns, matrix, bool(inflation < _MOST_INFLATION_TO_DOWNDATE))

    def narrowed(self, columns: IntArray, n_positions: int) -> "Inverse | None":
        """The inverse on some of the columns, if a downdate is safe and the quicker way."""
        n_dropped = len(self.columns) - len(columns)
        if not self.can_downdate or not 0 <= n_dropped <= 1 + len(columns) // 8:
            return None
        kept = self.positions(columns, n_positions)
        if kept.min() < 0:
            return None
        dropped = np.ones(len(self.columns), dtype=bool)
        dropped[kept] = False
        matrix = self.matrix
        for at in dropped.nonzero()[0]:
            pivot = matrix[:, at, None, :] / matrix[:, at, at, None, None]
            matrix = matrix - matrix[:, :, at, None] * pivot
        return Inverse(columns, block(matrix, kept, kept), True)

    def positions(self, columns: IntArray, n_positions: int) -> IntArray:
        where = np.full(n_positions, -1)
        where[self.columns] = np.arange(len(self.columns))
        return where[columns]

    def coefficients(self, gram: FloatArray) -> FloatArray:
        """Folds x 1 x columns."""
        return gram[:, -1:, self.columns] @ self.matrix


def without(gram: FloatArray, inverse: Inverse, removed: IntArray) -> Fits:
    """The fits that lack each row of `removed`. Parts of a regular matrix are regular."""
    at = inverse.positions(removed, gram.shape[1])
    parent = inverse.coefficients(gram)
    corners = inverse.matrix[:, at[:, :, None], at[:, None, :]]
    amounts = _solve(corners, parent[:, 0, at, None])
    rows = inverse.matrix[:, at]
    change = rows[:, :, 0] * amounts[:, :, 0] if at.shape[1] == 1 else (rows * amounts).sum(axis=2)
    coefficients = parent - change
    coefficients[:, np.arange(len(at))[:, None], at] *= 0
    return Fits(inverse.columns, coefficients)


def with_added(gram: FloatArray, parent: IntArray, added: IntArray, cutoff: float) -> Fits:
    """The fits that add each row of `added` to the parent, by Schur complements."""
    n_folds, size, (count, width) = len(gram), len(parent), added.shape
    everything = np.concatenate([parent, [gram.shape[1] - 1], added.ravel()])
    rows = block(gram, parent, everything)
    square = rows[:, :, :size].copy()
    rows[:, :, :size] = np.eye(size)
    solved = _solve(square, rows)
    border, reach = (
        stack[:, :, size + 1 :].transpose(0, 2, 1).reshape(n_folds, count, width, size)
        for stack in (rows, solved)
    )
    on_parent = solved[:, None, :, size]
    corners = gram[:, added[:, :, None], added[:, None, :]]
    inverse = _solve(corners - np.einsum("fmak,fmbk->fmab", border, reach), np.eye(width))
    unexplained = gram[:, -1, added] - np.einsum("fmak,fk->fma", border, on_parent[:, 0])
    on_own = np.einsum("fmab,fmb->fma", inverse, unexplained)
    growth = np.einsum("fmak,fmak->fmk", np.einsum("fmab,fmbk->fmak", inverse, reach), reach)
    parent_diagonal = np.broadcast_to(diagonals(square)[:, None], growth.shape)
    regular = is_regular(
        np.concatenate([parent_diagonal, diagonals(corners)], axis=2),
        np.concatenate([diagonals(solved[:, None, :, :size]) + growth, diagonals(inverse)], axis=2),
        cutoff,
    )
    on_own[~regular] = np.nan
    return Fits(parent, on_parent - np.einsum("fmak,fma->fmk", reach, on_own), added, on_own)


def each(gram: FloatArray, subsets: Ragged, alpha: float, cutoff: float) -> Fits:
    """The fits of unrelated subsets, one factorisation apiece."""
    from wrapsel.scoring.fast.cholesky import solve_subsets

    diagonal = diagonals(gram)[:, None, :-1]
    coefficients = np.zeros((len(gram), len(subsets.starts) - 1, diagonal.shape[2]))
    penalty_suffices = diagonal.max() < alpha * _MOST_INFLATION
    inverses = np.zeros_like(coefficients[:, :0] if penalty_suffices else coefficients)
    for fold in range(len(gram)):
        solve_subsets(gram[fold], *subsets, coefficients[fold], inverses[fold])
    if not penalty_suffices:
        coefficients[~is_regular(diagonal * (inverses != 0), inverses, cutoff)] = np.nan
    return Fits(np.arange(diagonal.shape[2]), coefficients)


def shortest_solution(gram: FloatArray, columns: IntArray, cutoff: float) -> FloatArray:
    """One fold's minimum-norm fit, if each direction is either clearly null or clearly kept."""
    square = gram[columns[:, None], columns]
    diagonal = square.diagonal()
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, diagonal.max() or 1.0))
    values, vectors = np.linalg.eigh(square * np.outer(scale, scale))
    vectors *= scale[:, None]
    null = values < _LEAST_EIGENVALUE
    if null.any():
        if values[null].max() > _NULL_EIGENVALUE or cutoff**2 < 2 * _NULL_EIGENVALUE:
            return np.full(len(columns), np.nan)
        basis = np.linalg.qr(vectors[:, null])[0]
        vectors -= basis @ (basis.T @ vectors)
    root = vectors[:, ~null] / np.sqrt(values[~null])
    if diagonal.sum() * (root**2).sum() * cutoff**2 > 0.9:
        return np.full(len(columns), np.nan)
    return root @ (gram[-1, columns] @ root)


def squared_errors(test: FloatArray, fits: Fits) -> FloatArray:
    """Folds x subsets of mean squared errors, from the test folds' Gram matrices."""
    shared, on_shared = fits.shared, fits.on_shared
    twice_target = 2 * test[:, -1:, shared]
    products = on_shared @ block(test, shared, shared) - twice_target
    errors = test[:, -1, -1:] + np.einsum("fmk,fmk->fm", products, on_shared)
    if fits.own is not None and fits.on_own is not None:
        own = fits.own
        border = block(test, shared, own.ravel()).reshape(len(test), len(shared), *own.shape)
        products = 2 * (np.einsum("fkma,fmk->fma", border, on_shared) - test[:, -1, own])
        products += np.einsum("fmab,fmb->fma", test[:, own[:, :, None], own[:, None]], fits.on_own)
        errors += np.einsum("fma,fma->fm", products, fits.on_own)
    return np.maximum(errors, 0)


def _solve(matrices: FloatArray, right: FloatArray) -> Any:
    """As np.linalg.solve, but one singular matrix spoils only its own solution."""
    if matrices.shape[-1] == 1:
        return right / matrices
    try:
        return np.linalg.solve(matrices, right)
    except np.linalg.LinAlgError:
        singular = (np.linalg.slogdet(matrices)[0] == 0)[..., None, None]
        solvable = np.where(singular, np.eye(matrices.shape[-1]), matrices)
        return np.where(singular, np.nan, np.linalg.solve(solvable, right))
