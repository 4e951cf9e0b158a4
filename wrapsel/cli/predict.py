"""`wrapsel predict`."""

import logging
import warnings
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import pandas as pd
from joblib import cpu_count
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from wrapsel.data.output import write_predictions
from wrapsel.data.reading.batches import Batch, read_batches
from wrapsel.data.wild import wild_warnings
from wrapsel.errors import SettingsError
from wrapsel.features.pipeline import limits_of
from wrapsel.registry.loading import load_with_manifest
from wrapsel.release.prediction import predictions

# Each holds a batch in memory.
_MOST_THREADS = 8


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
    write_predictions(_answers(pipeline, _naming_wild(pipeline, batches)), arguments.out)


def _naming_wild(pipeline: Pipeline, batches: Iterator[Batch]) -> Iterator[Batch]:
    """Each column's first wild value is named on stderr."""
    unnamed, rows = limits_of(pipeline), 0
    for batch in batches:
        numbered = batch.frame.set_axis(batch.frame.index + rows)
        for finding in wild_warnings(numbered, unnamed):
            logging.getLogger("wrapsel").warning("%s", finding.message)
            unnamed = {name: one for name, one in unnamed.items() if name not in finding.columns}
        rows += len(numbered)
        yield batch


def _answers(pipeline: Pipeline, batches: Iterator[Batch]) -> Iterator[pd.DataFrame]:
    """A batch to each core. A forest's own threads would add up its trees in a changing order."""
    count = min(cpu_count(), _MOST_THREADS)
    threads = ThreadPoolExecutor(count, initializer=threadpool_limits, initargs=(1, "openmp"))
    # scikit-learn swaps the warning filters as it predicts, and in threads then warns of that.
    with warnings.catch_warnings(record=True), threads:
        while turn := list(islice(batches, count)):
            yield from threads.map(partial(_answered, pipeline), turn)


def _answered(pipeline: Pipeline, batch: Batch) -> pd.DataFrame:
    answers = predictions(pipeline, batch.frame)
    if clashes := [name for name in batch.passthrough if name in answers]:
        raise SettingsError(f"The output has its own column {clashes[0]!r}. Rename it in the data.")
    return pd.concat([batch.passthrough, answers], axis=1)
