"""A quick model on a sample, with which the guards ask what a table's rows can predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

from wrapsel.data.checks.sampling import centred, some_rows
from wrapsel.data.fingerprints import scramble
from wrapsel.data.matrix import as_numbers
from wrapsel.records.objective import FloatArray
from wrapsel.settings import Task

SAMPLE_ROWS = 2_500
_MOST_FEATURES = 100
_MOST_CLASSES = 8
_FOLDS = 3


@dataclass(frozen=True)
class QuickModel:
    values: FloatArray
    outcome: FloatArray

    @classmethod
    def on(cls, frame: pd.DataFrame, outcome: FloatArray) -> Self:
        values = centred(as_numbers(frame))
        return cls(values / np.maximum(values.std(axis=0), np.finfo(float).tiny), centred(outcome))

    def predicted(self, test: np.ndarray, linear: bool = False) -> FloatArray:
        trees = ExtraTreesRegressor(15, max_features=0.5, min_samples_leaf=2, random_state=0)
        outcome = self.outcome[~test].squeeze()
        model = (Ridge() if linear else trees).fit(self.values[~test], outcome)
        return np.reshape(model.predict(self.values[test]), (int(test.sum()), -1))

    def crossed(self, units: np.ndarray, linear: bool = False) -> FloatArray:
        """Out-of-fold predictions, with each unit in one fold."""
        folds = np.unique(scramble(units), return_inverse=True)[1] % _FOLDS
        predictions = np.empty_like(self.outcome)
        for fold in np.unique(folds):
            predictions[folds == fold] = self.predicted(folds == fold, linear)
        return predictions

    def skill(self, predictions: FloatArray, rows: np.ndarray | slice = slice(None)) -> float:
        error = np.mean((self.outcome[rows] - predictions) ** 2)
        return float(1 - error / max(np.mean(self.outcome**2), np.finfo(float).tiny))


def outcome_columns(y: np.ndarray, task: Task) -> FloatArray:
    """The target as centred columns: itself, or one for each of the commonest classes."""
    if task == "regression":
        return centred(np.clip(y, *np.quantile(y, [0.005, 0.995]))[:, None])
    sizes = np.bincount(y)
    commonest = np.argsort(-sizes, kind="stable")[: 1 if len(sizes) == 2 else _MOST_CLASSES]
    return centred((y[:, None] == commonest).astype(float))


def telling_columns(frame: pd.DataFrame, features: Sequence[str], outcome: FloatArray) -> list[str]:
    """Of a wide table, the columns that follow the target most, and as many others."""
    if len(features) <= _MOST_FEATURES:
        return list(features)
    rows = some_rows(len(frame), SAMPLE_ROWS)
    model = QuickModel.on(frame[list(features)].iloc[rows], outcome[rows])
    strongest = np.argsort(-np.square(model.outcome.T @ model.values).sum(axis=0), kind="stable")
    half = _MOST_FEATURES // 2
    return [features[at] for at in np.union1d(strongest[:half], some_rows(len(features), half))]
