"""A published pipeline's predictions, as a table."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from wrapsel.pipeline.assembly import pipeline_input


def predictions(pipeline: Pipeline, frame: pd.DataFrame) -> pd.DataFrame:
    """`prediction` in the user's labels, and `proba_<class>` for a classifier."""
    encoded, model = pipeline[:-1].transform(pipeline_input(frame)), pipeline[-1]
    columns = {"prediction": np.asarray(model.predict(encoded))}
    if is_classifier(model):
        names = [f"proba_{label}" for label in model.classes_.tolist()]
        columns |= dict(zip(names, model.predict_proba(encoded).T, strict=True))
    return pd.DataFrame(columns, index=frame.index)
