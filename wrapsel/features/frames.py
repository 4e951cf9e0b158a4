"""Columns as a DataFrame, for a model that encodes them itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wrapsel.features.levels import MISSING, training_levels
from wrapsel.models.intake import Intake

UNSEEN = "(unseen)"


def level_values(name: str, levels: Sequence[str], intake: Intake) -> tuple[list[Any], str]:
    """What the model gets for each level and then for an unseen one, and the column's dtype."""
    texts = levels[1:]
    if name in intake.ranked:
        return [0.5, *map(float, range(len(texts))), 0.5], "float64"
    if intake.missing_text != MISSING and {text.lower() for text in texts} <= {"true", "false"}:
        return [np.nan, *(float(text.lower() == "true") for text in texts), np.nan], "float64"
    return [intake.missing_text, *texts, UNSEEN], intake.text_dtype


def as_frame(typed: pd.DataFrame, intake: Intake) -> pd.DataFrame:
    """A typed table in that form."""
    frame = typed.reset_index(drop=True)
    for name in frame.select_dtypes("category"):
        column = training_levels(frame[name]).cat
        values, dtype = level_values(name, list(column.categories), intake)
        frame[name] = pd.Series(np.array(values, dtype=object)[column.codes], dtype=dtype)
    return frame


def as_categories(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """With these numeric columns as categories, which a model's own parameters say they are."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes("float").columns.intersection(list(names)):
        numbers = frame[name].astype("category").cat
        frame[name] = numbers.rename_categories(lambda one: repr(float(one)).removesuffix(".0"))
    return frame
