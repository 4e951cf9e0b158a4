"""One fit and one score of an estimator on some rows and columns."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from sklearn.preprocessing import FunctionTransformer

from wrapsel.data.split import SplitRule
from wrapsel.models.following import Follower
from wrapsel.models.origin import Origin
from wrapsel.models.parts import final_step, library_of, parts
from wrapsel.models.references import NothingToRead, take_columns
from wrapsel.records.objective import FloatArray, IntArray, Subset
from wrapsel.scoring.learner import learn, routing_for, rows_of_params, take_rows, weight_keys
from wrapsel.scoring.problem import Problem


def reads_frames(estimator: Any, X: Any) -> bool:
    """Whether X is a frame whose names or dtypes could matter. If not, an array fits sooner."""
    if not isinstance(X, pd.DataFrame):
        return False
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(X.dtypes)):
        return True
    return any(map(_reads_names, parts(estimator)))


def _reads_names(part: Any) -> bool:
    return (
        library_of(part) != "sklearn"
        or isinstance(part, ColumnTransformer | FunctionTransformer)
        or isinstance(getattr(part, "monotonic_cst", None), dict)
        or np.ndim(getattr(part, "categorical_features", None)) > 0  # type: ignore[arg-type]
    )


def _is_constant(table: Any) -> bool:
    return not sparse.issparse(table) and bool(
        (pd.DataFrame(table).nunique(dropna=False) < 2).all()
    )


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

    @cached_property
    def origin(self) -> Origin:
        return self.problem.origin or Origin.of(self.problem.X, self.problem.y)

    @cached_property
    def follower(self) -> Follower:
        return Follower(self.problem.estimator, self.problem.fit_params, self.origin)

    @cached_property
    def rule(self) -> SplitRule:
        """The problem's own, or the one that its folds and groups show."""
        if self.problem.rule:
            return self.problem.rule
        folds, groups, rows = self.problem.folds, self.problem.groups, np.arange(self.X.shape[0])
        units = (rows if groups is None else pd.factorize(groups)[0]).astype(np.uint64)
        is_timed = folds and all(fold.train.max() < fold.test.min() for fold in folds)
        classes = self.classes if self.classes.any() else None
        return SplitRule(units, classes, rows.astype(float) if is_timed else None)

    def name_of(self, feature: int) -> str:
        return self.origin.label(self._sources((feature,))[0])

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

    def fit(self, subset: Subset, table: Any, rows: IntArray | None = None) -> Any:
        """A fitted copy. A model that takes no weights is spared the rows of weight zero."""
        problem = self.problem
        rows = np.arange(table.shape[0]) if rows is None else rows
        if problem.weights is not None and not weight_keys(final_step(problem.estimator)):
            rows = rows[problem.weights[rows] > 0]
        X, y, weights = (take_rows(part, rows) for part in (table, problem.y, problem.weights))
        try:
            if not subset:
                raise NothingToRead
            model, params = self.follower.on(self._sources(subset), X, y)
            params = rows_of_params(params, table.shape[0], rows)
            return learn(
                model, problem.hand_over(X), y, weights, params, lambda: self.rule.take(rows)
            )
        except Exception as error:
            # Some models refuse columns that do not vary, which are as good as none.
            if not (isinstance(error, NothingToRead) or _is_constant(X)):
                raise
        dummy = DummyClassifier() if is_classifier(problem.estimator) else DummyRegressor()
        return dummy.fit(X, y, weights)

    def score(self, model: Any, held_out: Any, rows: IntArray) -> float:
        """The score on `held_out`, which holds these rows of the table."""
        weights: FloatArray | None = self.problem.weights
        params = {} if weights is None else {"sample_weight": weights[rows]}
        with routing_for({}):
            score = float(
                self._scorer(
                    model,
                    self.problem.hand_over(held_out),
                    take_rows(self.problem.y, rows),
                    **params,
                )
            )
        return score if np.isfinite(score) else np.nan

    def _sources(self, subset: Subset) -> IntArray:
        columns, sources = self.layout(subset)[0], self.problem.sources
        return columns if sources is None else sources[columns]
