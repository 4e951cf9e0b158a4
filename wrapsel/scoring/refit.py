"""Clone, fit, score: the scorer for any estimator, and the definition of a correct score."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from wrapsel.records.objective import Batch, FloatArray, Fold, Subset
from wrapsel.scoring.failures import Failures
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.importance import permutation_importance, stated_importance
from wrapsel.scoring.learner import take_rows
from wrapsel.scoring.problem import Problem

_CHUNKS_PER_WORKER = 4


class RefitScorer:
    """Fits a clone of the estimator for each subset and fold."""

    name = "refit"
    remembers_fits = False

    def __init__(self, problem: Problem, reason: str = "") -> None:
        self.problem = problem
        self.reason = reason
        self.first_error: BaseException | None = None
        self._fitter = Fitter(problem)
        self._failures: dict[int | None, Failures] = {}
        self._permutes = False
        self._last_fit: tuple[tuple[Subset, int | None], Any] | None = None

    @property
    def n_folds(self) -> int:
        return len(self.problem.folds)

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        numbers = range(self.n_folds) if folds is None else folds
        splits = [Fold(*self.problem.folds[number]) for number in numbers]
        splits = [Fold(self._fitter.sample(train, row_share), test) for train, test in splits]
        jobs = [(tuple(subset), split) for subset in batch for split in splits]
        model = None
        if len(jobs) == 1 and row_share >= 1 and (last := self._last_fit):
            model = last[1] if last[0] == (jobs[0][0], numbers[0]) else None
        workers = min(effective_n_jobs(self.problem.n_jobs), len(jobs))
        if workers <= 1:
            outcomes = [_score_jobs(self._fitter, jobs, model)]
        else:
            # Dealt in runs, so that the table travels a few times and not once for each fit.
            size = -(-len(jobs) // (workers * _CHUNKS_PER_WORKER))
            outcomes = Parallel(n_jobs=self.problem.n_jobs)(
                delayed(_score_jobs)(self._fitter, jobs[start : start + size])
                for start in range(0, len(jobs), size)
            )
        for _, error in outcomes:
            self.first_error = self.first_error or error
        scores = np.concatenate([found for found, _ in outcomes]).reshape(len(batch), len(splits))
        for number, column in zip(numbers, scores.T, strict=True):
            self._note(batch, np.isnan(column).tolist(), number)
        return scores

    def importance(self, subset: Subset, fold: int | None) -> FloatArray:
        """The model's own importances, else held-out permutation importance; NaN on failure."""
        fitter, subset = self._fitter, tuple(subset)
        rows = np.arange(fitter.X.shape[0]) if fold is None else self.problem.folds[fold][0]
        table = fitter.table(subset)
        try:
            losses = permutation_importance(fitter, subset, rows) if self._permutes else None
            model = None if self._permutes else fitter.fit(subset, table, rows)
        except MemoryError:
            raise
        except Exception as error:
            self.first_error = self.first_error or error
            self._note([subset], [True], fold)
            return np.full(len(subset), np.nan)
        self._note([subset], [False], fold)
        if losses is not None:
            return losses
        self._last_fit = ((subset, fold), model)
        stated = stated_importance(fitter, model, subset, take_rows(table, rows))
        if stated is not None:
            return stated
        self._permutes = True
        return self.importance(subset, fold)

    def _note(self, batch: Batch, failed: Sequence[bool], fold: int | None) -> None:
        if fold not in self._failures:
            self._failures[fold] = Failures(len(self.problem.blocks))
        for subset, has_failed in zip(batch, failed, strict=True):
            self._failures[fold].note(tuple(subset), has_failed)
        self._failures[fold].check(partial(self._attempt, fold), self._fitter.name_of)

    def _attempt(self, fold: int | None, subset: Subset) -> BaseException | None:
        rows = np.arange(self._fitter.X.shape[0])
        train, test = (rows, rows[:0]) if fold is None else self.problem.folds[fold]
        (score,), error = _score_jobs(self._fitter, [(subset, Fold(train, test))])
        return error or (ValueError("the score is not a number") if np.isnan(score) else None)


def _score_jobs(
    fitter: Fitter, jobs: Sequence[tuple[Subset, Fold]], fitted: Any = None
) -> tuple[FloatArray, BaseException | None]:
    scores: list[float] = []
    first_error = None
    for subset, same_subset in groupby(jobs, key=itemgetter(0)):
        table = fitter.table(subset)
        for _, (train, test) in same_subset:
            try:
                model = fitter.fit(subset, table, train) if fitted is None else fitted
                scores.append(fitter.score(model, take_rows(table, test), test) if len(test) else 0)
            except MemoryError:  # says nothing of the subset, so it must not be ranked
                raise
            except Exception as error:
                first_error = first_error or error
                scores.append(np.nan)
    return np.array(scores, dtype=float), first_error
