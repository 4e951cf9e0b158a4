"""Filters on means and variances: ANOVA, the Fisher score and correlations."""

import numpy as np

from wrapsel.filters.columns import Columns
from wrapsel.filters.contingency import dependence, level_sums
from wrapsel.filters.evidence import chi2_evidence, discoveries, explained_statistic
from wrapsel.filters.ranking import Ranking
from wrapsel.filters.ranks import column_blocks

# Where one value fills more of a column than this, the F test rests on a few rows.
SPARSE_SHARE = 0.8


def anova(columns: Columns) -> Ranking:
    """The F test for numbers, plus a test of the levels for categories and for being missing."""
    statistic, df = _f_test(columns, ranked=False)
    missing = np.isnan(columns.values)
    coded = np.flatnonzero(columns.categorical | missing.any(axis=0))
    coded_evidence = np.full(columns.count, np.nan)
    if len(coded):
        codes = np.where(columns.categorical[coded], columns.bins[:, coded], missing[:, coded])
        coded_evidence[coded] = _level_evidence(codes, columns)
    scores = np.fmax(chi2_evidence(statistic, df), coded_evidence)
    checked = np.fmax(_sturdy_evidence(columns), coded_evidence)
    return Ranking(scores=scores, significant=discoveries(np.minimum(scores, checked)))


def fisher(columns: Columns) -> Ranking:
    """The variance between classes over the variance within them."""
    if columns.task == "regression":
        return Ranking.unranked(columns.count, note="It does not apply to a numeric target.")
    share = np.minimum(_explained(columns, ranked=False)[0], 1 - 1e-15)
    return _of_numbers(share / (1 - share), columns, ranked=False)


def pearson(columns: Columns) -> Ranking:
    return _correlation(columns, ranked=False)


def spearman(columns: Columns) -> Ranking:
    return _correlation(columns, ranked=True)


def _correlation(columns: Columns, ranked: bool) -> Ranking:
    if columns.task == "classification" and columns.outcome.max() > 1:
        return Ranking.unranked(columns.count, note="It does not apply to more than two classes.")
    return _of_numbers(np.sqrt(_explained(columns, ranked)[0]), columns, ranked)


def _of_numbers(scores: np.ndarray, columns: Columns, ranked: bool) -> Ranking:
    evidence = np.minimum(chi2_evidence(*_f_test(columns, ranked)), _sturdy_evidence(columns))
    skipped = columns.categorical.sum()
    note = f"It does not apply to categorical columns ({skipped})." if skipped else ""
    return Ranking(scores=scores, significant=discoveries(evidence), note=note)


def _sturdy_evidence(columns: Columns) -> np.ndarray:
    """Evidence that a few outlying or rare values cannot supply."""
    evidence = chi2_evidence(*_f_test(columns, ranked=True))
    sparse = np.flatnonzero(columns.ranks.dominant > SPARSE_SHARE)
    if len(sparse):
        counted = dependence(columns.bins[:, sparse], columns.outcome, columns.mass).evidence
        evidence[sparse] = np.minimum(evidence[sparse], counted)
    return evidence


def _f_test(columns: Columns, ranked: bool) -> tuple[np.ndarray, np.ndarray]:
    share, df, rows = _explained(columns, ranked)
    return explained_statistic(share, df, rows), df


def _explained(columns: Columns, ranked: bool) -> np.ndarray:
    """For each numeric column's present values: the variance share, its df, and the rows."""
    values = columns.ranks.quantiles if ranked else columns.values
    target = columns.target_quantiles if ranked and columns.task == "regression" else columns.y
    found = np.empty((3, columns.count))
    with np.errstate(divide="ignore", invalid="ignore"):
        for block in column_blocks(values.shape):
            found[:, block] = _explained_block(values[:, block].T, target, columns)
    found[0, columns.categorical | (columns.ranks.distinct < 2) | (found[1] < 1)] = np.nan
    return found


def _explained_block(lines: np.ndarray, target: np.ndarray, columns: Columns) -> np.ndarray:
    present = ~np.isnan(lines)
    mass = present * columns.mass
    rows = mass.sum(axis=1)
    centred = np.where(present, lines, np.float64(0))
    centred -= (np.vecdot(centred, mass) / rows)[:, None]
    weighted = centred * mass
    if columns.task == "regression":
        y = target - target.mean(dtype=float)
        between = (weighted @ y) ** 2 / (mass @ y**2 - (mass @ y) ** 2 / rows)
        df = np.ones(len(lines))
    else:
        members = np.eye(columns.outcome.max() + 1)[columns.outcome]
        sizes = mass @ members
        between = np.nansum((weighted @ members) ** 2 / sizes, axis=1)
        df = np.count_nonzero(sizes, axis=1) - 1
    share = between / np.vecdot(weighted, centred)
    return np.array([np.where(np.isfinite(share), share, np.nan), df, rows])


def _level_evidence(codes: np.ndarray, columns: Columns) -> np.ndarray:
    if columns.task == "classification":
        return dependence(codes, columns.outcome, columns.mass).evidence
    # On ranks (Kruskal and Wallis), or one outlier in a small level would pass for an effect.
    mass = columns.mass
    y = columns.target_quantiles - np.average(columns.target_quantiles, weights=mass)
    sums, owner = level_sums(codes, mass * y)
    sizes = level_sums(codes, mass)[0]
    between = np.bincount(owner, (sums**2 / np.where(sizes > 0, sizes, 1))[:, 0])
    df = np.bincount(owner, sizes[:, 0] > 0) - 1
    share = between / max(mass @ y**2, 1e-12)
    return chi2_evidence(explained_statistic(share, df, mass.sum()), df)
