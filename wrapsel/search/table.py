"""A problem's table as numbers, for the searches that read it besides scoring subsets of it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from wrapsel.filters.catalogue import run_filter
from wrapsel.filters.columns import Columns
from wrapsel.filters.merge import merge_rankings
from wrapsel.models.monotone import constraints_of, holders
from wrapsel.records.objective import FloatArray, Fold
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.problem import Problem

if TYPE_CHECKING:
    from wrapsel.scoring.trees.bins import Binned

MOST_ROWS = 15_000
"""More rows seldom change a choice. A rare class keeps its share of the second figure."""
_CLASS_ROWS = 2_000
_FOLDS = 3
_FILTERS = ("anova", "mutual-info", "pairwise")
_SCREENED_CELLS = 2_000_000


def is_readable(problem: Problem) -> bool:
    """Whether it is a dense table with one target, of classes or amounts."""
    has_task = is_classifier(problem.estimator) or is_regressor(problem.estimator)
    is_dense = isinstance(problem.X, pd.DataFrame) or (
        not sparse.issparse(problem.X) and problem.X.dtype.kind in "fiub"
    )
    return bool(has_task and is_dense and np.ndim(problem.y) == 1)


class ProblemTable:
    """A sample of the rows that have weight."""

    def __init__(self, problem: Problem, seed: int) -> None:
        self.problem, self.seed, self._fitter = problem, seed, Fitter(problem)
        rows = (
            np.arange(len(problem.y))
            if problem.weights is None
            else np.flatnonzero(problem.weights)
        )
        labels, y = np.empty(0), np.asarray(problem.y)
        if is_classifier(problem.estimator):
            labels, y = np.unique(y, return_inverse=True)
        self.n_classes = len(labels)
        per_class = _CLASS_ROWS // max(1, self.n_classes)
        self.rows = rows[self._fitter.rule.take(rows).sample(MOST_ROWS, seed, per_class)]
        self.y, self.rule = y[self.rows], self._fitter.rule.take(self.rows)
        self.weights = None if problem.weights is None else problem.weights[self.rows]

    def columns(self) -> Iterator[tuple[FloatArray, bool]]:
        """Each column's values, and whether they are level numbers."""
        X, declared = self.problem.X, set(self.problem.categorical)
        for at in range(X.shape[1]):
            if not isinstance(X, pd.DataFrame):
                yield X[self.rows, at].astype(float), at in declared
            elif pd.api.types.is_numeric_dtype(column := X.iloc[:, at].iloc[self.rows]):
                yield column.to_numpy(dtype=float, na_value=np.nan), at in declared
            else:
                codes = pd.factorize(column, sort=column.dtype.kind in "mM")[0]
                yield np.where(codes < 0, np.nan, codes), column.dtype.kind not in "mM"

    def _signs(self) -> dict[int, int]:
        """The estimator's monotone constraints, by column."""
        estimator, sources = self.problem.estimator, self.problem.sources
        if holders(estimator) != [estimator]:
            return {}
        signs = constraints_of(estimator, self._fitter.origin)
        sources = np.arange(self.problem.X.shape[1]) if sources is None else sources
        return {at: signs[source] for at, source in enumerate(sources.tolist()) if source in signs}

    def folds(self) -> list[Fold]:
        """Some of the problem's own, or new ones by its rule where it has none to test on."""
        own = [
            Fold(*(np.flatnonzero(np.isin(self.rows, side)) for side in fold))
            for fold in self.problem.folds
        ]
        own = [fold for fold in own if all(map(len, fold))][-_FOLDS:]
        return own or self.rule.folds(_FOLDS, self.seed)

    def binned(self) -> "Binned":
        from wrapsel.scoring.trees.bins import Binned  # loads Numba

        return Binned.of(
            self.columns(), self.y, self.n_classes, self.weights, self.rule, self._signs()
        )

    def for_filters(self) -> Columns:
        width = self.problem.X.shape[1]
        drawn = self.rule.sample(max(1000, _SCREENED_CELLS // width), self.seed)
        values, categorical = np.empty((len(drawn), width)), np.zeros(width, dtype=bool)
        for at, (column, is_categorical) in enumerate(self.columns()):
            values[:, at], categorical[at] = column[drawn], is_categorical
        weights = None if self.weights is None else self.weights[drawn]
        y = self.y[drawn] if self.n_classes else self.y[drawn].astype(float)
        return Columns(
            values,
            categorical,
            y,
            "classification" if self.n_classes else "regression",
            weights,
            self.seed,
        )

    def order(self) -> list[int]:
        """The features as quick filters rank them, best first."""
        table, width = self.for_filters(), self.problem.X.shape[1]
        ranked = merge_rankings([run_filter(name, table) for name in _FILTERS])
        owners = np.empty(width, dtype=np.intp)
        for feature, block in enumerate(self.problem.blocks):
            owners[block] = feature
        return list(dict.fromkeys([*owners[ranked].tolist(), *range(len(self.problem.blocks))]))
