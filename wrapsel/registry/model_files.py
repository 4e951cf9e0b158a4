"""Turns a fitted pipeline into files, and proves that they hold it."""

import io
from collections.abc import Iterable, Mapping

import joblib
import pandas as pd
from sklearn.pipeline import Pipeline

from wrapsel.errors import StoreError
from wrapsel.registry import layout
from wrapsel.registry.documents import encode
from wrapsel.registry.probe import predicts_the_same, record_probe
from wrapsel.registry.trust import dump_skops, load_skops
from wrapsel.settings.secrets import concealed, revealed


def model_files(
    pipeline: Pipeline, rows: pd.DataFrame, trusted_types: Iterable[str], secrets: Mapping[str, str]
) -> dict[str, bytes]:
    probe = record_probe(pipeline, rows)
    pipeline = concealed(pipeline, secrets)
    portable = dump_skops(pipeline)
    pickled = io.BytesIO()
    joblib.dump(pipeline, pickled, compress=3)
    copies = {
        layout.SKOPS_MODEL: load_skops(portable, trusted_types),
        # These bytes were made just above; a pickle from a store is never loaded.
        layout.JOBLIB_MODEL: joblib.load(io.BytesIO(pickled.getvalue())),
    }
    for filename, copy in copies.items():
        if not predicts_the_same(revealed(copy, secrets), probe):
            raise StoreError(
                f"Loaded back from {filename}, the model predicts differently, so nothing was "
                "published. Use an estimator that saves all its state and predicts without chance."
            )
    return {
        layout.SKOPS_MODEL: portable,
        layout.JOBLIB_MODEL: pickled.getvalue(),
        layout.PROBE: encode(probe),
    }
