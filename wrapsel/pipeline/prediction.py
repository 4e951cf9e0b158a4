"""A published pipeline's predictions, as a table."""

import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from wrapsel.models.families import classify
from wrapsel.pipeline.assembly import pipeline_input


def predictions(pipeline: Pipeline, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction` in the user's labels, and `proba_<class>` for a classifier."""
    rows = pipeline_input(frame)
    if not is_classifier(pipeline):
        return pd.DataFrame({"prediction": pipeline.predict(rows)}, index=frame.index)
    labels, proba = classify(pipeline, rows)
    names = [f"proba_{label}" for label in pipeline.classes_.tolist()]
    columns = {"prediction": labels, **dict(zip(names, proba.T, strict=True))}
    return pd.DataFrame(columns, index=frame.index)
