"""Tables of counts between many coded columns and one coded outcome, and the filters on them."""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr
from scipy.stats import binom

from wrapsel.filters.columns import Columns
from wrapsel.filters.evidence import chi2_evidence, discoveries
from wrapsel.filters.ranking import Ranking
from wrapsel.filters.ranks import column_blocks

MRMR_STEPS = 100
MRMR_LEVELS = 32
# Past this expected count, a cell's bias has reached its limit.
_LARGE_COUNT = 15


class Dependence(NamedTuple):
    """For each column, how far its table is from independence."""

    information: np.ndarray
    """Mutual information in nats, less its mean under independence."""
    error: np.ndarray
    """The standard deviation of `information` under independence."""
    statistic: np.ndarray
    """The G statistic, scaled to have the mean `df` under independence."""
    pearson: np.ndarray
    df: np.ndarray

    @property
    def evidence(self) -> np.ndarray:
        return chi2_evidence(self.statistic, self.df)


def level_sums(
    codes: np.ndarray, amounts: np.ndarray, outcome: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Amounts summed by level and outcome, all columns' levels stacked; and each line's column."""
    classes = 1 if outcome is None else outcome.max() + 1
    widths = codes.max(axis=0).astype(np.intp) + 1
    tables = []
    for block in column_blocks(codes.shape):
        ends = widths[block].cumsum()
        cells = (codes[:, block].T + (ends - widths[block])[:, None]) * classes
        if outcome is not None:
            cells += outcome
        repeated = np.tile(amounts, len(ends))
        tables.append(np.bincount(cells.ravel(), repeated, minlength=ends[-1] * classes))
    return np.concatenate(tables).reshape(-1, classes), np.repeat(np.arange(len(widths)), widths)


def dependence(codes: np.ndarray, outcome: np.ndarray, mass: np.ndarray) -> Dependence:
    counts, owner = level_sums(codes, mass, outcome)
    filled = counts.any(axis=1)
    shares = np.bincount(outcome, mass) / mass.sum()
    counts, owner, shares = counts[filled][:, shares > 0], owner[filled], shares[shares > 0]
    sizes = counts.sum(axis=1)
    expected = np.outer(sizes, shares)

    df = (np.bincount(owner) - 1) * (len(shares) - 1)
    statistic = 2 * np.bincount(owner, rel_entr(counts, expected).sum(axis=1))
    pearson = np.bincount(owner, ((counts - expected) ** 2 / expected).sum(axis=1))
    by_level = _chance_statistic(sizes, shares)
    chance = np.bincount(owner, by_level) - _chance_statistic(mass.sum(keepdims=True), shares)
    # Sparse tables would earn a lower mean than df, but their tails are no lighter.
    scaled = statistic * df / np.maximum(chance, np.maximum(df, 1))
    rows = 2 * mass.sum()
    return Dependence((statistic - chance) / rows, np.sqrt(2 * df) / rows, scaled, pearson, df)


def _chance_statistic(sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mean G statistic of a level of each size whose outcomes are drawn at random."""
    distinct, back = np.unique(np.maximum(np.rint(sizes), 1), return_inverse=True)
    expected = np.outer(distinct, shares)
    means = np.tile(1 - shares, (len(distinct), 1))
    level, outcome = np.nonzero(expected < _LARGE_COUNT)
    seen = np.arange(3 * _LARGE_COUNT)[:, None]
    chances = binom.pmf(seen, distinct[level], shares[outcome])
    means[level, outcome] = 2 * (chances * rel_entr(seen, expected[level, outcome])).sum(axis=0)
    return means.sum(axis=1)[back]


def mutual_information(columns: Columns) -> Ranking:
    """Information beyond two standard deviations of chance, which grows with the level count."""
    found = dependence(columns.bins, columns.outcome, columns.mass)
    scores = np.where(found.df > 0, found.information - 2 * found.error, np.nan)
    return Ranking(scores=scores, significant=discoveries(found.evidence))


def chi_square(columns: Columns) -> Ranking:
    """Pearson's test of independence on levels or bins."""
    if columns.task == "regression":
        return Ranking.unranked(columns.count, note="It does not apply to a numeric target.")
    found = dependence(columns.bins, columns.outcome, columns.mass)
    scores = chi2_evidence(found.pearson, found.df)
    return Ranking(scores=scores, significant=discoveries(np.minimum(scores, found.evidence)))


def mrmr(columns: Columns) -> Ranking:
    """Picks in turn the most information on the target, less the mean shared with earlier picks."""
    found = dependence(columns.bins, columns.outcome, columns.mass)
    codes = np.minimum(columns.bins, MRMR_LEVELS - 1)
    waiting, shared = found.df > 0, np.zeros(columns.count)
    scores = np.full(columns.count, np.nan)
    merit = relevance = found.information - 2 * found.error
    for step in range(min(MRMR_STEPS, waiting.sum())):
        pick = np.where(waiting, merit, -np.inf).argmax()
        scores[pick], waiting[pick] = -step, False
        shared += np.maximum(dependence(codes, codes[:, pick], columns.mass).information, 0)
        merit = relevance - shared / (step + 1)
    rest = np.flatnonzero(waiting)
    scores[rest[np.argsort(-merit[rest], kind="stable")]] = -MRMR_STEPS - np.arange(len(rest))
    return Ranking.untested(scores)
