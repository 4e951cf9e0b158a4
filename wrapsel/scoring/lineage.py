"""Which source feature each column that reaches a pipeline's model comes from."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from wrapsel.records.objective import IntArray
from wrapsel.scoring.learner import take_rows

NO_SOURCE = -1
_MOST_PROBE_ROWS = 2000


def splice(table: Any, donor: Any, columns: NDArray[np.bool_]) -> Any:
    """The table with the masked columns taken from the donor, row for row."""
    if isinstance(table, pd.DataFrame):
        spliced = table.copy(deep=False)
        for column in np.flatnonzero(columns):
            spliced.isetitem(column, donor.iloc[:, column].array)
        return spliced
    if sparse.issparse(table):
        return (table.multiply(~columns) + donor.multiply(columns)).tocsr()
    return np.where(columns, donor, table)


def trace(
    model: Any, table: Any, owners: IntArray, hand_over: Callable[[Any], Any]
) -> IntArray | None:
    """The feature behind each of the final model's inputs; None if a step blends features.

    Names cannot tell, since any function may reorder columns. So features are swapped between
    rows, half of them at a time, and the halves that move an input spell its feature in binary.
    """
    steps = _transformers(model)
    if all(map(keeps_columns, steps)):
        return owners
    steps = [FunctionTransformer(hand_over), *steps]
    try:
        base, donor = _telling_rows(steps, table)
    except (TypeError, ValueError):  # the model is given more than numbers
        return None
    before = _transform(steps, base)

    def moved(columns: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return _differs(before, _transform(steps, splice(base, donor, columns)))

    sources = np.zeros(before.shape[1], dtype=np.intp)
    for bit in range(max(1, int(owners.max()).bit_length())):
        half = (owners >> bit) & 1 == 1
        by_half, by_rest = moved(half), moved(~half)
        if (by_half & by_rest).any():
            return None
        sources[by_half] |= 1 << bit
        sources[~(by_half | by_rest)] = NO_SOURCE
    return sources


def _transformers(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return []
    # Samplers have no transform: they act on rows, and only while fitting.
    leading = [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
    return leading + _transformers(model[-1])


def keeps_columns(step: Any) -> bool:
    """Whether a fitted step is known to return each column in its place."""
    if type(step) is SimpleImputer:
        drops_some = not step.keep_empty_features and pd.isna(step.statistics_).any()
        return not (drops_some or step.add_indicator)
    return isinstance(step, OneToOneFeatureMixin)


def _transform(steps: list[Any], table: Any) -> Any:
    for step in steps:
        table = step.transform(table)
    if sparse.issparse(table):
        return sparse.csr_array(table)
    return np.nan_to_num(np.asarray(table, dtype=float), nan=-1e300)  # so that NaN equals NaN


def _telling_rows(steps: list[Any], table: Any) -> tuple[Any, Any]:
    """Pairs of rows between which each output differs, even that of a rare category."""
    outputs = _transform(steps, table)
    extremes = np.column_stack([outputs.argmax(axis=0), outputs.argmin(axis=0)])
    pairs = np.random.default_rng(0).permutation(np.unique(extremes, axis=0))[:_MOST_PROBE_ROWS]
    return take_rows(table, pairs[:, 0]), take_rows(table, pairs[:, 1])


def _differs(before: Any, after: Any) -> NDArray[np.bool_]:
    return np.asarray((before != after).sum(axis=0)).ravel() > 0
