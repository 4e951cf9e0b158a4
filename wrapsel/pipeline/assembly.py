"""Fits the scaler, selector, model pipeline that is published."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from wrapsel.models.encoding import level_codes, numeric_steps, outcome_matrix
from wrapsel.models.levels import PANDAS_MISSING, training_levels, with_missing_level
from wrapsel.pipeline.lookup import Lookup, lookup_for, lookup_steps, replacement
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
    branches = _numeric_branches(frame.columns.drop(categorical.columns), columns)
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


def _numeric_branches(names: pd.Index, columns: Mapping[str, Column]) -> list[Branch]:
    by_spellings = defaultdict(list)
    for name in names:
        by_spellings[tuple(sorted(set(columns[name].missing_spellings) - PANDAS_MISSING))].append(
            name
        )
    return [
        (_branch_name("numeric", at), Pipeline(_blanking(spellings) + numeric_steps()), members)
        for at, (spellings, members) in enumerate(by_spellings.items())
    ]


def _blanking(spellings: tuple[str, ...]) -> list[tuple[str, Any]]:
    """Steps that blank texts such as `?`, which a plain reader leaves among the numbers."""
    # An imputer that matches text can neither pass NaN nor fill with it, so `nan` stands in.
    return replacement([np.nan, *spellings], "nan") if spellings else []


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
        by_reading[lookup.by_text][name], known[name] = lookup, learnt.known
    branches = []
    for at, (by_text, lookups) in enumerate(by_reading.items()):
        dummies = [np.arange(1.0, known[name] + 1) for name in lookups]
        last = (
            OneHotEncoder(categories=dummies, handle_unknown="ignore", sparse_output=False)
            if one_hot
            else StandardScaler()
        )
        steps = [*lookup_steps(lookups, by_text), ("encode", last)]
        branches.append((_branch_name("categorical", at), Pipeline(steps), list(lookups)))
    return branches


def _branch_name(kind: str, position: int) -> str:
    return f"{kind}_{position + 1}" if position else kind
