"""Finds an earlier table's rows in a later one, although some of their columns have changed.

A row is sketched by one hash for each ID and for each band of neighbouring columns. A column that
is revised, renamed or dropped spoils its own band only.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wrapsel.data.fingerprints import Fingerprints, row_fingerprints
from wrapsel.records.objective import IntArray

Sketch = NDArray[np.uint32]
"""Bands x rows."""

_BANDS = 8
_MOST_IDS = 2
_FEWEST_LINKS = 10


class Bands(NamedTuple):
    """Lists of column names."""

    content: list[list[str]]
    ids: list[list[str]]

    @property
    def every(self) -> list[list[str]]:
        return [*self.content, *self.ids]


def bands_of(content: Sequence[str], ids: Sequence[str], time: str | None) -> Bands:
    """Each band holds the time, since the same values at another time are another record."""
    clock = [time] if time else []
    runs = np.array_split(np.arange(len(content)), min(_BANDS, len(content)) or 1)
    return Bands(
        [[*(content[at] for at in run), *clock] for run in runs],
        [[name, *clock] for name in ids[:_MOST_IDS]],
    )


def sketch(frame: pd.DataFrame, bands: Sequence[Sequence[str]]) -> Sketch:
    hashes = [row_fingerprints(frame, band).astype(np.uint32) for band in bands]
    return np.array(hashes, dtype=np.uint32).reshape(len(bands), len(frame))


def find(keys: Fingerprints, among: Fingerprints, unique: bool = False) -> IntArray:
    """Each key's place, or -1. With `unique`, a key that stands twice has none."""
    values, places, counts = np.unique(among, return_index=True, return_counts=True)
    at = np.minimum(np.searchsorted(values, keys), len(values) - 1)
    return np.where((values[at] == keys) & ((counts[at] == 1) | (not unique)), places[at], -1)


def link(
    old: Sketch, new: Sketch, targets: tuple[np.ndarray, np.ndarray], links: IntArray
) -> IntArray:
    """Complete `links`, which gives each new row's place among the old ones, or -1.

    Rows are matched on every band, on all but one, and on each alone. A key counts only if the
    rows that it pairs also agree in something else, which a renumbered ID's do not.
    """
    links, every = links.copy(), np.arange(len(old))
    keys = [every, *(np.delete(every, band) for band in every), *every[:, None]]
    for key in (key for key in keys if len(key)):
        free = np.flatnonzero(np.bincount(links + 1, minlength=old.shape[1] + 1)[1:] == 0)
        open_rows = np.flatnonzero(links < 0)
        if min(len(free), len(open_rows)) < _FEWEST_LINKS:
            break
        found = find(_joint(new, key, open_rows), _joint(old, key, free), unique=True)
        rows, earlier = open_rows[found >= 0], free[found[found >= 0]]
        witnesses = [*((old[band], new[band]) for band in np.setdiff1d(every, key)), targets]
        if len(rows) >= _FEWEST_LINKS and any(
            _agree(before[earlier], now[rows]) for before, now in witnesses
        ):
            links[rows] = earlier
    return links


def _joint(hashes: Sketch, bands: IntArray, rows: IntArray) -> Fingerprints:
    return np.asarray(hashes[np.ix_(bands, rows)].sum(axis=0, dtype=np.uint64))


def _agree(before: np.ndarray, now: np.ndarray) -> bool:
    """Whether the pairs differ much less often than rows that were paired by chance."""
    shares = (pd.Series(side).value_counts(normalize=True) for side in (before, now))
    by_chance = 1 - float(next(shares).mul(next(shares)).sum())
    return bool(
        len(now) * by_chance >= _FEWEST_LINKS / 2 and (before != now).mean() < by_chance / 4
    )
