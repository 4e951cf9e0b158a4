"""Weighted ranks of every column at once. They make a filter blind to a column's scale."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

BLOCK_CELLS = 250_000


class Ranks(NamedTuple):
    quantiles: np.ndarray
    """Each cell's mid-rank in (0, 1) among its column's values; NaN where missing."""
    distinct: np.ndarray
    """The number of different values in each column, without missing."""
    dominant: np.ndarray
    """The weight share of each column's most common value, which may be "missing"."""


def column_blocks(shape: tuple[int, ...]) -> Iterator[slice]:
    """Runs of columns small enough that temporary arrays stay in the cache."""
    step = max(1, BLOCK_CELLS // max(1, shape[0]))
    return (slice(start, start + step) for start in range(0, shape[1], step))


def rank_columns(values: np.ndarray, mass: np.ndarray) -> Ranks:
    quantiles = np.empty(values.shape, dtype=np.float32, order="F")
    distinct, dominant = np.empty(values.shape[1], dtype=np.intp), np.empty(values.shape[1])
    for block in column_blocks(values.shape):
        lines = np.ascontiguousarray(values[:, block].T)
        quantiles.T[block], distinct[block], dominant[block] = _rank_lines(lines, mass)
    return Ranks(quantiles, distinct, dominant)


def _rank_lines(lines: np.ndarray, mass: np.ndarray) -> Ranks:
    missing = np.isnan(lines)
    # Infinity sorts last like NaN, but keeps NumPy on its vectorised sort.
    filled = np.where(missing, np.inf, lines)
    order = np.argsort(filled, axis=1)
    ordered = np.take_along_axis(filled, order, axis=1)
    opens = np.ones(lines.shape, dtype=bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts, runs = np.flatnonzero(opens), opens.sum(axis=1)

    ordered_mass = mass[order]
    run_mass = np.add.reduceat(ordered_mass.ravel(), starts)
    below = (ordered_mass.cumsum(axis=1) - ordered_mass).ravel()[starts]
    middle = np.repeat(below + run_mass / 2, np.diff(starts, append=lines.size))
    quantiles = np.empty(lines.shape)
    np.put_along_axis(quantiles, order, middle.reshape(lines.shape), axis=1)
    quantiles[missing] = np.nan
    quantiles /= (~missing @ mass)[:, None]
    dominant = np.maximum.reduceat(run_mass, runs.cumsum() - runs) / mass.sum()
    return Ranks(quantiles, runs - missing.any(axis=1), dominant)
