"""The pairwise screen, which finds columns that matter only together.

Every pair of columns gets a score test for the products of its terms, against what is left of
the target once the main effects are removed. Matrix products run the tests a tile at a time.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from wrapsel.filters.columns import Columns
from wrapsel.filters.design import MAX_LEVELS, Terms, column_terms, target_terms
from wrapsel.filters.evidence import LEVEL, chi2_evidence, discoveries
from wrapsel.filters.ranking import Ranking

MAX_WORK = 3e10
"""The bound on terms x terms x rows x target terms."""
MAX_ROWS = 20_000
MIN_ROWS = 1_000
TARGET_TERMS = 4
MAX_MAIN_TERMS = 200
TILE_TERMS = 512


class _Residual(NamedTuple):
    """One term of the target, row by row."""

    weighted: np.ndarray
    variance: np.ndarray
    """Half the row's own square and half the mean square. With the first alone, a cell that
    misses a rare class looks certain; with the second alone, one row of that class does."""


def pairwise(columns: Columns) -> Ranking:
    """A column's score is the evidence for its best pair."""
    columns = columns.sample(_affordable_rows(columns))
    groups, targets = column_terms(columns), target_terms(columns, TARGET_TERMS)
    if sum(len(group.positions) for group in groups) < 2 or not targets.any():
        return Ranking.unranked(columns.count, note="It needs two columns that vary.")
    main = _main_evidence(groups, targets, columns)
    residuals = _residuals(groups, targets, main, columns.mass)
    most = int(np.sqrt(MAX_WORK / targets.size))
    screened = _strongest(groups, main, most)

    scores = np.full(columns.count, np.nan)
    for left, right in combinations_with_replacement(_tiles(screened), 2):
        statistic = sum(_pair_statistics(left, right, residual) for residual in residuals)
        df = left.values.shape[1] * right.values.shape[1] * len(residuals)
        for tile, axis in ((left, 1), (right, 0)):
            evidence = chi2_evidence(np.max(statistic, axis=axis).astype(float), df)
            scores[tile.positions] = np.fmax(scores[tile.positions], evidence)

    count, varying = np.isfinite(scores).sum(), np.isfinite(main).sum()
    note = f"Only the {count} strongest single columns were paired." if count < varying else ""
    bar = np.log(max(count * (count - 1) / 2, 1) / LEVEL)
    return Ranking(scores=scores, significant=scores > bar, note=note)


def _affordable_rows(columns: Columns) -> int:
    levels = np.fmax.reduce(columns.values[:, columns.categorical], axis=0, initial=1)
    terms = np.minimum(levels, MAX_LEVELS - 1).sum() + (~columns.categorical).sum()
    targets = np.clip(columns.outcome.max(), 1, TARGET_TERMS) if columns.task != "regression" else 1
    return int(np.clip(MAX_WORK / (terms**2 * targets), MIN_ROWS, MAX_ROWS))


def _main_evidence(groups: list[Terms], targets: np.ndarray, columns: Columns) -> np.ndarray:
    weighted = (targets * columns.mass).astype(np.float32).T
    evidence = np.full(columns.count, np.nan)
    for group in groups:
        sums = (group.lines @ weighted).reshape(len(group.positions), -1).astype(float)
        statistic = np.square(sums).sum(axis=1) / columns.mass.sum()
        evidence[group.positions] = chi2_evidence(statistic, sums.shape[1])
    return evidence


def _strongest(groups: list[Terms], main: np.ndarray, most: int) -> list[Terms]:
    """The columns with the most evidence that have `most` terms in all. NaN rules a column out."""
    widths = np.zeros(len(main), dtype=int)
    for group in groups:
        widths[group.positions] = group.values.shape[1]
    order = np.argsort(-main, kind="stable")
    kept = np.isfinite(main)
    kept[order[widths[order].cumsum() > most]] = False
    return [group.take(kept[group.positions]) for group in groups]


def _residuals(
    groups: list[Terms], targets: np.ndarray, main: np.ndarray, mass: np.ndarray
) -> list[_Residual]:
    clear = np.where(discoveries(main), main, np.nan)
    strong = _strongest(groups, clear, min(MAX_MAIN_TERMS, len(mass) // 10))
    root = np.sqrt(mass)
    design = np.vstack([np.ones(len(mass)), *(group.lines for group in strong)]) * root
    scaled = targets * root
    slopes = np.linalg.lstsq(design @ design.T, design @ scaled.T, rcond=1e-8)[0]
    left = (scaled - slopes.T @ design) * root
    typical = np.square(left).sum(axis=1, keepdims=True) * mass**2 / (mass @ mass)
    # The floor keeps rounding error from passing for signal when nothing is left to explain.
    variance = (np.square(left) + typical) / 2 + 1e-6 * mass**2
    return list(map(_Residual, left.astype(np.float32), variance.astype(np.float32)))


def _tiles(groups: list[Terms]) -> list[Terms]:
    tiles = []
    for group in groups:
        step = TILE_TERMS // group.values.shape[1]
        tiles += [group.take(slice(at, at + step)) for at in range(0, len(group.positions), step)]
    return tiles


def _pair_statistics(left: Terms, right: Terms, residual: _Residual) -> np.ndarray:
    """A chi-square statistic for each column on the left with each column on the right."""
    a, b = left.lines, right.lines
    a_squared, b_squared = np.square(a), np.square(b)
    total = residual.variance.sum()
    # The product of correlated terms has a mean, which is no part of its variance.
    spread = (a_squared * residual.variance) @ b_squared.T
    mean = (a * (residual.variance / np.sqrt(total))) @ b.T
    spread -= np.square(mean, out=mean)
    np.maximum(spread, 0.05 * total, out=spread)

    statistic = (a * residual.weighted) @ b.T
    np.square(statistic, out=statistic)
    statistic /= spread
    statistic /= _unevenness(a_squared, residual)[:, None]
    statistic /= _unevenness(b_squared, residual)
    if statistic.shape != (len(left.positions), len(right.positions)):
        by_left = statistic.reshape(len(left.positions), -1, len(b)).sum(axis=1)
        width = right.values.shape[1]
        statistic = sum(by_left[:, term::width] for term in range(width))
    if left is right:
        np.fill_diagonal(statistic, 0)
    return statistic


def _unevenness(squares: np.ndarray, residual: _Residual) -> np.ndarray:
    """How much the variance is understated for terms that are large where the residual is."""
    return np.maximum(squares @ residual.weighted**2 / (squares @ residual.variance + 1e-12), 1)
