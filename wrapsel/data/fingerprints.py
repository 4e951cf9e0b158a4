"""64-bit fingerprints of rows. They depend on values and column names, never on order.

Stored versions hold these, so any change to the arithmetic needs a new store format.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Fingerprints = NDArray[np.uint64]

_CELLS_AT_ONCE = 2_000_000
_CELLS_IN_CACHE = 16_000
_MISSING = np.uint64(0x7FF8_0000_0000_0000)
# Repeats are natural when the distinct rows fill this share of the possible ones, or are this few.
_NATURAL_FILL = 0.3
_FEW_DISTINCT = 30


def scramble(values: Fingerprints, salt: int = 0) -> Fingerprints:
    """SplitMix64's output function: near inputs give unrelated outputs."""
    mixed = values + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def row_fingerprints(frame: pd.DataFrame, columns: Sequence[str]) -> Fingerprints:
    """One fingerprint for each row, from the named columns."""
    total = np.zeros(len(frame), dtype=np.uint64)
    floats = set(frame.columns[frame.dtypes == np.float64])
    numeric = [name for name in columns if name in floats]
    width = int(np.clip(_CELLS_AT_ONCE // max(1, len(frame)), 1, 500))
    for start in range(0, len(numeric), width):
        names = numeric[start : start + width]
        values, salts = frame[names].to_numpy(), _text_bits(names)
        height = max(1, _CELLS_IN_CACHE // len(names))
        for rows in (slice(top, top + height) for top in range(0, len(frame), height)):
            total[rows] += scramble(_number_bits(values[rows]) ^ salts).sum(axis=1)
    for name in (name for name in columns if name not in floats):
        total += scramble(_cell_bits(frame[name]) ^ _text_bits([name]))
    return total


def numbered(fingerprints: Fingerprints, target: pd.Series) -> Fingerprints:
    """Tell equal rows apart by their target and by how many equal rows came before."""
    labelled = scramble(fingerprints ^ _cell_bits(target))
    earlier = pd.Series(labelled).groupby(labelled).cumcount().to_numpy()
    return scramble(labelled + earlier.astype(np.uint64))


def repeats_are_natural(
    frame: pd.DataFrame, columns: Sequence[str], fingerprints: Fingerprints
) -> bool:
    """Whether the columns allow so few distinct rows that unrelated records look the same."""
    first = np.unique(fingerprints, return_index=True)[1]
    if len(first) == len(frame):
        return False
    if len(first) < _FEW_DISTINCT:
        return True
    fill = float(len(first))
    for name in columns:
        shares = frame[name].iloc[first].value_counts(normalize=True, dropna=False)
        fill *= float((shares**2).sum())
        if fill < _NATURAL_FILL or (shares > 0).sum() > max(_FEW_DISTINCT, len(first) / 2):
            return False
    return True


def _cell_bits(column: pd.Series) -> Fingerprints:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = np.append(_level_bits(column.cat.categories.astype(str)), _MISSING)
        return levels[column.cat.codes.to_numpy()]
    if column.dtype.kind == "M":
        return column.dt.as_unit("us").to_numpy(dtype="datetime64[us]").view(np.uint64)
    return _number_bits(column.to_numpy(dtype=np.float64))


def _level_bits(levels: pd.Index) -> Fingerprints:
    """A level that spells a number counts as that number, so retyping a column moves no row."""
    numbers = np.asarray(pd.to_numeric(levels, errors="coerce"), dtype=np.float64)
    exact = (np.abs(numbers) < 2**53) & ~pd.Index(numbers).duplicated(keep=False)
    return np.where(exact, _number_bits(numbers), _text_bits(list(levels)))


def _number_bits(values: NDArray[np.float64]) -> Fingerprints:
    bits = (values + 0.0).view(np.uint64)
    # Parsers disagree in the last bits of a fraction.
    rounded = (bits + np.uint64(0x5555)) & ~np.uint64(0xFFFF)
    return np.where(np.isnan(values), _MISSING, np.where(values == np.floor(values), bits, rounded))


def _text_bits(texts: Sequence[str]) -> Fingerprints:
    return pd.util.hash_array(np.array(texts, dtype=object), categorize=False)
