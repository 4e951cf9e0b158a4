"""What all fast scorers share: whatever they cannot answer exactly goes to the refit scorer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_classifier

from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves, Subset
from wrapsel.scoring.fast.metrics import Truth
from wrapsel.scoring.fast.support import require
from wrapsel.scoring.fast.table import Table
from wrapsel.scoring.problem import Problem
from wrapsel.scoring.refit import RefitScorer

Item = TypeVar("Item")
Result = TypeVar("Result")


class FastScorer(ABC):
    """Subclasses raise `Unsupported` when built, or answer NaN later, to defer to refitting."""

    name: str
    remembers_fits = False

    def __init__(self, problem: Problem, model: Any) -> None:
        self.problem = problem
        self.reason = f"{type(model).__name__}, its parameters and the metric have a fast scorer"
        self.refits = 0
        """How many scores and importances went to the refit scorer."""
        self.classes, self.y = _target(problem.y, is_classifier(model))
        self.workers = effective_n_jobs(problem.n_jobs)

    def _load(self, steps: Sequence[Any], drop_weightless: bool = False) -> None:
        """Read the table. This comes last, since all other reasons to decline cost less."""
        table = self.table = Table(self.problem, steps, drop_weightless)
        require(len(self.y) == table.n_rows, "X and y differ in length")
        self.truths = [
            Truth(self.y[test], table.weights[test], len(self.classes))
            for _, test in map(table.folds.__getitem__, range(self.n_folds))
        ]
        self._trainable = {fold for fold in table.folds if self._can_train(fold)}
        self._scorable = {at for at, truth in enumerate(self.truths) if truth.total > 0}
        self._scorable &= self._trainable

    def _can_train(self, fold: int | None) -> bool:
        rows, n_classes = self.table.folds[fold].train, len(self.classes)
        return not n_classes or all(np.bincount(self.y[rows], self.table.weights[rows], n_classes))

    @property
    def fold_workers(self) -> int:
        """How many threads may each follow a fold of their own at once."""
        return 1

    @property
    def n_folds(self) -> int:
        return len(self.problem.folds)

    @property
    def first_error(self) -> BaseException | None:
        return self._refit.first_error if self.refits else None

    @cached_property
    def _refit(self) -> RefitScorer:
        return RefitScorer(replace(self.problem, X=self.table.X))

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        """See `Objective`. All training rows are used, whatever `row_share` permits."""
        folds = range(self.n_folds) if folds is None else folds
        scores = np.full((len(batch), len(folds)), np.nan)
        fast = [at for at, fold in enumerate(folds) if fold in self._scorable]
        filled, with_features = _with_features(batch)
        if fast and len(with_features):
            found = np.full((len(folds), len(with_features)), np.nan)
            with np.errstate(all="ignore"):
                found[fast] = self._score(with_features, tuple(folds[at] for at in fast))
            scores[filled] = found.T
        if not np.isfinite(scores).all():
            self._refit_gaps(scores, batch, folds)
        return scores

    def importance(self, subset: Subset, fold: int | None) -> FloatArray:
        getter, squares = self.problem.importance_getter, None
        if subset and getter == "auto" and fold in self._trainable:
            columns = self.table.layout.columns(subset)
            with np.errstate(all="ignore"):
                squares = self._squared_coefficients(columns, fold)
        if squares is not None and np.isfinite(squares).all():
            if self.problem.variances is not None:
                squares = squares * self.problem.variances[columns]
            return self.table.layout.totals(subset, squares)
        self.refits += 1
        return self._refit.importance(subset, fold)

    @abstractmethod
    def _score(self, batch: Batch, folds: tuple[int, ...]) -> FloatArray:
        """Folds x subsets, for subsets that have features."""

    def _squared_coefficients(self, columns: IntArray, fold: int | None) -> FloatArray | None:
        return None

    def _refit_gaps(self, scores: FloatArray, batch: Batch, folds: Sequence[int]) -> None:
        patterns, pattern_of = np.unique(~np.isfinite(scores), axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            if pattern.any():
                rows, gaps = np.flatnonzero(pattern_of == number), np.flatnonzero(pattern)
                self.refits += len(rows) * len(gaps)
                subsets = [batch[row] for row in rows.tolist()]
                scores[np.ix_(rows, gaps)] = self._refit.score(
                    subsets, [folds[at] for at in gaps.tolist()]
                )


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> list[Result]:
    if min(workers, len(items)) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:  # NumPy's error state does not cross threads
        return list(pool.map(lambda item: np.errstate(all="ignore")(function)(item), items))


def _target(y: Any, has_classes: bool) -> tuple[Any, Any]:
    """The classes, if any, and the target as class numbers or floats."""
    y = np.asarray(y)
    require(y.ndim == 1, "the target is not a single column")
    if not has_classes:
        require(y.dtype.kind in "fiub" and np.isfinite(y).all(), "the target is not all numbers")
        return np.empty(0), y.astype(float)
    if y.dtype.kind == "f":
        require(np.isfinite(y).all() and (y == y.round()).all(), "the target is not all labels")
    elif y.dtype.kind not in "iubU":
        require(set(map(type, y)) == {str}, "the target is not all labels")
    classes, numbers = np.unique(y, return_inverse=True)
    require(len(classes) > 1, "the target has one class")
    return classes, numbers


def _with_features(batch: Batch) -> tuple[Any, Batch]:
    """Where the subsets that are not empty stand in the batch, and those subsets."""
    if isinstance(batch, Moves):
        return slice(None), batch if batch.adding or len(batch.parent) > 1 else []
    if all(map(len, batch)):
        return slice(None), batch
    positions = [at for at, subset in enumerate(batch) if len(subset)]
    return positions, [batch[at] for at in positions]
