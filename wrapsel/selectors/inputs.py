"""Checks of what is passed to `fit` and `transform`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from wrapsel.errors import DataError
from wrapsel.records.objective import FloatArray
from wrapsel.selectors.frames import as_pandas, is_polars, text_columns


class TableSelector(SelectorMixin):
    """A selector that leaves a frame's names and dtypes alone."""

    __metadata_request__fit = {"groups": True, "sample_weight": True}

    support_: Any

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns. A frame that holds more than numbers stays a frame."""
        check_is_fitted(self, "support_")
        if is_polars(X) and not all(dtype.is_numeric() for dtype in X.dtypes):
            validate_data(self, X, skip_check_array=True, reset=False)
            return X[:, np.flatnonzero(self.support_).tolist()]
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        chosen = self._chosen_frame(X)
        return chosen if text_columns(X) else super().transform(X)

    def _get_support_mask(self) -> Any:
        check_is_fitted(self, "support_")
        return self.support_

    def _read_table(self, X: Any) -> Any:
        X = as_pandas(X)
        self._labels = X.columns if isinstance(X, pd.DataFrame) else None
        validate_data(self, X, skip_check_array=True)
        if self._labels is not None and X.size:
            return X
        X = check_array(X, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)
        self.n_features_in_ = X.shape[1]
        return X

    def _chosen_frame(self, X: pd.DataFrame) -> pd.DataFrame:
        validate_data(self, X, skip_check_array=True, reset=False)
        # scikit-learn compares only names that are text.
        labels = self._labels
        if labels is not None and not labels.equals(X.columns) and set(labels) == set(X.columns):
            raise DataError("X has its columns in another order than at fit. Restore that order.")
        return X.iloc[:, self.support_]


class RawTableSelector(TableSelector):
    """One that takes text and missing values as they are."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags


def needs_finite_numbers(estimator: Any) -> bool:
    """Tags are believed only of scikit-learn's plain estimators: a pipeline's omit its imputer."""
    if isinstance(estimator, Pipeline) or not type(estimator).__module__.startswith("sklearn."):
        return False
    if any(hasattr(estimator, name) for name in ("estimator", "estimators", "regressor")):
        return False
    return not get_tags(estimator).input_tags.allow_nan


def check_values(estimator: Any, X: Any) -> None:
    """Refuse columns that the estimator cannot take, or the search would quietly avoid them."""
    if sparse.issparse(X) and not get_tags(estimator).input_tags.sparse:
        raise DataError("X is sparse, and the estimator needs dense data. Pass X.toarray().")
    if not needs_finite_numbers(estimator):
        return
    try:
        check_array(X, accept_sparse=True, input_name="X")
    except ValueError as error:
        names = text_columns(X) or list(X.columns[X.isna().any()]) if hasattr(X, "iloc") else []
        raise DataError(
            f"{type(estimator).__name__} cannot take {f'column {names[0]!r}' if names else 'X'}: "
            f"{str(error).splitlines()[0].rstrip('.')}. Put an imputer or an encoder before it "
            "in a Pipeline, or exclude the column."
        ) from None


def read_target(estimator: Any, X: Any, y: Any) -> Any:
    if y is None:
        if get_tags(estimator).target_tags.required:
            raise DataError("The estimator requires y to be passed, but the target y is None.")
        return None
    y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, y)
    if y.ndim == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=not get_tags(estimator).target_tags.multi_output)
    if is_classifier(estimator):
        if y.dtype.kind not in "iub":
            check_classification_targets(y)
    elif y.dtype == object and get_tags(estimator).estimator_type == "regressor":
        y = y.astype(float)
    return y


def read_weights(X: Any, weights: Any) -> FloatArray | None:
    if weights is None:
        return None
    weights = np.full(X.shape[0], weights) if np.isscalar(weights) else weights
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != X.shape[:1]:
        raise DataError(f"sample_weight has the shape {weights.shape}. Give one weight a row.")
    if (weights < 0).any() or not weights.any():
        raise DataError("sample_weight must hold no negative weight, and not only zeros.")
    return np.ascontiguousarray(weights)


def read_groups(X: Any, groups: Any) -> Any:
    if groups is None:
        return None
    check_consistent_length(X, groups)
    if pd.isna(groups := column_or_1d(groups)).any():
        raise DataError("Some rows have no group. Give each of them a group of its own.")
    return groups
