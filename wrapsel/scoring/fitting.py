"""One fit and one score of an estimator on some rows and columns."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import has_fit_parameter

from wrapsel.records.objective import FloatArray, IntArray, Subset
from wrapsel.scoring.problem import Problem


def take_rows(table: Any, rows: IntArray) -> Any:
    if table is None:
        return None
    if isinstance(table, list | tuple):
        return [table[at] for at in rows]
    return table.iloc[rows] if hasattr(table, "iloc") else table[rows]


def take_columns(table: Any, columns: IntArray) -> Any:
    return table.iloc[:, columns] if isinstance(table, pd.DataFrame) else table[:, columns]


def final_step(estimator: Any) -> Any:
    return final_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def weight_keys(estimator: Any) -> list[str]:
    """The fit parameters through which row weights reach every step that takes them."""
    if isinstance(estimator, Pipeline):
        return [f"{name}__{key}" for name, step in estimator.steps for key in weight_keys(step)]
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_keys(estimator.regressor) if estimator.regressor else ["sample_weight"]
    if hasattr(estimator, "fit") and has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    is_parameter_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return weight_keys(estimator.estimator) if is_parameter_search else []


def reads_frames(estimator: Any, X: Any) -> bool:
    """Whether X is a frame whose names or dtypes could matter. If not, an array fits sooner."""
    if not isinstance(X, pd.DataFrame):
        return False
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(X.dtypes)):
        return True
    parts = [estimator, *estimator.get_params().values()]
    return any(_reads_names(part) for part in parts if hasattr(part, "fit"))


def _reads_names(part: Any) -> bool:
    return (
        not type(part).__module__.startswith("sklearn.")
        or isinstance(part, ColumnTransformer | FunctionTransformer)
        or isinstance(getattr(part, "monotonic_cst", None), dict)
        or np.ndim(getattr(part, "categorical_features", None)) > 0  # type: ignore[arg-type]
    )


def routing_for(params: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Weights need no routing requests, so routing stays on only for the user's own metadata."""
    return config_context(
        enable_metadata_routing=bool(params) and get_config()["enable_metadata_routing"]
    )


def _for_rows(value: Any, n_rows: int, rows: IntArray) -> Any:
    """A fit parameter that has an entry for each row is cut as the table is."""
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    return take_rows(value, rows) if shape[:1] == (n_rows,) else value


class Fitter:
    """Fits and scores clones of a problem's estimator. It is all that a worker needs."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.X = problem.X
        custom = callable(problem.scoring) or callable(problem.importance_getter)
        is_frame = isinstance(self.X, pd.DataFrame)
        if is_frame and not custom and not reads_frames(problem.estimator, self.X):
            self.X = self.X.to_numpy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Fitter, (self.problem,)  # one copy of the table travels, not two

    @cached_property
    def _scorer(self) -> Any:
        return check_scoring(self.problem.estimator, self.problem.scoring)

    @cached_property
    def classes(self) -> IntArray:
        """A class number for each row; all zero where the target has no classes."""
        y = self.problem.y
        if is_classifier(self.problem.estimator) and np.ndim(y) == 1:
            return pd.factorize(np.asarray(y))[0]
        return np.zeros(self.X.shape[0], dtype=np.intp)

    def layout(self, subset: Subset) -> tuple[IntArray, IntArray]:
        """A subset's columns in X's order, and for each the position of its feature."""
        blocks = [self.problem.blocks[feature] for feature in subset]
        columns = np.concatenate([np.empty(0, dtype=np.intp), *blocks])
        owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        order = np.argsort(columns)
        return columns[order], owners[order]

    def table(self, subset: Subset) -> Any:
        if not subset:
            return np.zeros((self.X.shape[0], 1))
        return take_columns(self.X, self.layout(subset)[0])

    def sample(self, rows: IntArray, share: float) -> IntArray:
        """The same share of each class. A smaller share's rows lie within a larger one's."""
        if share >= 1:
            return rows
        shuffled = np.random.default_rng(0).permutation(len(rows))
        classes = self.classes[rows[shuffled]]
        members = (shuffled[classes == label] for label in np.unique(classes))
        kept = [each[: max(2, int(np.ceil(share * len(each))))] for each in members]
        return rows[np.sort(np.concatenate(kept))]

    def fit(self, table: Any, rows: IntArray | None = None, featureless: bool = False) -> Any:
        """A fitted clone. A model that takes no weights is spared the rows of weight zero."""
        problem = self.problem
        model = self._dummy() if featureless else clone(problem.estimator)
        rows = np.arange(table.shape[0]) if rows is None else rows
        own = {} if featureless else problem.fit_params
        if problem.weights is not None and not weight_keys(final_step(model)):
            rows = rows[problem.weights[rows] > 0]
        params = {name: _for_rows(value, table.shape[0], rows) for name, value in own.items()}
        with routing_for(own):
            if problem.weights is not None:
                routed = get_config()["enable_metadata_routing"]
                keys = ["sample_weight"] if routed else weight_keys(model)
                params |= dict.fromkeys(keys, problem.weights[rows])
            model.fit(take_rows(table, rows), take_rows(problem.y, rows), **params)
        return model

    def score(self, model: Any, held_out: Any, rows: IntArray) -> float:
        """The score on `held_out`, which holds these rows of the table."""
        weights: FloatArray | None = self.problem.weights
        params = {} if weights is None else {"sample_weight": weights[rows]}
        with routing_for({}):
            score = float(self._scorer(model, held_out, take_rows(self.problem.y, rows), **params))
        return score if np.isfinite(score) else np.nan

    def _dummy(self) -> Any:
        return DummyClassifier() if is_classifier(self.problem.estimator) else DummyRegressor()
