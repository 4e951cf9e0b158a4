"""Each column as a few uncorrelated terms of mean 0 and variance 1."""

from typing import NamedTuple

import numpy as np

from wrapsel.filters.columns import Columns, codes_by_frequency

MAX_LEVELS = 12
MIN_LEVEL_ROWS = 5
MIN_MISSING_SHARE = 0.05


class Terms(NamedTuple):
    """Columns that have the same number of terms."""

    positions: np.ndarray
    values: np.ndarray
    """Columns x terms x rows, in float32."""

    @property
    def lines(self) -> np.ndarray:
        return self.values.reshape(-1, self.values.shape[2])

    def take(self, which: np.ndarray | slice) -> "Terms":
        return Terms(self.positions[which], self.values[which])


def column_terms(columns: Columns) -> list[Terms]:
    """Ranks for numbers; contrasts for categories and for numbers with three values, as 0/1/2.

    A numeric column that is often missing gets a second term for that. Constants get none.
    """
    share = columns.mass / columns.mass.sum()
    varies = columns.ranks.dominant < 1 - 1e-9
    gaps = np.isnan(columns.values)
    distinct = columns.ranks.distinct
    levelled = varies & (columns.categorical | (distinct == 3) | (distinct == 1))
    gappy = varies & ~levelled & (share @ gaps >= MIN_MISSING_SHARE)
    plain = varies & ~levelled & ~gappy

    both = [rank_terms(columns, gappy), standardised(gaps.T[gappy], share)]
    groups = [
        Terms(np.flatnonzero(plain), rank_terms(columns, plain)[:, None]),
        Terms(np.flatnonzero(gappy), np.stack(both, axis=1)),
        *_level_terms(columns, np.flatnonzero(levelled), share),
    ]
    return [group for group in groups if group.values.size]


def rank_terms(columns: Columns, which: np.ndarray) -> np.ndarray:
    """Standardised ranks, one line a column, with missing values at the mean."""
    lines = np.nan_to_num(columns.ranks.quantiles.T[which], nan=0.5)
    return standardised(lines, columns.mass / columns.mass.sum())


def target_terms(columns: Columns, most: int) -> np.ndarray:
    """The target as up to `most` terms. Classes beyond that share terms."""
    share = columns.mass / columns.mass.sum()
    if columns.task == "regression":
        y = np.clip(columns.y, *np.quantile(columns.y, [0.005, 0.995]))
        y = y if np.ptp(y) else columns.y
        return standardised((y[None] - y.mean()) / (np.ptp(y) or 1), share)
    codes = codes_by_frequency(columns.outcome, 1) % (most + 1)
    return _contrasts(codes[None], codes.max(), share)[0]


def standardised(lines: np.ndarray, share: np.ndarray) -> np.ndarray:
    share = share.astype(np.float32)
    centred = lines.astype(np.float32)
    centred -= (centred @ share)[..., None]
    spread = np.sqrt(np.square(centred) @ share)
    centred /= np.where(spread > 1e-6, spread, np.inf)[..., None]
    return centred


def _level_terms(columns: Columns, positions: np.ndarray, share: np.ndarray) -> list[Terms]:
    codes = np.empty((len(positions), len(share)), dtype=np.int8)
    for line, position in zip(codes, positions, strict=True):
        levels = codes_by_frequency(columns.values[:, position], MIN_LEVEL_ROWS)
        line[:] = np.minimum(levels, MAX_LEVELS - 1)
    widths = codes.max(axis=1)
    return [
        Terms(positions[widths == width], _contrasts(codes[widths == width], width, share))
        for width in np.unique(widths)
    ]


def _contrasts(codes: np.ndarray, width: int, share: np.ndarray) -> np.ndarray:
    """Each level's indicator against the later levels, which makes the terms uncorrelated."""
    level = np.arange(width)[:, None]
    here, onward = codes[:, None] == level, codes[:, None] >= level
    part = ((here @ share) / (onward @ share)).astype(np.float32)
    return standardised(here - part[..., None] * onward, share)
