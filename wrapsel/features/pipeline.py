"""Fits the scaler, selector, model pipeline that is published."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from wrapsel.data.wild import Ranges, column_limits
from wrapsel.features.encoding import LevelCodes, level_codes, numeric_steps, outcome_matrix
from wrapsel.features.frames import level_values
from wrapsel.features.levels import MISSING, PANDAS_MISSING, training_levels, with_missing_level
from wrapsel.features.lookup import (
    Lookup,
    blanking_steps,
    clipping_steps,
    lookup_for,
    lookup_steps,
    spelling_steps,
)
from wrapsel.models.intake import Intake
from wrapsel.records.objective import FloatArray
from wrapsel.records.schema import Column

Branch = tuple[str, Pipeline, list[str]]


def fit_pipeline(
    frame: pd.DataFrame,
    y: np.ndarray,
    classifies: bool,
    fit_model: Callable[[Any, Sequence[str]], Any],
    intake: Intake,
    columns: Mapping[str, Column],
    known: tuple[pd.DataFrame, FloatArray | None] | None = None,
) -> Pipeline:
    """Fit on exactly the columns of `frame`, so that serving needs no others.

    `fit_model` gets the inputs, in the frame's order, and the name of the column behind each.
    Limits and levels are those of the `known` rows and amounts, by default the same ones.
    """
    rows, amounts = known or (frame, None if classifies else y)
    texts = list(frame.select_dtypes("category"))
    levels = {name: list(training_levels(rows[name]).cat.categories) for name in texts}
    branches = _numeric_branches(rows.drop(columns=texts), amounts, intake, columns)
    branches += _categorical_branches(frame, levels, outcome_matrix(y, classifies), intake, columns)
    scaler = ColumnTransformer(branches, sparse_threshold=0)
    encoded = scaler.fit_transform(pipeline_input(frame))
    behind = [name for branch in scaler.transformers_ for name in _behind(*branch)]
    order = np.argsort(frame.columns.get_indexer(behind), kind="stable").tolist()
    if intake.form == "frame":
        dtypes = {name: level_values(name, levels[name], intake)[1] for name in texts}
        selector = _framing([(at, behind[at], dtypes.get(behind[at], "float64")) for at in order])
    else:
        selector = ColumnTransformer([("chosen", "passthrough", order)])
    model = fit_model(selector.fit_transform(encoded), [behind[at] for at in order])
    return Pipeline([("scaler", scaler), ("selector", selector), ("model", model)])


def pipeline_input(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed frame as a pipeline takes it: an empty category cell is stated, not guessed at."""
    filled = frame.copy(deep=False)
    for name in frame.select_dtypes("category"):
        filled[name] = with_missing_level(frame[name])
    return filled


def limits_of(pipeline: Pipeline) -> Ranges:
    """The range that each numeric column is clipped to. Format 1 clipped none."""
    return {
        name: (low, high)
        for _, steps, names in pipeline["scaler"].transformers_
        if (clip := getattr(steps, "named_steps", {}).get("clip"))
        for name, low, high in zip(names, *_bounds(clip), strict=True)
    }


def _bounds(clip: Any) -> tuple[FloatArray, FloatArray]:
    if isinstance(clip, FunctionTransformer):
        return clip.kw_args["a_min"], clip.kw_args["a_max"]
    return clip.data_min_, clip.data_max_  # format 2 also has a clipping MinMaxScaler


def _numeric_branches(
    frame: pd.DataFrame, amounts: FloatArray | None, intake: Intake, columns: Mapping[str, Column]
) -> list[Branch]:
    limits = pd.DataFrame(np.array(column_limits(frame.to_numpy(), amounts)), columns=frame.columns)
    by_spellings = defaultdict(list)
    for name in frame:
        unusual = set(columns[name].missing_spellings) - PANDAS_MISSING
        by_spellings[tuple(sorted(unusual))].append(name)
    branches = []
    for at, (spellings, members) in enumerate(by_spellings.items()):
        steps = [*blanking_steps(spellings), *clipping_steps(*limits[members].to_numpy())]
        steps += numeric_steps() if intake.scales else []
        branches.append((f"numeric_{at + 1}" if at else "numeric", Pipeline(steps), members))
    return branches


def _categorical_branches(
    frame: pd.DataFrame,
    levels: Mapping[str, list[str]],
    outcome: FloatArray,
    intake: Intake,
    columns: Mapping[str, Column],
) -> list[Branch]:
    by_reading: dict[bool, dict[str, Lookup]] = defaultdict(dict)
    known = {}
    for name, texts in levels.items():
        if intake.form == "frame":
            learnt = LevelCodes(np.arange(float(len(texts))), len(texts), len(texts))
        else:
            numbers = frame[name].cat.set_categories(texts).fillna(MISSING).cat.codes
            learnt = level_codes(name, numbers.to_numpy(np.intp), len(texts), outcome, intake)
        lookup = lookup_for(texts, learnt, columns[name].spellings)
        by_reading[lookup.typed][name], known[name] = lookup, learnt.known
    branches = []
    for at, (typed, lookups) in enumerate(by_reading.items()):
        steps = lookup_steps(lookups, typed)
        if intake.form == "frame":
            steps += spelling_steps([level_values(it, levels[it], intake)[0] for it in lookups])
        elif intake.form == "dummies":
            dummies = [np.arange(float(known[name])) for name in lookups]
            encoder = OneHotEncoder(
                categories=dummies, handle_unknown="ignore", sparse_output=False
            )
            steps.append(("encode", encoder))
        branches.append(
            (f"categorical_{at + 1}" if at else "categorical", Pipeline(steps), list(lookups))
        )
    return branches


def _behind(_: str, branch: Pipeline, names: list[str]) -> list[str]:
    """The raw column behind each output of a fitted branch."""
    if encoder := branch.named_steps.get("encode"):
        return np.repeat(names, [len(one) for one in encoder.categories_]).tolist()
    flagged = branch["impute"].indicator_.features_ if "impute" in branch.named_steps else ()
    return [*names, *(names[at] for at in flagged)]


def _framing(columns: Sequence[tuple[int, str, str]]) -> ColumnTransformer:
    """Makes a DataFrame, from each column's place, name and dtype."""
    runs: list[tuple[str, Any, list[int]]] = []
    for dtype, run in groupby(columns, key=lambda column: column[2]):
        places, names, _ = map(list, zip(*run, strict=True))
        make = FunctionTransformer(pd.DataFrame, kw_args={"columns": names, "dtype": dtype})
        runs.append((f"chosen_{len(runs) + 1}", make, places))
    framing = ColumnTransformer(runs, verbose_feature_names_out=False)
    return framing.set_output(transform="pandas")
