"""How columns become numbers. The search and the published pipeline share these rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from wrapsel.data.matrix import as_numbers, is_categorical
from wrapsel.features.levels import training_levels
from wrapsel.models.intake import Intake
from wrapsel.records.objective import FloatArray, IntArray

# Rarer levels are treated as unseen ones, which bounds the width and the memory.
_MOST_DUMMIES = 50
_MOST_CODES = 1_000
_FEW_LEVELS = 12
_ROWS_PER_CODE = 5
# A level's mean target is shrunk towards the overall mean as by this many rows.
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class LevelCodes:
    """A number for each level of a categorical column."""

    codes: FloatArray
    unseen: float
    known: int
    """The levels with a code of their own are numbered from 0 to `known` - 1."""


def level_matrix(frame: pd.DataFrame) -> tuple[FloatArray, IntArray]:
    """With each category numbered among the levels that a model learns, and their counts."""
    values = np.ascontiguousarray(as_numbers(frame))
    n_levels = np.zeros(frame.shape[1], dtype=np.intp)
    for at in np.flatnonzero(is_categorical(frame)):
        levels = training_levels(frame.iloc[:, at]).cat
        values[:, at], n_levels[at] = levels.codes, len(levels.categories)
    return values, n_levels


def numeric_steps() -> list[tuple[str, object]]:
    """Fill with the mean, flag what was filled, and standardise."""
    fill = SimpleImputer(add_indicator=True, keep_empty_features=True)
    return [("impute", fill), ("scale", StandardScaler())]


def level_codes(
    name: str, levels: IntArray, n_levels: int, outcome: FloatArray, intake: Intake
) -> LevelCodes:
    """Number the levels: by frequency for dummies, by their mean outcome for plain trees."""
    if name in intake.ranked:
        return LevelCodes(np.r_[0.5, np.arange(n_levels - 1)], 0.5, n_levels - 1)
    one_hot = intake.form == "dummies"
    counts = np.bincount(levels, minlength=n_levels)
    if intake.form == "codes":
        return _native_codes(counts, intake.most_levels)
    fewest = 1 if np.count_nonzero(counts) <= _FEW_LEVELS else 2 if one_hot else _ROWS_PER_CODE
    known = np.argsort(-counts, kind="stable")[: _MOST_DUMMIES if one_hot else _MOST_CODES]
    known = known[: max(1, np.count_nonzero(counts[known] >= fewest))]
    unseen = -1.0
    if not one_hot:
        effects = _level_effects(levels, counts, outcome)[known]
        known = known[np.argsort(effects, kind="stable")]
        unseen = np.count_nonzero(effects < 0) - 0.5
    codes = np.full(n_levels, unseen)
    codes[known] = np.arange(len(known))
    return LevelCodes(codes, unseen, len(known))


def outcome_matrix(y: FloatArray | IntArray, classification: bool) -> FloatArray:
    """The target as centred columns: itself, or one for each class."""
    columns = y[:, None] == np.unique(y) if classification else y[:, None]
    return np.asarray(columns - columns.mean(axis=0))


def encode(
    values: FloatArray,
    n_levels: IntArray,
    names: Sequence[str],
    outcome: FloatArray,
    intake: Intake,
) -> tuple[FloatArray, IntArray]:
    """Encode every row by what the first rows show, those that have an `outcome`.

    `n_levels` is 0 for a numeric column. Also gives the column behind each input, ascending.
    """
    numeric, train = np.flatnonzero(n_levels == 0), slice(len(outcome))
    parts, owners = [values[:, numeric]], [numeric]
    if len(numeric) and intake.scales:
        owners.append(numeric[np.isnan(parts[0][train]).any(axis=0)])
        parts = [Pipeline(numeric_steps()).fit(parts[0][train]).transform(parts[0])]
    for column in np.flatnonzero(n_levels).tolist():
        levels = values[:, column].astype(np.intp)
        learnt = level_codes(names[column], levels[train], n_levels[column], outcome, intake)
        coded = learnt.codes[levels][:, None]
        parts.append(coded == np.arange(learnt.known) if intake.form == "dummies" else coded)
        owners.append(np.full(parts[-1].shape[1], column))
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    return np.hstack(parts, dtype=np.float64).take(order, axis=1), owner[order]


def _native_codes(counts: IntArray, most: int | None) -> LevelCodes:
    """In sorted order, as pandas has them. An empty cell and an unseen level are missing."""
    commonest = 1 + np.argsort(-counts[1:], kind="stable")[:most]
    known = np.sort(commonest[counts[commonest] > 0])
    codes = np.full(len(counts), np.nan)
    codes[known] = np.arange(len(known))
    return LevelCodes(codes, np.nan, len(known))


def _level_effects(levels: IntArray, counts: IntArray, outcome: FloatArray) -> FloatArray:
    sums = np.column_stack([np.bincount(levels, column, len(counts)) for column in outcome.T])
    means = sums / (counts + _PRIOR_ROWS)[:, None]
    if outcome.shape[1] <= 2:
        return means[:, -1]
    direction = np.linalg.eigh(means.T @ sums)[1][:, -1]
    return np.asarray(means @ direction * np.sign(direction[np.abs(direction).argmax()]))
