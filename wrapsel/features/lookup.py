"""Steps that turn cell values into level codes, made of stock scikit-learn and NumPy calls.

A level is known under every value that a reader may give for it: `020` as 20, `NA` as NaN.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.utils import check_array

from wrapsel.features.encoding import LevelCodes
from wrapsel.features.levels import MISSING, PANDAS_MISSING, pandas_readings

Steps = list[tuple[str, Any]]


@dataclass(frozen=True)
class Lookup:
    """One column's code for each text."""

    codes: dict[str, float]
    unseen: float
    typed: bool
    """A value such as 1 could be either of two levels, `1` and `01`. The texts are then the
    values' `repr`, which tells a number from a string, and such a value's code is infinite."""


def lookup_for(levels: Sequence[str], learnt: LevelCodes, spellings: Mapping[str, str]) -> Lookup:
    """The codes of a column's levels, of their spellings, and of what pandas makes of both."""
    codes = dict(zip(levels, learnt.codes.tolist(), strict=True))
    codes |= {text: codes[level] for text, level in spellings.items() if level in codes}
    codes = dict.fromkeys(sorted(PANDAS_MISSING), codes.get(MISSING, learnt.unseen)) | codes
    read = zip(pandas_readings(codes), codes.values(), strict=True)
    readings = [(value, code) for values, code in read for value in values]
    meanings = defaultdict(set)
    for value, code in readings:
        meanings[repr(value)].add(repr(code))  # as text, NaN equals itself
    typed = any(len(found) > 1 for found in meanings.values())
    known = [
        (value, np.inf if len(meanings[repr(value)]) > 1 else code) for value, code in readings
    ]
    texts = {
        text: code
        for value, code in (*known, *codes.items())
        for text in ((repr(value), repr(np.asarray(value)[()])) if typed else (str(value),))
    }
    return Lookup(texts, learnt.unseen, typed)


def lookup_steps(lookups: Mapping[str, Lookup], typed: bool) -> Steps:
    """Each text gets a number, which is its place in one table of all the columns' codes."""
    texts = [list(lookup.codes) for lookup in lookups.values()]
    tables = [[lookup.unseen, *lookup.codes.values()] for lookup in lookups.values()]
    numbering = OrdinalEncoder(
        categories=texts, dtype=np.int64, handle_unknown="use_encoded_value", unknown_value=-1
    )
    steps = [("number", numbering), *_taking_steps(tables, "look_up", first=-1)]
    if not typed:
        return [("read", _call(np.asarray, dtype="str")), *steps]
    named = (
        f"{' or '.join(lookups)} (a value could be either of two categories, such as NA and an "
        "empty cell: read it as text, with dtype=str and keep_default_na=False)"
    )
    return [
        ("read", _call(np.asarray, dtype="O")),
        ("spell", _call(partial(np.strings.mod, "%r"))),
        *steps,
        ("refuse_ambiguous", _call(check_array, input_name=named, ensure_all_finite="allow-nan")),
    ]


def spelling_steps(values: Sequence[Sequence[Any]]) -> Steps:
    """Steps that turn each column's codes into its values, which may be text."""
    tables = [np.array(column, dtype=object) for column in values]
    return [("as_places", _call(np.asarray, dtype="int64")), *_taking_steps(tables, "spell_out")]


def clipping_steps(low: np.ndarray, high: np.ndarray) -> Steps:
    return [
        ("read", _call(check_array, dtype="float64", ensure_all_finite=False)),
        ("clip", _call(np.clip, a_min=low, a_max=high)),
    ]


def blanking_steps(spellings: Sequence[str]) -> Steps:
    """Steps that blank texts such as `?`, which a plain reader leaves among the numbers."""
    if not spellings:
        return []
    # An imputer that matches text can neither pass NaN nor fill with it, so `nan` stands in.
    fill = {"strategy": "constant", "fill_value": "nan", "keep_empty_features": True}
    imputers = [
        (f"replace_{at + 1}", SimpleImputer(missing_values=value, **fill))
        for at, value in enumerate([np.nan, *spellings])
    ]
    as_objects, as_numbers = (_call(np.asarray, dtype=dtype) for dtype in ("O", "float64"))
    return [("as_objects", as_objects), *imputers, ("as_numbers", as_numbers)]


def _taking_steps(tables: Sequence[Any], name: str, first: int = 0) -> Steps:
    """Each column's numbers, from `first`, are places in its own table."""
    starts = np.cumsum([-first, *map(len, tables[:-1])])
    return [
        (f"{name}_place", _call(partial(np.add, starts))),
        (name, _call(partial(np.take, np.concatenate(tables)))),
    ]


def _call(function: Callable[..., Any], **options: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=options, feature_names_out="one-to-one")
