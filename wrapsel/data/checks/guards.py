"""Columns that cannot be features, each with its reason."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from wrapsel.data.checks.names import is_named_as_key
from wrapsel.data.checks.sampling import (
    distinct_counts,
    some_rows,
)
from wrapsel.data.fingerprints import row_fingerprints
from wrapsel.data.matrix import is_categorical

_SAMPLE_ROWS = 20_000
_FEWEST_VALUES = 20
_ALMOST_EMPTY = 0.95
# So many values can still teach something, however empty the rest of the column is.
_ENOUGH_VALUES = 200
_NEARLY_UNIQUE = 0.8
_TEXT_WORDS = 4
_ID_DIGITS = 9
_IDENTIFIER = "an ID: nearly every row has its own value"
_ROW_NUMBER = "a row number or a serial ID"


def unusable_columns(frame: pd.DataFrame, keep: Collection[str] = ()) -> dict[str, str]:
    """`keep` overrules, except for dates, which no model can take as they are."""
    reasons = _identifiers(frame) | _free_text(frame) | _uninformative(frame)
    dates = {name: "a raw date" for name, dtype in frame.dtypes.items() if dtype.kind == "M"}
    reasons = {name: reason for name, reason in reasons.items() if name not in keep} | dates
    return {name: reasons[name] for name in frame.columns if name in reasons}


def identifier_columns(frame: pd.DataFrame) -> list[str]:
    """Row numbers and IDs, which say nothing of a row's content."""
    return list(_identifiers(frame))


def _uninformative(frame: pd.DataFrame) -> dict[str, str]:
    present = frame.count()
    numeric, levels = frame.select_dtypes("float"), frame.loc[:, is_categorical(frame)]
    same = [
        *numeric.columns[numeric.min() == numeric.max()],
        *levels.columns[levels.nunique() == 1],
    ]
    # One value and some gaps are two states.
    constant = {name: "constant" for name in same if present[name] == len(frame)}
    scarce = present[(present <= (1 - _ALMOST_EMPTY) * len(frame)) & (present < _ENOUGH_VALUES)]
    return constant | {
        name: f"almost empty: {1 - count / len(frame):.1%} of its cells are missing"
        for name, count in scarce.items()
    }


def _free_text(frame: pd.DataFrame) -> dict[str, str]:
    reasons = {}
    for name, column in frame.loc[:, is_categorical(frame)].items():
        if column.nunique() > max(_FEWEST_VALUES, 0.3 * column.count()):
            words = column.dropna().head(500).astype(str).str.split().str.len().mean()
            if words >= _TEXT_WORDS:
                reasons[name] = "free text"
    return reasons


def _identifiers(frame: pd.DataFrame) -> dict[str, str]:
    sample = frame.iloc[some_rows(len(frame), _SAMPLE_ROWS)]
    # A record that stands twice has its ID twice.
    records = sample.iloc[np.unique(row_fingerprints(sample, list(sample)), return_index=True)[1]]
    reasons = _numeric_identifiers(records.select_dtypes("float"))
    for name, column in frame.loc[:, is_categorical(frame)].items():
        filled = column.count() * len(records) / len(sample)
        # With few columns, the distinct records are few, and any of them may tell those apart.
        if column.nunique() >= max(_FEWEST_VALUES, _NEARLY_UNIQUE * filled, 0.2 * column.count()):
            reasons[name] = _IDENTIFIER
    return reasons


def _numeric_identifiers(frame: pd.DataFrame) -> dict[str, str]:
    """Measurements share values by chance. Serial numbers lie close together and never do."""
    values = frame.to_numpy()
    integers = np.isfinite(values) & (values == np.floor(values))
    complete = integers.mean(axis=0) >= _NEARLY_UNIQUE
    whole = np.flatnonzero(complete & (integers | np.isnan(values)).all(axis=0))
    if len(frame) < _FEWEST_VALUES or not len(whole):
        return {}
    values, rows = values[:, whole], integers[:, whole].sum(axis=0)
    repeats = rows - distinct_counts(values)
    ordered, columns = np.sort(values, axis=0), np.arange(len(whole))
    least, low, high, most = (ordered[(rows - 1) * share // 4, columns] for share in (0, 1, 3, 4))
    by_chance = rows**2 / (4 * np.maximum(1, high - low))
    unique = repeats <= 0.02 * rows
    serial = unique & (by_chance > 7 + np.log(frame.shape[1])) & (repeats <= 0.05 * by_chance)
    shortest, longest = np.floor(np.log10(np.maximum([least, most], 1))) + 1
    long = (shortest == longest) & (shortest >= _ID_DIGITS)
    names = frame.columns[whole]
    return {
        names[at]: _ROW_NUMBER if serial[at] else _IDENTIFIER
        for at in np.flatnonzero(unique)
        if serial[at] or long[at] or is_named_as_key(names[at])
    }
