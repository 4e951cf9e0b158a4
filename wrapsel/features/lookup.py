"""A table from cell values to level codes, made of stock scikit-learn classes.

It knows each level under every value that a reader may give for it: `020` as 20, `NA` as NaN.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from wrapsel.features.encoding import LevelCodes
from wrapsel.features.levels import MISSING, PANDAS_MISSING, pandas_readings

# The code of a value that could be either of two levels. It is too large for an offset to change.
_AMBIGUOUS = 1e300


@dataclass(frozen=True)
class Lookup:
    """One column's codes."""

    codes: dict[Any, float]
    unseen: float
    by_text: bool
    """Whether values may be turned into text first, which copes with every dtype."""


def lookup_for(levels: Sequence[str], learnt: LevelCodes, spellings: Mapping[str, str]) -> Lookup:
    """The codes of a column's levels, of their spellings, and of what pandas makes of both."""
    codes = dict(zip(levels, learnt.codes.tolist(), strict=True))
    codes |= {text: codes[level] for text, level in spellings.items() if level in codes}
    absent = codes.get(MISSING, learnt.unseen)
    codes = dict.fromkeys(sorted(PANDAS_MISSING), absent) | codes
    readings = [
        (value, code)
        for values, code in zip(pandas_readings(codes), codes.values(), strict=True)
        for value in values
    ]
    meanings: dict[Any, set[float]] = {}
    for value, code in readings:
        meanings.setdefault(value, set()).add(code)
    by_text = all(len(found) == 1 for found in meanings.values())
    extra = {
        str(value) if by_text else value: code if len(meanings[value]) == 1 else _AMBIGUOUS
        for value, code in readings
    }
    entries = {value: code for value, code in (extra | codes).items() if code != learnt.unseen}
    return Lookup(entries, learnt.unseen, by_text)


def lookup_steps(lookups: Mapping[str, Lookup], by_text: bool) -> list[tuple[str, Any]]:
    """Pipeline steps that give each value's code less its column's code for unseen values."""
    # TargetEncoder is the one stock class that maps many values to one number. It is fitted on
    # a placeholder, since its own fit accepts neither mixed types nor given codes.
    placeholder = np.tile([["a"], ["b"]], len(lookups))
    table = TargetEncoder(target_type="continuous").fit(placeholder, [0.0, 1.0])
    table.categories_ = [
        pd.Series(list(one.codes), dtype=object).to_numpy() for one in lookups.values()
    ]
    table.encodings_ = [np.array(list(one.codes.values())) - one.unseen for one in lookups.values()]
    table.target_mean_ = 0.0
    steps = [("read", conversion("str" if by_text else "O")), ("look_up", FrozenEstimator(table))]
    if by_text:
        return steps
    # No stock class raises a message of ours, but the error for text among numbers quotes the text.
    message = (
        f"A value in {' or '.join(lookups)} could be either of two categories, such as NA and an "
        "empty cell. Read it as text, with dtype=str and keep_default_na=False."
    )
    return [*steps, *replacement([_AMBIGUOUS], message)]


def replacement(values: Sequence[Any], text: str) -> list[tuple[str, Any]]:
    """Steps that put a text in place of some values, and then parse everything as numbers."""
    fill = {"strategy": "constant", "fill_value": text, "keep_empty_features": True}
    imputers = [
        (f"replace_{at + 1}", SimpleImputer(missing_values=value, **fill))
        for at, value in enumerate(values)
    ]
    return [("as_objects", conversion("O")), *imputers, ("as_numbers", conversion("float64"))]


def conversion(dtype: str) -> FunctionTransformer:
    """A step that turns its input into an array of one dtype."""
    return FunctionTransformer(np.asarray, kw_args={"dtype": dtype}, feature_names_out="one-to-one")
