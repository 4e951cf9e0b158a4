"""`wrapsel predict`."""

from argparse import Namespace

import pandas as pd
from sklearn.pipeline import Pipeline

from wrapsel.data.output import write_predictions
from wrapsel.data.reading.batches import Batch, read_batches
from wrapsel.errors import SettingsError
from wrapsel.pipeline.prediction import predictions
from wrapsel.registry.loading import load_with_manifest


def predict(arguments: Namespace) -> None:
    pipeline, manifest = load_with_manifest(
        arguments.name, arguments.store, arguments.version, arguments.trust
    )
    dialect = {
        key: vars(arguments).get(key) for key in ("separator", "encoding", "decimal", "sheet")
    }
    batches = read_batches(
        arguments.data, manifest.table_schema, manifest.features, arguments.keep, **dialect
    )
    write_predictions((_answered(pipeline, batch) for batch in batches), arguments.out)


def _answered(pipeline: Pipeline, batch: Batch) -> pd.DataFrame:
    answers = predictions(pipeline, batch.frame)
    if clashes := [name for name in batch.passthrough if name in answers]:
        raise SettingsError(f"The output has its own column {clashes[0]!r}. Rename it in the data.")
    return pd.concat([batch.passthrough, answers], axis=1)
