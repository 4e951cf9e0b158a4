"""Fits the scaler, selector, model pipeline that is published."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from wrapsel.data.wild import Ranges, column_limits
from wrapsel.features.encoding import level_codes, numeric_steps, outcome_matrix
from wrapsel.features.levels import PANDAS_MISSING, training_levels, with_missing_level
from wrapsel.features.lookup import Lookup, blanking_steps, lookup_for, lookup_steps
from wrapsel.records.objective import FloatArray
from wrapsel.records.schema import Column

Branch = tuple[str, Pipeline, list[str]]


def fit_pipeline(
    frame: pd.DataFrame,
    target: pd.Series,
    estimator: Any,
    one_hot: bool,
    columns: Mapping[str, Column],
    weights: FloatArray | None = None,
) -> Pipeline:
    """Fit on exactly the columns of `frame`, so that serving needs no others."""
    labelled = isinstance(target.dtype, pd.CategoricalDtype)
    y = np.asarray(target.cat.categories.tolist())[target.cat.codes] if labelled else target
    outcome = outcome_matrix((target.cat.codes if labelled else target).to_numpy(), labelled)
    categorical = frame.select_dtypes("category")
    amounts = None if labelled else target.to_numpy()
    branches = _numeric_branches(frame.drop(columns=categorical.columns), amounts, columns)
    branches += _categorical_branches(categorical, outcome, one_hot, columns)
    pipeline = Pipeline(
        [
            ("scaler", ColumnTransformer(branches, sparse_threshold=0)),
            ("selector", ColumnTransformer([("chosen", "passthrough", slice(0, None))])),
            ("model", estimator),
        ]
    )
    options = {} if weights is None else {"model__sample_weight": weights}
    return pipeline.fit(pipeline_input(frame), np.asarray(y), **options)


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
        for name, low, high in zip(names, clip.data_min_, clip.data_max_, strict=True)
    }


def _numeric_branches(
    frame: pd.DataFrame, amounts: FloatArray | None, columns: Mapping[str, Column]
) -> list[Branch]:
    limits = pd.DataFrame(np.array(column_limits(frame.to_numpy(), amounts)), columns=frame.columns)
    by_spellings = defaultdict(list)
    for name in frame:
        by_spellings[tuple(sorted(set(columns[name].missing_spellings) - PANDAS_MISSING))].append(
            name
        )
    branches = []
    for at, (spellings, members) in enumerate(by_spellings.items()):
        # Blanking hands on an array, and a step must be fitted on the kind of input that it gets.
        clip = MinMaxScaler(clip=True).fit(limits[members].values if spellings else limits[members])
        steps = [*blanking_steps(spellings), ("clip", FrozenEstimator(clip)), *numeric_steps()]
        branches.append((f"numeric_{at + 1}" if at else "numeric", Pipeline(steps), members))
    return branches


def _categorical_branches(
    frame: pd.DataFrame, outcome: FloatArray, one_hot: bool, columns: Mapping[str, Column]
) -> list[Branch]:
    by_reading: dict[bool, dict[str, Lookup]] = defaultdict(dict)
    known = {}
    for name in frame:
        column = training_levels(frame[name]).cat
        learnt = level_codes(
            column.codes.to_numpy(np.intp), len(column.categories), outcome, one_hot
        )
        lookup = lookup_for(list(column.categories), learnt, columns[name].spellings)
        by_reading[lookup.typed][name], known[name] = lookup, learnt.known
    branches = []
    for at, (typed, lookups) in enumerate(by_reading.items()):
        steps = lookup_steps(lookups, typed)
        if one_hot:
            dummies = [np.arange(float(known[name])) for name in lookups]
            encoder = OneHotEncoder(
                categories=dummies, handle_unknown="ignore", sparse_output=False
            )
            steps.append(("encode", encoder))
        branches.append(
            (f"categorical_{at + 1}" if at else "categorical", Pipeline(steps), list(lookups))
        )
    return branches
