"""Columns that give the target away, exactly or nearly."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import entropy, rankdata, spearmanr

from wrapsel.data.checks import formulas
from wrapsel.data.checks.formulas import FEWEST_ROWS, NEAR, left_over, robust_fit
from wrapsel.data.checks.lags import Past
from wrapsel.data.checks.sampling import (
    centred,
    distinct_counts,
    explained_share,
    some_rows,
    usual_size,
)
from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.records.checks import Finding
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.settings import Task

COPY = "copy of the target"
"""The rule of a column that is no entity's key, however many values it has."""

_SAMPLE_ROWS = 4_000
# A column may get this share of the rows outside the largest class wrong, and still be a leak.
_ERROR_SHARE = 0.01
# The share of all rows that a copy of the labels may get wrong.
_FLIPPED = 0.035
# A value marks a class if its misses and its false alarms add up to no more than this.
_MISSED = 4 * _FLIPPED
# Chance must be below exp(-this), after allowing for the number of columns.
_EVIDENCE = 25
# Levels with fewer rows are pure by chance, and numbers with more values are no codes.
_ROWS_PER_LEVEL = 10
_FEW_CODES = 10
_MONOTONE = 0.9999
_EXACT = 1e-6
# A multiple of the target may be off by this share of each value, within this share of its spread.
_RELATIVE_NOISE = 0.06
_PROPORTIONAL = 0.15
# Only columns whose ranks follow the target's this closely are tried as copies.
_CLOSE = 0.8

Copies = Iterator[tuple[int, FloatArray]]
"""Columns, each with the target as it tells it: NaN where it says nothing."""


def find_leaks(
    frame: pd.DataFrame, y: np.ndarray, task: Task, past: Past, allow: Collection[str] = ()
) -> list[Finding]:
    """`y` holds class numbers or amounts."""
    labelled = task == "classification"
    rows = _balanced_rows(y) if labelled else some_rows(len(y), _SAMPLE_ROWS)
    frame, y = frame.drop(columns=list(allow), errors="ignore").iloc[rows], y[rows]
    if len(y) < FEWEST_ROWS or frame.columns.empty or not np.ptp(y):
        return []
    values, categorical, past = as_numbers(frame), is_categorical(frame), past.take(rows)
    if labelled:
        copies, gives = _label_copies(values, y), _gives_class(values, categorical, y)
    else:
        copies = _amount_copies(np.where(categorical, np.nan, values), y)
        gives = _codes_amount(values, categorical, y)
    is_lag = {at: past.explains(told, y, labelled) for at, told in copies}
    gives[list(is_lag)] = np.logical_not(list(is_lag.values()))
    findings = [
        _finding([frame.columns[at]], COPY if at in is_lag else "leak")
        for at in np.flatnonzero(gives)
    ]
    others = np.flatnonzero(~gives & ~categorical & (np.isnan(values).mean(axis=0) <= 0.2))
    searches = {"weighted sum": formulas.summands, "product or ratio": formulas.factors}
    for formula, search in searches.items():
        if len(columns := search(values[:, others], y.astype(float))) > 1:
            return [*findings, _finding(list(frame.columns[others[columns]]), "leak", formula)]
    return findings


def _balanced_rows(y: IntArray) -> IntArray:
    """A rare class keeps its rows. The order is random, so that equal values mix the classes."""
    classes = [np.flatnonzero(y == label) for label in np.unique(y)]
    rows = [
        members[some_rows(len(members), max(20, _SAMPLE_ROWS // len(classes)))]
        for members in classes
    ]
    return np.random.default_rng(0).permutation(np.concatenate(rows))


def _beyond_chance(y: IntArray, slips: np.ndarray, columns: int) -> np.ndarray:
    bits = len(y) * entropy(np.bincount(y))
    return np.asarray(bits - slips * np.log(len(y)) - np.log(columns) > _EVIDENCE)


def _gives_class(values: FloatArray, categorical: np.ndarray, y: IntArray) -> np.ndarray:
    """Sorted by such a column, the classes stand in a few unbroken runs."""
    sizes = np.unique(y, return_counts=True)[1]
    ordered = y[np.argsort(values, axis=0, kind="stable")]
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0)
    distinct, gaps = distinct_counts(values), np.isnan(values).any(axis=0)
    coded = distinct <= np.where(categorical, len(y) / _ROWS_PER_LEVEL, _FEW_CODES) + len(sizes)
    runs = np.where(coded, distinct, len(sizes)) + gaps
    errors = np.floor(_ERROR_SHARE * (len(y) - sizes.max()))
    return (changes < runs + 2 * errors) & _beyond_chance(y, changes, values.shape[1])


def _label_copies(values: FloatArray, y: IntArray) -> Copies:
    """An empty cell is a value like any other, or else a row that was not copied."""
    present = ~np.isnan(values)
    filled = np.where(present, values, -np.inf)
    classes = [filled[y == label] for label in np.unique(y)]
    middles = np.array([_middle(cells) for cells in classes])
    shares = [
        (cells == middle).mean(axis=0) for cells, middle in zip(classes, middles, strict=True)
    ]
    marking = (np.max(shares, axis=0) > 0.5) & (middles != middles[0]).any(axis=0)
    partial = ~present.all(axis=0) & (distinct_counts(values) <= len(classes))
    for at in np.flatnonzero(marking | partial).tolist():
        for rows in (slice(None), present[:, at]):
            told = np.full(len(y), np.nan)
            told[rows] = _labels_told(filled[rows, at], y[rows], values.shape[1])
            if not np.isnan(told).all():
                yield at, told
                break


def _middle(values: FloatArray) -> FloatArray:
    """The value of most rows, where most rows have one."""
    return np.asarray(np.partition(values, len(values) // 2, axis=0)[len(values) // 2])


def _labels_told(cells: FloatArray, y: IntArray, columns: int) -> FloatArray | float:
    """Each row's class, if every class but one has a value of its own. Otherwise NaN."""
    if len(y) < FEWEST_ROWS:
        return np.nan
    told, unmarked = np.full(len(y), np.nan), []
    for label in np.unique(y):
        members = y == label
        marked = cells == _middle(cells[members])
        missed = 1 - marked[members].mean() + marked[~members].sum() / max(1, (~members).sum())
        if members.sum() >= _ROWS_PER_LEVEL and missed <= _MISSED:
            told[marked] = label
        else:
            unmarked.append(label)
    told[np.isnan(told)] = max(unmarked, key=lambda label: (y == label).sum(), default=y[0])
    wrong, outside_largest = np.sum(told != y), len(y) - np.bincount(y).max()
    is_close = wrong <= min(_FLIPPED * len(y), outside_largest / 2)
    return told if is_close and _beyond_chance(y, wrong, columns) else np.nan


def _rank_correlations(values: FloatArray, y: FloatArray) -> FloatArray:
    """Without their sign, on the rows that each column fills."""
    present = ~np.isnan(values)
    ranks = centred(rankdata(values, axis=0, nan_policy="omit"))
    order = np.argsort(y)
    # The target's rank among those rows: the mean of how many lie below, and up to, each row.
    counts = np.vstack([np.zeros(values.shape[1]), present[order].cumsum(axis=0)])
    below, up_to = (np.searchsorted(y[order], y, side) for side in ("left", "right"))
    truth = centred(np.where(present, (counts[below] + counts[up_to]) / 2, np.nan))
    spread = np.sqrt((ranks**2).sum(axis=0) * (truth**2).sum(axis=0))
    correlations = np.abs((ranks * truth).sum(axis=0)) / np.maximum(spread, np.finfo(float).tiny)
    return np.where(present.sum(axis=0) >= FEWEST_ROWS, correlations, 0)


def _amount_copies(values: FloatArray, y: FloatArray) -> Copies:
    """Zero often stands for an empty cell, so a column is tried without its zeros too."""
    sparse = np.flatnonzero((values == 0).any(axis=0))
    tried = np.hstack([values, np.where(values[:, sparse] == 0, np.nan, values[:, sparse])])
    owners = [*range(values.shape[1]), *sparse.tolist()]
    for at in np.flatnonzero(_rank_correlations(tried, y) > _CLOSE):
        told = tried[:, at].copy()
        present = ~np.isnan(told)
        if (amounts := _amounts_told(told[present], y[present])) is not None:
            told[present] = amounts
            yield owners[at], told


def _amounts_told(cells: FloatArray, y: FloatArray) -> FloatArray | None:
    """The target, if the cells are it with a little noise or a few wrong ones, in any units."""
    factor = np.median(y[cells != 0] / cells[cells != 0])
    for told in (cells, cells * factor):
        off, relative = left_over(y - told, y), (y - told)[y != 0] / y[y != 0]
        if off < NEAR or (off < _PROPORTIONAL and usual_size(relative) < _RELATIVE_NOISE):
            return told
    told = robust_fit(cells[:, None], y)[1]
    if left_over(y - told, y) < NEAR:
        return told
    ranks = rankdata(cells * np.sign(np.corrcoef(rankdata(cells), y)[0, 1]))
    right = np.argsort(np.abs(ranks - rankdata(y)))[: int((1 - _ERROR_SHARE) * len(y)) + 1]
    is_monotone = spearmanr(ranks[right], y[right]).statistic > _MONOTONE
    return np.sort(y)[ranks.astype(np.intp) - 1] if is_monotone else None


def _codes_amount(values: FloatArray, categorical: np.ndarray, y: FloatArray) -> np.ndarray:
    """A category for each of the target's values."""
    gives = categorical & (distinct_counts(values) <= len(y) / _ROWS_PER_LEVEL)
    for at in np.flatnonzero(gives):
        gives[at] = explained_share(values[:, at], centred(y[:, None])) > 1 - _EXACT
    return np.asarray(gives)


def _finding(names: Sequence[str], rule: str, formula: str = "") -> Finding:
    listed = ", ".join(map(repr, names))
    cause = (
        f"Columns {listed} give the target away: it is their {formula}. If they are"
        if formula
        else f"Column {listed} gives the target away, which is a leak. If it is"
    )
    message = (
        f"{cause} not known at the time of a prediction, pass --exclude for "
        f"{'each' if formula else 'it'}; otherwise pass --allow."
    )
    return Finding(rule=rule, columns=tuple(names), message=message)
