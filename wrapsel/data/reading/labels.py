"""The target column: its task, and its classes in the user's own labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.reading.categories import commonest_spellings
from wrapsel.data.reading.cells import NEVER_LABELS, Texts, mask
from wrapsel.data.reading.columns import holds_numbers, read_numbers
from wrapsel.data.reading.numerals import Numerals
from wrapsel.records.schema import Label
from wrapsel.settings import Task

_FEW_CLASSES = 10
_MANY_CLASSES = 200


def has_target(texts: Texts) -> np.ndarray:
    """Which rows have a target. `NA` and `None` are missing among numbers, and labels otherwise."""
    numerals = Numerals(texts)
    missing = mask(pc.is_in(pc.utf8_lower(texts.tidy), pa.array(NEVER_LABELS)))
    if (numerals.zero_padded or holds_numbers(numerals, None)) and not numerals.missing.all():
        missing = numerals.missing
    return ~missing[texts.codes]


def read_target(
    numerals: Numerals, task: Task | None, decimal: str | None, *, stored_as_text: bool
) -> tuple[pd.Series, Task, tuple[Label, ...]]:
    """The target, its task and its classes."""
    texts = numerals.texts
    numeric = holds_numbers(numerals, decimal) and not numerals.missing.any()
    if task == "classification" and numerals.words(decimal).any():
        numeric = False
    if numeric or task == "regression":
        values = read_numbers(numerals, decimal)
        if (task or _infer_task(values)) == "regression":
            return pd.Series(values, name=texts.name), "regression", ()
    labels: Sequence[Label] = commonest_spellings(texts.tidy.to_pylist(), texts.counts)
    if numeric and not stored_as_text:
        labels = _numeric_labels(numerals, decimal)
    elif set(labels) <= {"True", "False"} and not stored_as_text:
        labels = [label == "True" for label in labels]
    classes = tuple(sorted(set(labels)))
    places = {label: place for place, label in enumerate(classes)}
    codes = np.array([places[label] for label in labels])[texts.codes]
    target = pd.Categorical.from_codes(codes, pd.Index(classes))
    return pd.Series(target, name=texts.name), "classification", classes


def _infer_task(values: np.ndarray) -> Task:
    """Whole numbers are labels if they are few, or run without a gap and are about as common."""
    levels, counts = np.unique(values, return_counts=True)
    if not np.isfinite(levels).all():
        return "regression"
    if len(levels) <= 2:
        return "classification"
    if (levels != np.round(levels)).any() or len(levels) > _MANY_CLASSES:
        return "regression"
    if len(levels) <= _FEW_CLASSES:
        return "classification" if counts.mean() >= 3 else "regression"
    numbered = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    even = counts.min() >= max(5, counts.max() / 3)
    return "classification" if numbered and even else "regression"


def _numeric_labels(numerals: Numerals, decimal: str | None) -> list[Label]:
    values = numerals.values(decimal).tolist()
    if not all(value.is_integer() for value in values):
        return values
    spelt = zip(numerals.texts.tidy.to_pylist(), values, strict=True)
    return [int(text if text.lstrip("-").isdecimal() else value) for text, value in spelt]
