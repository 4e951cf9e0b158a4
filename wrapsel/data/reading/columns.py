"""Decides the type of a column that is not plain numbers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.reading.categories import read_categories
from wrapsel.data.reading.cells import matches
from wrapsel.data.reading.dates import looks_like_dates, read_dates
from wrapsel.data.reading.numerals import Numerals
from wrapsel.data.reading.summary_rows import TOTAL_WORDS
from wrapsel.errors import DataError
from wrapsel.records.schema import Column
from wrapsel.settings import Kind

_FEW_NUMBERS = 10
_FEW_WORDS = 5
# No slip of the pen gives many of these, so the numbers beside V57 and E888 are codes too.
_LETTERED_CODE = r"[A-Za-z]+-?\d[\w.]*"


@dataclass(frozen=True)
class Hints:
    """What the settings and the file's own types say about a column."""

    kind: Kind | None = None
    date_format: str | None = None
    time: bool = False
    identifier: bool = False
    excluded: bool = False

    def completed(self, stored: pa.DataType, excluded: bool) -> "Hints":
        kind = stored_kind(stored)
        if self.time and kind == "categorical":
            kind = None
        return replace(self, kind=self.kind or kind, excluded=excluded)


def stored_kind(kind: pa.DataType) -> Kind | None:
    """The kind that a typed file has already given a column."""
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    return "categorical" if pa.types.is_dictionary(kind) else None


def type_column(numerals: Numerals, hints: Hints, decimal: str | None) -> tuple[Any, Column]:
    """The column's values and type. An excluded column that fits no type stays text."""
    texts = numerals.texts
    try:
        kind = hints.kind or _infer_kind(numerals, hints, decimal)
        if kind == "numeric":
            column = Column(kind=kind, missing_spellings=numerals.missing_spellings)
            return read_numbers(numerals, decimal), column
        if kind == "date":
            stated = (hints.date_format,) if hints.date_format else ()
            dates, form = read_dates(texts, stated, stated=bool(stated))
            return dates, Column(kind=kind, date_format=form)
    except DataError:
        if hints.time or not hints.excluded:
            raise
    return read_categories(texts, identifier=hints.identifier)


def read_numbers(numerals: Numerals, decimal: str | None) -> np.ndarray:
    """Every cell as a float. A cell that is neither a number nor missing is an error."""
    texts, words = numerals.texts, numerals.words(decimal)
    if not words.any():
        return numerals.values(decimal)[texts.codes]
    position = texts.first(words)
    remedy = "Correct or empty the cell, or state the column's type in `types`."
    if matches(texts.tidy, TOTAL_WORDS)[texts.codes[position]]:
        remedy = "It looks like a total row, which is no sample. Remove the row."
    elif texts.tidy[texts.codes[position]].as_py() == texts.name:
        remedy = "The header is repeated there. Remove the row."
    elif position == 0:
        remedy = f"If that is a units row, remove the row. If not: {remedy.lower()}"
    raise texts.refuse(words, f"which is not a number as its other values are. {remedy}")


def holds_numbers(numerals: Numerals, decimal: str | None) -> bool:
    """Whether the column is meant to be numeric, though it may hold a stray word."""
    words, counts = numerals.words(decimal), numerals.texts.counts
    numbers = ~words & ~numerals.missing
    word_cells, number_cells = counts[words].sum(), counts[numbers].sum()
    if numerals.zero_padded:
        return False
    if not word_cells:
        return True
    if numbers.sum() <= _FEW_NUMBERS:  # 1, 2, 3+ are categories, unless the word is a rarity
        return bool(word_cells <= max(2, number_cells // 100) and number_cells > 2 * word_cells)
    if (words & matches(numerals.texts.tidy, _LETTERED_CODE)).sum() > _FEW_WORDS:
        return False
    few_words = words.sum() <= _FEW_WORDS and number_cells >= word_cells
    return bool(few_words or number_cells >= 9 * word_cells)


def _infer_kind(numerals: Numerals, hints: Hints, decimal: str | None) -> Kind:
    texts = numerals.texts
    if hints.time:
        compact = matches(texts.tidy, r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
        numeric = holds_numbers(numerals, decimal) or not numerals.words(decimal).any()
        return "numeric" if numeric and not (compact | numerals.missing).all() else "date"
    if hints.identifier:
        return "categorical"
    if holds_numbers(numerals, decimal):
        return "numeric"
    if looks_like_dates(texts):
        return "date"
    _refuse_units(numerals)
    return "categorical"


def _refuse_units(numerals: Numerals) -> None:
    """Measurements such as `12.5 kg` would otherwise become one category each."""
    present = numerals.texts.tidy.filter(~numerals.missing)
    if len(present) > 3 * _FEW_NUMBERS and matches(present, r"-?\d[\d.,]* \D{1,8}").all():
        units = pc.unique(pc.replace_substring_regex(present, r"^\S+ ", ""))
        if len(units) == 1:
            raise numerals.texts.refuse(
                ~numerals.missing,
                "a number with a unit. Remove the units, or state the column's type in `types`.",
            )
