"""The imputers and scalers in front of a model, reduced to three numbers for each column."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from wrapsel.records.objective import FloatArray
from wrapsel.scoring.fast.support import require, require_parameters

BoolArray = NDArray[np.bool_]

_FREE_PARAMETERS = {
    SimpleImputer: "copy fill_value keep_empty_features missing_values",
    StandardScaler: "copy with_mean with_std",
    MinMaxScaler: "copy feature_range",
    MaxAbsScaler: "copy",
    RobustScaler: "copy quantile_range unit_variance with_centering with_scaling",
}
_STRATEGIES = ("mean", "median", "most_frequent", "constant")


class ColumnMap(NamedTuple):
    """The model sees (x - shift) * scale, where x is `fill` if the value is missing."""

    fill: FloatArray
    shift: FloatArray
    scale: FloatArray

    @classmethod
    def identity(cls, n_columns: int) -> "ColumnMap":
        return cls(np.zeros(n_columns), np.zeros(n_columns), np.ones(n_columns))


def split_pipeline(estimator: Any) -> tuple[list[Any], Any]:
    """The steps in front of the model, and the model."""
    if type(estimator) is not Pipeline:
        return [], estimator
    require_parameters(estimator, "steps memory verbose", transform_input=(None,))
    *leading, model = (step for _, step in estimator.steps)
    steps = [step for step in leading if step not in (None, "passthrough")]
    inner_steps, model = split_pipeline(model)
    return steps + inner_steps, model


def require_columnwise(steps: Sequence[Any]) -> None:
    for step in steps:
        kind = type(step)
        require(kind in _FREE_PARAMETERS, f"no fast scorer covers the step {kind.__name__}")
        free = _FREE_PARAMETERS[kind]
        require_parameters(step, free, clip=(False,), add_indicator=(False,), strategy=_STRATEGIES)
        if kind is SimpleImputer:
            marker = step.missing_values
            require(isinstance(marker, float) and np.isnan(marker), "the imputer's mark is not NaN")
            require(not isinstance(step.fill_value, str), "the imputer fills with text")


def imputes(steps: Sequence[Any]) -> bool:
    return any(type(step) is SimpleImputer for step in steps)


def fit_step(step: Any, values: FloatArray, weights: FloatArray | None) -> Any:
    """A fitted clone, without the checks that were made once for the whole table."""
    weighted = weights is not None and type(step) is StandardScaler
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return clone(step).fit(values, **({"sample_weight": weights} if weighted else {}))


def fit_columns(
    steps: Sequence[Any], values: FloatArray, weights: FloatArray | None, gaps: BoolArray
) -> ColumnMap:
    """Fit the steps to rows x columns of training values, which are overwritten.

    `gaps` marks the columns that miss a value in any row of the table.
    """
    fill, shift, scale = ColumnMap.identity(values.shape[1])
    for number, step in enumerate(steps, start=1):
        if type(step) is not SimpleImputer:
            step_shift, step_scale = _affine(fit_step(step, values, weights))
            shift, scale = shift + step_shift / scale, scale * step_scale
            if number < len(steps):
                values -= step_shift
                values *= step_scale
        elif gaps.any():
            holed = values[:, gaps]
            learnt = np.asarray(fit_step(step, holed, None).statistics_, dtype=float)
            values[:, gaps] = np.where(np.isnan(holed), learnt, holed)
            fill[gaps] = learnt / scale[gaps] + shift[gaps]
            gaps = np.zeros_like(gaps)
    require(np.isfinite([fill, shift, scale]).all(), "a column is empty in a training fold")
    return ColumnMap(fill, shift, scale)


def _affine(scaler: Any) -> tuple[Any, Any]:
    """A fitted scaler's shift and scale."""
    if type(scaler) is MinMaxScaler:
        return -scaler.min_ / scaler.scale_, scaler.scale_
    centre = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    return 0.0 if centre is None else centre, 1.0 if scaler.scale_ is None else 1 / scaler.scale_
