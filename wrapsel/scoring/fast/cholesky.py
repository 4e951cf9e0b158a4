"""Cholesky's method for matrices too small to repay a call to LAPACK."""

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import kernel


@kernel
def factor(matrix: FloatArray, size: int, floors: FloatArray) -> bool:
    """Overwrite the lower triangle with its factor, the diagonal inverted.

    False if a pivot does not exceed its floor.
    """
    for column in range(size):
        at, rest = np.uintp(column), matrix[column, column]
        for inner in range(at):
            rest -= matrix[at, inner] ** 2
        if not rest > floors[column]:
            return False
        scale = matrix[at, at] = 1 / np.sqrt(rest)
        # Four rows at a time: their sums share loads, and do not wait for each other.
        for row in range(column + 1, size, 4):
            r0, r1 = np.uintp(row), np.uintp(min(row + 1, size - 1))
            r2, r3 = np.uintp(min(row + 2, size - 1)), np.uintp(min(row + 3, size - 1))
            s0, s1, s2, s3 = matrix[r0, at], matrix[r1, at], matrix[r2, at], matrix[r3, at]
            for inner in range(at):
                shared = matrix[at, inner]
                s0 -= matrix[r0, inner] * shared
                s1 -= matrix[r1, inner] * shared
                s2 -= matrix[r2, inner] * shared
                s3 -= matrix[r3, inner] * shared
            matrix[r0, at], matrix[r1, at] = s0 * scale, s1 * scale
            matrix[r2, at], matrix[r3, at] = s2 * scale, s3 * scale
    return True


@kernel
def _forward(lower: FloatArray, first: int, size: int, vector: FloatArray) -> None:
    for row in range(np.uintp(first), np.uintp(size)):
        rest = vector[row]
        for inner in range(np.uintp(first), np.uintp(row)):
            rest -= lower[row, inner] * vector[inner]
        vector[row] = rest * lower[row, row]


@kernel
def solve(lower: FloatArray, size: int, vector: FloatArray) -> None:
    """Overwrite the vector with the solution, given the result of `factor`."""
    _forward(lower, np.intp(0), size, vector)
    for row in range(size - 1, -1, -1):
        value = vector[row] * lower[row, row]
        vector[row] = value
        for inner in range(np.uintp(row)):
            vector[inner] -= value * lower[row, inner]


@kernel
def solve_subsets(
    gram: FloatArray,
    columns: IntArray,
    starts: IntArray,
    coefficients: FloatArray,
    inverse_diagonals: FloatArray,
) -> None:
    """Regress the Gram matrix's last column on each list of columns; NaN where that fails.

    Both results are subsets x columns. `inverse_diagonals` may be empty, which halves the work.
    """
    room = len(gram)
    lower, vector, floors = np.empty((room, room)), np.empty(room), np.zeros(room)
    for subset in range(len(starts) - 1):
        own = columns[starts[subset] : starts[subset + 1]]
        size = len(own)
        for row in range(size):
            vector[row] = gram[own[row], room - 1]
            for column in range(row + 1):
                lower[row, column] = gram[np.uintp(own[row]), np.uintp(own[column])]
        if not factor(lower, size, floors):
            coefficients[subset, own[0]] = np.nan
            continue
        solve(lower, size, vector)
        for row in range(size):
            coefficients[subset, own[row]] = vector[row]
        for column in range(size if len(inverse_diagonals) else 0):
            for row in range(column, size):
                vector[row] = row == column
            _forward(lower, column, size, vector)
            for row in range(column, size):
                inverse_diagonals[subset, own[column]] += vector[row] ** 2
