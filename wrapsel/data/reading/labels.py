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
from wrapsel.records.schema import Label, Schema
from wrapsel.settings import Task

_FEW_CLASSES = 10
_MANY_CLASSES = 200
_RARE_ROWS = 5
# Fewer values have no shape that tells counts from codes.
_FEWEST_COUNTS = 4
_THIN_END = 0.02


def has_target(texts: Texts) -> np.ndarray:
    """Which rows have a target. `NA` and `None` are missing among numbers, and labels otherwise."""
    numerals = Numerals(texts)
    missing = mask(pc.is_in(pc.utf8_lower(texts.tidy), pa.array(NEVER_LABELS)))
    if (numerals.zero_padded or holds_numbers(numerals, None)) and not numerals.missing.all():
        missing = numerals.missing
    return ~missing[texts.codes]


def read_target(
    numerals: Numerals,
    task: Task | None,
    decimal: str | None,
    live: Schema | None,
    *,
    stored_as_text: bool,
) -> tuple[pd.Series, Task, tuple[Label, ...]]:
    """The target, its task and its classes."""
    texts = numerals.texts
    numeric = holds_numbers(numerals, decimal) and not numerals.missing.any()
    if task == "classification" and numerals.words(decimal).any():
        numeric = False
    if numeric or task == "regression":
        values = read_numbers(numerals, decimal)
        if (task or _live_task(values, live) or _infer_task(values)) == "regression":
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


def _live_task(values: np.ndarray, live: Schema | None) -> Task | None:
    """The live model's task holds while most values are among its classes, if it has any."""
    if live is None:
        return None
    classes = [label for label in live.classes if not isinstance(label, str)]
    return live.task if not live.classes or np.isin(values, classes).mean() > 0.5 else None


def _infer_task(values: np.ndarray) -> Task:
    """Whole numbers are labels if they are few, or run without a gap and are about as common."""
    levels, counts = np.unique(values, return_counts=True)
    if not np.isfinite(levels).all():
        return "regression"
    if len(levels) <= 2:
        return "classification"
    if (levels != np.round(levels)).any() or len(levels) > _MANY_CLASSES:
        return "regression"
    if _are_counts(levels, counts):
        return "regression"
    if len(levels) <= _FEW_CLASSES:
        return "classification" if counts.mean() >= 3 else "regression"
    # A stray row of a new class leaves the others what they are.
    common = counts >= _RARE_ROWS
    if counts[~common].sum() > _THIN_END * len(values) or common.mean() < 0.5:
        return "regression"
    levels, counts = levels[common], counts[common]
    numbered = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    return "classification" if numbered and counts.min() >= counts.max() / 3 else "regression"


def _are_counts(levels: np.ndarray, counts: np.ndarray) -> bool:
    """Small numbers that thin out from one peak, or start where no numbering of classes does."""
    common = levels[counts >= _RARE_ROWS]
    if len(common) < _FEWEST_COUNTS or np.ptp(common) >= 2 * len(common) or levels[-1] >= 100:
        return False
    if levels[0] > 1:
        return len(levels) > _FEWEST_COUNTS
    peak = counts.argmax()
    for slope in (counts[peak:], counts[peak::-1]):
        lowest = np.minimum.accumulate(slope)
        if (slope - lowest > 3 * np.sqrt(slope + lowest)).any():
            return False
    # Classes that are large but for a stray few drop at once; counts pass through the middle.
    tapers = counts[counts >= _RARE_ROWS].min() < counts.max() / 3
    return bool(tapers and counts.min() < max(_RARE_ROWS, _THIN_END * counts.sum()))


def _numeric_labels(numerals: Numerals, decimal: str | None) -> list[Label]:
    values = numerals.values(decimal).tolist()
    if not all(value.is_integer() for value in values):
        return values
    spelt = zip(numerals.texts.tidy.to_pylist(), values, strict=True)
    return [int(text if text.lstrip("-").isdecimal() else value) for text, value in spelt]
