"""Wild values: a few that lie further from the rest of their column than the rest is wide."""

from typing import Any

import numpy as np
import pandas as pd

from wrapsel.records.checks import Finding
from wrapsel.records.objective import FloatArray, IntArray

Limits = tuple[FloatArray, FloatArray]
Ranges = dict[str, tuple[float, float]]

# More rows than this are a part of the data.
_WILD_SHARE = 0.05
# In widths of the column. A wild value is held just outside the rest, where a tree can still
# tell it apart. A side without one leaves room for a trend to go on.
_JUST_OUTSIDE = 0.05
_ROOM = 0.5
_CELLS_AT_ONCE = 4_000_000
_MOST_NAMED = 5


def column_limits(values: FloatArray, amounts: FloatArray | None = None) -> Limits:
    """For each column, the range to clip to. Only wild cells lie outside it.

    Far values are real where they explain `amounts`, as a very large order explains its price.
    """
    width = max(1, _CELLS_AT_ONCE // max(1, len(values)))
    blocks = (values[:, start : start + width] for start in range(0, values.shape[1], width))
    low, high = np.hstack([np.empty((2, 0)), *(_block_limits(one, amounts) for one in blocks)])
    return low, high


def target_limits(amounts: FloatArray) -> tuple[float, float]:
    """Large amounts are often the point, so here even equal ones are wild only if they are few."""
    ordered = np.sort(amounts)[:, None]
    most = min(_WILD_SHARE * len(amounts), _too_few_to_learn(len(amounts)))
    low, high = _limits(ordered, np.array([int(most)]))
    return float(low[0]), float(high[0])


def wild_columns(frame: pd.DataFrame, amounts: FloatArray | None) -> Ranges:
    """The limits of the columns that hold a wild cell."""
    numeric = frame.select_dtypes("float")
    values = numeric.to_numpy()
    low, high = column_limits(values, amounts)
    wild = np.flatnonzero(((values < low) | (values > high)).any(axis=0))
    return {numeric.columns[at]: (float(low[at]), float(high[at])) for at in wild}


def clipped(frame: pd.DataFrame, limits: Ranges) -> pd.DataFrame:
    names = [name for name in limits if name in frame]
    if not names:
        return frame
    low, high = np.transpose([limits[name] for name in names])
    tame = frame.copy()
    tame.iloc[:, frame.columns.get_indexer(names)] = frame[names].to_numpy().clip(low, high)
    return tame


def wild_warnings(frame: pd.DataFrame, limits: Ranges) -> list[Finding]:
    """Names the wildest cell of each of the wildest columns. The index holds the row numbers."""
    found = []
    for name, (low, high) in limits.items():
        values = frame[name].to_numpy()
        beyond = np.nan_to_num(np.maximum(low - values, values - high))
        if count := int((beyond > 0).sum()):
            at, others = beyond.argmax(), f", and {count - 1:,} more" * (count > 1)
            message = (
                f"Column {name!r} has a wild value, {values[at]:.6g} in row {frame.index[at] + 1:,}"
                f"{others}. It counts as {np.clip(values[at], low, high):.4g}. "
                "Correct it if it is wrong."
            )
            finding = Finding(rule="wild value", columns=(name,), message=message)
            found.append(((high - low) / beyond[at], finding))
    findings = [finding for _, finding in sorted(found, key=lambda pair: pair[0])]
    if rest := [finding.columns[0] for finding in findings[_MOST_NAMED:]]:
        message = f"{len(rest):,} more columns have wild values, such as {rest[0]!r}."
        findings[_MOST_NAMED:] = [Finding(rule="wild value", columns=tuple(rest), message=message)]
    return findings


def _block_limits(values: FloatArray, amounts: FloatArray | None) -> FloatArray:
    ordered = np.sort(values.T, axis=1).T
    present = (~np.isnan(ordered)).sum(axis=0)
    limits = _limits(ordered, (_WILD_SHARE * present).astype(np.intp))
    if amounts is not None:
        for at in np.flatnonzero(((values < limits[0]) | (values > limits[1])).any(axis=0)):
            raw, tame = values[:, at], values[:, at].clip(*limits[:, at])
            if _explained(raw, amounts) > _explained(tame, amounts) + _WILD_SHARE:
                limits[:, at] = _limits(ordered[:, [at]], np.zeros(1, np.intp))[:, 0]
    return limits


def _limits(ordered: FloatArray, most: IntArray) -> FloatArray:
    """From sorted columns, each with up to `most` wild rows on a side."""
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    steps = np.minimum(np.arange(most.max() + 2)[:, None], most)
    # Each tail from its inner end outwards.
    lower = np.take_along_axis(ordered, most - steps, axis=0)
    upper = np.take_along_axis(ordered, last - most + steps, axis=0)
    low, wild_below = _edge(-lower, -upper[0], last + 1)
    high, wild_above = _edge(upper, lower[0], last + 1)
    reach = (high + low) * np.where([wild_below, wild_above], _JUST_OUTSIDE, _ROOM)
    return np.nan_to_num([-low - reach[0], high + reach[1]])


def _edge(tail: FloatArray, start: FloatArray, rows: IntArray) -> tuple[FloatArray, np.ndarray]:
    """The largest value that is not wild, and whether any lies above it."""
    gaps, width = np.diff(tail, axis=0), tail[:-1] - start
    # Of distinct values, so that a code such as 9999 counts once.
    beyond = np.cumsum((gaps > 0)[::-1], axis=0)[::-1]
    # A column that is nearly all zeros has no width to go by.
    breaks = (gaps > width) & (width[0] > 0) & (beyond <= _too_few_to_learn(rows))
    found = np.asarray(breaks.any(axis=0))
    return tail[np.where(found, breaks.argmax(axis=0), -1), np.arange(tail.shape[1])], found


def _too_few_to_learn(rows: Any) -> Any:
    return np.sqrt(rows) / 3


def _explained(values: FloatArray, amounts: FloatArray) -> float:
    return float(pd.Series(values / np.nanmax(np.abs(values))).corr(pd.Series(amounts)) ** 2)
