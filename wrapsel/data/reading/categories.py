"""Categorical columns: one category for the several ways in which it is spelt."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.reading.cells import Texts
from wrapsel.data.reading.header import fold
from wrapsel.data.reading.limits import MAX_CATEGORIES, check_limit
from wrapsel.records.schema import Column

STORED_LEVELS = 1000


def read_categories(texts: Texts, *, identifier: bool = False) -> tuple[pd.Categorical, Column]:
    """Only an empty cell is missing: `NA` and `None` are often real categories."""
    check_limit(len(texts.raw), MAX_CATEGORIES, "categories", f"Column {texts.name!r}")
    names = texts.tidy
    if identifier:  # pandas writes 7 as 7.0 once the column has a gap
        names = pc.replace_substring_regex(names, r"^(-?\d+)\.0$", r"\1")
    elif len(names) <= STORED_LEVELS:
        names = pa.array(_merge_words(names.to_pylist(), texts.counts), names.type)
    values = _categorical(names, texts.codes)
    if identifier:  # never a feature, so the published schema need not list its values
        return values, Column(kind="categorical")
    respelt = pc.and_(pc.not_equal(texts.raw, names), pc.not_equal(names, ""))
    blank = texts.raw.filter(pc.and_(pc.equal(names, ""), pc.not_equal(texts.raw, "")))
    few = len(values.categories) <= min(STORED_LEVELS, max(20, len(values) // 2))
    return values, Column(
        kind="categorical",
        spellings=dict(
            zip(
                texts.raw.filter(respelt).to_pylist(),
                names.filter(respelt).to_pylist(),
                strict=True,
            )
        ),
        missing_spellings=tuple(sorted(blank.to_pylist())),
        levels=tuple(values.categories) if few else (),
    )


def known_categories(texts: Texts, column: Column) -> pd.Categorical:
    """Categories spelt as in training, even after a spreadsheet has turned `020` into 20."""
    by_key: dict[str, str | None] = {}
    for level in column.levels:
        key = _loose_key(level)
        by_key[key] = None if key in by_key else level
    known = {level: level for level in column.levels} | column.spellings
    names = [
        known.get(raw) or known.get(tidy) or by_key.get(_loose_key(tidy)) or tidy
        for raw, tidy in zip(texts.raw.to_pylist(), texts.tidy.to_pylist(), strict=True)
    ]
    return _categorical(pa.array(names, pa.large_string()), texts.codes)


def commonest_spellings(names: list[str], counts: np.ndarray) -> list[str]:
    """Each name as it is most often spelt, where only case and spaces differ."""
    totals: dict[str, int] = {}
    for name, count in zip(names, counts.tolist(), strict=True):
        totals[name] = totals.get(name, 0) + count
    winners: dict[str, str] = {}
    for name in sorted(totals, key=lambda name: (-totals[name], name)):
        winners.setdefault(fold(name), name)
    return [winners[fold(name)] for name in names]


def _merge_words(names: list[str], counts: np.ndarray) -> list[str]:
    """`Male` and `MALE` are one word, while in codes such as `Aa` and `AA` the case matters."""
    if {name.lower() for name in names} <= {"true", "false", ""}:
        return [name.capitalize() for name in names]
    merged = commonest_spellings(names, counts)
    for name, winner in zip(names, merged, strict=True):
        if name != winner and not (_is_word(name) and _is_word(winner)):
            return names
    return merged


def _is_word(name: str) -> bool:
    usual_case = name in (name.lower(), name.upper(), name.title(), name.capitalize())
    return (usual_case or " " in name) and (len(name) > 2 or name.lower() == "no")


def _loose_key(name: str) -> str:
    digits = name.removesuffix(".0")
    if digits.isdecimal():
        return digits.lstrip("0") or "0"
    return fold(name) if _is_word(name) else name


def _categorical(names: pa.Array, codes: np.ndarray) -> pd.Categorical:
    levels = pc.unique(names.filter(pc.not_equal(names, ""))).sort()
    places = pc.index_in(names, levels).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(places[codes], pd.Index(levels.to_pandas(), dtype="str"))
