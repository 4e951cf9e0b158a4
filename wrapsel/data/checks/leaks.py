"""Columns that give the target away."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.stats import entropy, rankdata

from wrapsel.data.checks.sampling import (
    centred,
    distinct_counts,
    explained_share,
    some_rows,
)
from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.records.checks import Finding
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.settings import Task

_SAMPLE_ROWS = 4_000
_FEWEST_ROWS = 20
# A column may get this share of the rows outside the largest class wrong, and still be a leak.
_ERROR_SHARE = 0.01
# Chance must be below exp(-this), after allowing for the number of columns.
_EVIDENCE = 25
# Levels with fewer rows are pure by chance, and numbers with more values are no codes.
_ROWS_PER_LEVEL = 10
_FEW_CODES = 10
_MONOTONE = 0.9999
# The share of the target's variance that an exact combination may leave, for rounding.
_EXACT = 1e-6
_MOST_COMBINED = 6
_PURSUIT_STEPS = 20


def find_leaks(
    frame: pd.DataFrame, y: np.ndarray, task: Task, allow: Collection[str] = ()
) -> list[Finding]:
    """`y` holds class numbers or amounts."""
    rows = _balanced_rows(y) if task == "classification" else some_rows(len(y), _SAMPLE_ROWS)
    frame, y = frame.drop(columns=list(allow), errors="ignore").iloc[rows], y[rows]
    if len(y) < _FEWEST_ROWS or frame.columns.empty or not np.ptp(y):
        return []
    values, categorical = as_numbers(frame), is_categorical(frame)
    test = _gives_class if task == "classification" else _gives_amount
    single = test(values, categorical, y)
    findings = [_finding([name]) for name in frame.columns[single]]
    others = np.flatnonzero(~single & ~categorical & (np.isnan(values).mean(axis=0) <= 0.2))
    if combined := _exact_combination(values[:, others], y.astype(float)):
        findings.append(_finding(list(frame.columns[others[combined]])))
    return findings


def _balanced_rows(y: IntArray) -> IntArray:
    """A rare class keeps its rows. The order is random, so that equal values mix the classes."""
    classes = [np.flatnonzero(y == label) for label in np.unique(y)]
    rows = [
        members[some_rows(len(members), max(20, _SAMPLE_ROWS // len(classes)))]
        for members in classes
    ]
    return np.random.default_rng(0).permutation(np.concatenate(rows))


def _gives_class(values: FloatArray, categorical: np.ndarray, y: IntArray) -> np.ndarray:
    """Sorted by such a column, the classes stand in a few unbroken runs."""
    sizes = np.unique(y, return_counts=True)[1]
    ordered = y[np.argsort(values, axis=0, kind="stable")]
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0)
    distinct, gaps = distinct_counts(values), np.isnan(values).any(axis=0)
    coded = distinct <= np.where(categorical, len(y) / _ROWS_PER_LEVEL, _FEW_CODES) + len(sizes)
    runs = np.where(coded, distinct, len(sizes)) + gaps
    errors = np.floor(_ERROR_SHARE * (len(y) - sizes.max()))
    evidence = len(y) * entropy(sizes) - changes * np.log(len(y)) - np.log(values.shape[1])
    return np.asarray((changes < runs + 2 * errors) & (evidence > _EVIDENCE))


def _gives_amount(values: FloatArray, categorical: np.ndarray, y: FloatArray) -> np.ndarray:
    """A monotone function of the target, or a category for each of its values."""
    present = ~np.isnan(values)
    ranks = centred(rankdata(values, axis=0, nan_policy="omit"))
    truth = centred(np.where(present, rankdata(y)[:, None], np.nan))
    spread = np.sqrt((ranks**2).sum(axis=0) * (truth**2).sum(axis=0))
    monotone = np.abs((ranks * truth).sum(axis=0)) > _MONOTONE * spread
    gives = monotone & ~categorical & (present.sum(axis=0) >= max(_FEWEST_ROWS, len(y) / 2))
    for at in np.flatnonzero(categorical & (distinct_counts(values) <= len(y) / _ROWS_PER_LEVEL)):
        gives[at] = explained_share(values[:, at], centred(y[:, None])) > 1 - _EXACT
    return np.asarray(gives)


def _exact_combination(values: FloatArray, y: FloatArray) -> list[int]:
    """The few columns whose weighted sum is the target, if there are such."""
    scaled = centred(values)
    scaled /= np.maximum(np.linalg.norm(scaled, axis=0), np.finfo(float).tiny)
    shortlist = _pursued(scaled, y - y.mean(), min(_PURSUIT_STEPS, len(y) // 4))
    if not shortlist:
        return []
    weights = np.abs(np.linalg.lstsq(scaled[:, shortlist], y - y.mean())[0])
    columns = [shortlist[at] for at in np.argsort(-weights)[:_MOST_COMBINED]]
    if not _is_exact(values[:, columns], y):
        return []
    for column in reversed(columns.copy()):
        if _is_exact(values[:, [other for other in columns if other != column]], y):
            columns.remove(column)
    return sorted(columns)


def _pursued(scaled: FloatArray, residual: FloatArray, steps: int) -> list[int]:
    """Forward least squares, which also finds the difference of two nearly equal columns."""
    basis = np.empty((len(residual), 0))
    left, total = (scaled**2).sum(axis=0), residual @ residual
    chosen: list[int] = []
    while len(chosen) < steps and (left > 1e-10).any() and residual @ residual > _EXACT * total:
        gains = np.where(left > 1e-10, (residual @ scaled) ** 2 / np.maximum(left, 1e-10), -1)
        chosen.append(int(gains.argmax()))
        direction = scaled[:, chosen[-1]] - basis @ (scaled[:, chosen[-1]] @ basis)
        direction /= np.linalg.norm(direction)
        basis = np.column_stack([basis, direction])
        left = left - (direction @ scaled) ** 2
        residual = residual - direction * (direction @ residual)
    return chosen


def _is_exact(values: FloatArray, y: FloatArray) -> bool:
    complete = ~np.isnan(values).any(axis=1)
    if complete.sum() < _FEWEST_ROWS or not values.shape[1]:
        return False
    design, target = centred(values[complete]), y[complete] - y[complete].mean()
    design /= np.maximum(np.linalg.norm(design, axis=0), np.finfo(float).tiny)
    residual = target - design @ np.linalg.lstsq(design, target)[0]
    return bool(residual @ residual < _EXACT * (target @ target))


def _finding(names: Sequence[str]) -> Finding:
    listed = ", ".join(map(repr, names))
    cause = (
        f"Column {listed} gives the target away. If it is"
        if len(names) == 1
        else f"Columns {listed} give the target away: it is their weighted sum. If they are"
    )
    message = (
        f"{cause} not known at the time of a prediction, pass --exclude for "
        f"{'it' if len(names) == 1 else 'each'}; otherwise pass --allow."
    )
    return Finding(rule="leak", columns=tuple(names), message=message)
