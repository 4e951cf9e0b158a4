"""A published pipeline's predictions, as a table."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from wrapsel.errors import DataError
from wrapsel.features.pipeline import limits_of, pipeline_input
from wrapsel.models.families import classify


def predictions(pipeline: Pipeline, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction` in the user's labels, and `proba_<class>` for a classifier."""
    _refuse_overflow(pipeline, frame)
    try:
        return _predictions(pipeline, pipeline_input(frame))
    except ValueError as error:  # a user's own pipeline may refuse an empty cell or a new level
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise DataError(
            f"The model refuses these rows: {cause}. Correct them, or retrain."
        ) from error


def _predictions(pipeline: Pipeline, rows: pd.DataFrame) -> pd.DataFrame:
    if not is_classifier(pipeline):
        return pd.DataFrame({"prediction": pipeline.predict(rows)}, index=rows.index)
    labels, proba = classify(pipeline, rows)
    names = [f"proba_{label}" for label in pipeline.classes_.tolist()]
    columns = {"prediction": labels, **dict(zip(names, proba.T, strict=True))}
    return pd.DataFrame(columns, index=rows.index)


def _refuse_overflow(pipeline: Pipeline, frame: pd.DataFrame) -> None:
    """Trees compute in 32 bits, and a version in format 1 clips nothing."""
    unclipped = frame.select_dtypes("float").drop(
        columns=list(limits_of(pipeline)), errors="ignore"
    )
    largest = unclipped.abs().max()
    if len(huge := largest[largest > np.finfo(np.float32).max]):
        raise DataError(
            f"Column {huge.index[0]!r} holds a number of size {huge.iloc[0]:.3g}, which is too "
            "large for this version. Correct that cell, or retrain: new versions clip wild values."
        )
