"""Permutation importance of the kept columns, within a fixed amount of work."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from wrapsel.records.objective import IntArray
from wrapsel.release.training import Training
from wrapsel.run.selection import Selection
from wrapsel.run.significance import Tested

# One batch is predicted: a copy of the sampled rows for each measured column.
_BATCH_ROWS = 20_000
_BATCH_CELLS = 8_000_000
_MOST_COLUMNS = 50
_FEWEST_ROWS, _MOST_ROWS = 200, 2_000
# A small holdout is shuffled several times, until each column has about this many rows.
_STEADY_ROWS = 500


def shuffle_importance(
    training: Training, selection: Selection, pipeline: Pipeline, holdout: Tested
) -> tuple[dict[str, float], str]:
    """The score that each column's shuffling loses, and a sentence on what was measured."""
    kept, metric = selection.ranking, selection.study.metric
    batch = min(_BATCH_ROWS, _BATCH_CELLS // len(kept))
    names = kept[: min(_MOST_COLUMNS, batch // min(_FEWEST_ROWS, len(holdout.y)))]
    if not names:
        return {}, f"Importance was not measured: {len(kept):,} kept columns are too many."
    each = min(batch // len(names), _MOST_ROWS)
    random = np.random.default_rng(selection.study.seed("importance"))
    sample = _sample(holdout, each, random)
    repeats = max(1, min(each, _STEADY_ROWS) // len(sample))
    rows = np.tile(sample, repeats)
    tested = holdout.take(rows)
    if not np.isfinite(score := tested.score(metric)):
        return {}, "Importance was not measured: the metric is undefined on the holdout rows."
    frame = training.inputs(selection.features, training.division.holdout[rows])
    shuffled = _shuffled(frame, names, random)
    predicted = metric.predict(pipeline, shuffled, training.labels)
    parts = np.arange(len(shuffled)).reshape(len(names), -1)
    scores = [metric.score(tested.y, predicted.take(at), tested.weights) for at in parts]
    losses = np.where(np.isclose(scores, score, rtol=1e-9, atol=0), 0.0, score - np.array(scores))
    note = f"Measured on {len(sample):,} holdout rows"
    if len(names) < len(kept):
        note += f", for the {len(names)} best-ranked of the {len(kept):,} kept columns only"
    found = {name: loss for name, loss in zip(names, losses, strict=True) if np.isfinite(loss)}
    return found, f"{note}."


def _sample(holdout: Tested, count: int, random: np.random.Generator) -> IntArray:
    """Evenly along the sorted target, so that each class has its share."""
    shuffled = random.permutation(len(holdout.y))
    by_target = shuffled[np.argsort(holdout.y[shuffled], kind="stable")]
    return by_target[np.linspace(0, len(shuffled) - 1, min(count, len(shuffled))).astype(int)]


def _shuffled(
    frame: pd.DataFrame, names: Sequence[str], random: np.random.Generator
) -> pd.DataFrame:
    """One copy of the rows for each name, with that column shuffled."""
    rows = np.tile(np.arange(len(frame)), (len(names), 1))
    stacked = frame.iloc[rows.ravel()].reset_index(drop=True)
    for at, name in enumerate(names):
        donors = rows.copy()
        random.shuffle(donors[at])
        stacked[name] = frame[name].array.take(donors.ravel())
    return stacked
