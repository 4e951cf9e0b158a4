"""Synthetic rows with a model's predictions, which show whether a copy of it still works."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype
from sklearn.base import is_classifier

from wrapsel.records.schema import Label, Record

_TOLERANCE = 1e-6


class Probe(Record):
    """probe.json. A missing value is null."""

    rows: dict[str, list[Label | None]]
    numeric: tuple[str, ...] = ()
    predictions: list[Label] = []
    probabilities: list[list[float]] | None = None


def record_probe(pipeline: Any, frame: pd.DataFrame) -> Probe:
    probe = Probe(
        rows={name: [_plain(cell) for cell in column.tolist()] for name, column in frame.items()},
        numeric=tuple(name for name, dtype in frame.dtypes.items() if is_float_dtype(dtype)),
    )
    return _answered(probe, pipeline)


def predicts_the_same(pipeline: Any, probe: Probe) -> bool:
    again = _answered(probe, pipeline)
    if not is_classifier(pipeline):
        return _close(again.predictions, probe.predictions)
    same_labels = again.predictions == probe.predictions
    return same_labels and _close(again.probabilities or [], probe.probabilities or [])


def _answered(probe: Probe, pipeline: Any) -> Probe:
    frame = _frame(probe)
    answers = {"predictions": [_plain(cell) for cell in pipeline.predict(frame).tolist()]}
    if hasattr(pipeline, "predict_proba"):
        answers["probabilities"] = pipeline.predict_proba(frame).tolist()
    return probe.model_copy(update=answers)


def _frame(probe: Probe) -> pd.DataFrame:
    numeric = set(probe.numeric)
    return pd.DataFrame(
        {
            name: pd.Series(
                [np.nan if cell is None else cell for cell in cells],
                dtype=float if name in numeric else object,
            )
            for name, cells in probe.rows.items()
        }
    )


def _plain(cell: Any) -> Any:
    if pd.isna(cell):
        return None
    return cell.item() if isinstance(cell, np.generic) else cell


def _close(found: list[Any], stored: list[Any]) -> bool:
    """Equal but for rounding, at the scale of the stored values."""
    ours, theirs = np.asarray(found, dtype=float), np.asarray(stored, dtype=float)
    slack = _TOLERANCE * np.abs(theirs).max(initial=0)
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=slack)
