"""Cholesky's method for matrices too small to repay a call to LAPACK."""

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.jit import kernel


@kernel
def factor(matrix: FloatArray, size: int, floors: FloatArray) -> bool:
    """Overwrite the lower triangle with its factor, the diagonal inverted.

    False if a pivot does not exceed its floor.
    """
    for row in range(np.uintp(size)):
        for column in range(np.uintp(row + 1)):
            rest = matrix[row, column]
            for inner in range(np.uintp(column)):
                rest -= matrix[row, inner] * matrix[column, inner]
            if column < row:
                matrix[row, column] = rest * matrix[column, column]
            elif rest > floors[row]:
                matrix[row, row] = 1 / np.sqrt(rest)
            else:
                return False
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
