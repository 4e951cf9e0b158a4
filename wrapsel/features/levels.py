"""Categories as a model sees them, and what plain `pandas.read_csv` makes of each."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

MISSING = ""
"""The level that stands for an empty cell."""

PANDAS_MISSING = frozenset(
    {"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"}
    | {"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
_COMMON_SHARE = 0.02
_COMMON_ROWS = 5


def with_missing_level(column: pd.Series) -> pd.Series:
    """The column with `MISSING` in its empty cells."""
    if MISSING not in column.cat.categories:
        column = column.cat.add_categories(MISSING)
    return column.fillna(MISSING)


def training_levels(column: pd.Series) -> pd.Series:
    """The levels to learn: `MISSING`, and then those present, sorted.

    pandas reads `NA`, `None` and an empty cell alike. They share one level, so that its frames
    predict the same, unless two of them are common and so may mean different things.
    """
    column = with_missing_level(column)
    counts = column.value_counts()
    alike = counts[counts.index.isin(PANDAS_MISSING)]
    if (alike >= max(_COMMON_ROWS, _COMMON_SHARE * len(column))).sum() < 2:
        column = column.mask(column.isin(alike.index), MISSING)
    column = with_missing_level(column.cat.remove_unused_categories())
    return column.cat.reorder_categories(sorted(column.cat.categories))


def pandas_readings(texts: Iterable[str]) -> list[list[Any]]:
    """For each cell text, the other values that a reader with default settings may give."""
    texts = list(texts)
    numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").astype(float)
    return [_readings(text, number) for text, number in zip(texts, numbers, strict=True)]


def _readings(text: str, number: float) -> list[Any]:
    if text in PANDAS_MISSING:
        return [None, np.nan, pd.NA]
    if text.lower() in ("true", "false"):
        return [text.lower() == "true"]
    if not np.isfinite(number):
        return []
    if text.strip().lstrip("+-").isdecimal():
        return [int(text), number]
    return [int(number), number] if number.is_integer() else [number]
