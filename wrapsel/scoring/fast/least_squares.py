"""The fast scorer for LinearRegression and Ridge."""

from collections.abc import Sequence
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves
from wrapsel.scoring.fast import updates
from wrapsel.scoring.fast.base import FastScorer
from wrapsel.scoring.fast.designs import Designs
from wrapsel.scoring.fast.dual import MOST_ROWS, DualSolver
from wrapsel.scoring.fast.grams import GramMaker, Grams
from wrapsel.scoring.fast.layout import Ragged, pieces
from wrapsel.scoring.fast.metrics import FROM_SQUARED_ERROR, regression_metric, score_values
from wrapsel.scoring.fast.support import require, require_parameters
from wrapsel.scoring.fast.table import WORK_CELLS, row_chunks
from wrapsel.scoring.fast.updates import Fits, Inverse
from wrapsel.scoring.problem import Problem

_GRAM_CELLS = 2**22
_CANDIDATE_COLUMNS = 128
"""Of a wide table, this many candidate columns share a Gram matrix with their parent."""
_LEAST_COMPILED_BATCH = 8

Folds = tuple[int | None, ...]


class LeastSquaresScorer(FastScorer):
    """Scores subsets from Gram matrices, for all folds in the same array operations."""

    name = "least-squares"

    def __init__(self, problem: Problem, steps: Sequence[Any], model: Any) -> None:
        super().__init__(problem, model)
        self._alpha, self._cutoff = _penalty_and_cutoff(model)
        self._centred = bool(model.fit_intercept)
        self._metric = regression_metric(problem.scoring if problem.folds else None)
        self._load(steps)
        self._make_grams = GramMaker(self.table, self.y, self._alpha, self._centred, self.workers)
        self._variances = np.array([t.variance if t.total else np.nan for t in self.truths])
        self._most_columns = isqrt(_GRAM_CELLS // max(1, self.n_folds))
        self._is_narrow = self.table.n_columns <= self._most_columns
        self._recent: tuple[Folds, Grams] | None = None
        self._inverse: tuple[Grams, Inverse] | None = None
        self._dual: DualSolver | None = None

    def _score(self, batch: Batch, folds: tuple[int, ...]) -> FloatArray:
        layout = self.table.layout
        if isinstance(batch, Moves):
            parent = layout.columns(batch.parent)
            if len(parent) < self._most_columns and not self._suits_dual(len(parent)):
                size = WORK_CELLS // (
                    8 * len(folds) * layout.widest * (len(parent) + layout.widest)
                )
                if batch.adding and not self._is_narrow:
                    size = min(size, _CANDIDATE_COLUMNS // layout.widest)
                return np.hstack([self._step(parent, part, folds) for part in pieces(batch, size)])
        size = WORK_CELLS // (4 * len(folds) * self.table.n_columns)
        if self._is_narrow and self.table.n_columns <= self.table.n_rows:
            parts = pieces(batch, size)
            return np.hstack([self._unrelated(layout.subsets(part), folds) for part in parts])
        return np.array([[self._alone(layout.columns(s), fold) for s in batch] for fold in folds])

    def _squared_coefficients(self, columns: IntArray, fold: int | None) -> FloatArray | None:
        if self._suits_dual(len(columns)):
            solver = self._dual_solver(columns, fold)
            return solver.coefficients(columns)[solver.design.where[columns]] ** 2
        if len(columns) ** 2 > _GRAM_CELLS:
            return None
        grams = self._grams(columns, (fold,))
        return self._fit(grams, grams.where[columns]).on_shared[0, 0] ** 2

    def _step(self, parent: IntArray, moves: Any, folds: tuple[int, ...]) -> FloatArray:
        moved = self.table.layout.each(moves.features)
        grams = self._grams(np.append(parent, moved.columns) if moves.adding else parent, folds)
        scores = np.empty((len(folds), len(moves)))
        for members, columns in moved.by_width():
            at = grams.where[columns]
            if moves.adding:
                fits = updates.with_added(grams.train, grams.where[parent], at, self._cutoff)
            else:
                fits = updates.without(grams.train, self._invert(grams, grams.where[parent]), at)
            scores[:, members] = self._judge(grams, fits, folds)
        if np.isnan(scores).any():
            self._retry_singular(scores, grams, self.table.layout.subsets(moves), folds)
        return scores

    def _unrelated(self, subsets: Ragged, folds: tuple[int, ...]) -> FloatArray:
        grams, count = self._grams(subsets.columns, folds), len(subsets.starts) - 1
        if count < _LEAST_COMPILED_BATCH:
            fits = (self._fit(grams, grams.where[subsets.at(at)]) for at in range(count))
            return np.hstack([self._judge(grams, each, folds) for each in fits])
        at = Ragged(grams.where[subsets.columns], subsets.starts)
        scores = self._judge(grams, updates.each(grams.train, at, self._alpha, self._cutoff), folds)
        self._retry_singular(scores, grams, subsets, folds)
        return scores

    def _alone(self, columns: IntArray, fold: int) -> float:
        """One subset of a wide table."""
        if self._suits_dual(len(columns)):
            solver = self._dual_solver(columns, fold)
            predictions = solver.coefficients(columns) @ solver.design.test + self._level(fold)
            return float(score_values(self._metric, predictions, self.truths[fold]))
        if len(columns) ** 2 > _GRAM_CELLS:
            return np.nan
        return float(self._unrelated(Ragged.of(columns), (fold,))[0, 0])

    def _fit(self, grams: Grams, columns: IntArray) -> Fits:
        coefficients = self._invert(grams, columns).coefficients(grams.train)
        for at in np.isnan(coefficients[:, 0, 0]).nonzero()[0]:
            coefficients[at] = updates.shortest_solution(grams.train[at], columns, self._cutoff)
        return Fits(columns, coefficients)

    def _retry_singular(
        self, scores: FloatArray, grams: Grams, subsets: Ragged, folds: tuple[int, ...]
    ) -> None:
        for at in np.flatnonzero(np.isnan(scores).any(axis=0)):
            columns = grams.where[subsets.at(at)]
            solved = [updates.shortest_solution(g, columns, self._cutoff) for g in grams.train]
            fits = Fits(columns, np.array(solved)[:, None])
            scores[:, at] = self._judge(grams, fits, folds)[:, 0]

    def _judge(self, grams: Grams, fits: Fits, folds: tuple[int, ...]) -> FloatArray:
        if self._metric in FROM_SQUARED_ERROR:
            errors = updates.squared_errors(grams.test, fits)
            return FROM_SQUARED_ERROR[self._metric](errors, self._variances[folds, None])
        return np.array([-self._absolute_error(grams, fits, *each) for each in enumerate(folds)])

    def _absolute_error(self, grams: Grams, fits: Fits, at: int, fold: int) -> FloatArray:
        own = np.empty(0, np.intp) if fits.own is None else fits.own.ravel()
        positions, n_shared = np.append(fits.shared, own), len(fits.shared)
        columns = np.flatnonzero(grams.where >= 0)[positions]
        rows, truth = self.table.folds[fold].test, self.truths[fold]
        total = np.zeros(fits.on_shared.shape[1])
        for part in row_chunks(len(rows), max(len(columns), len(total))):
            values = np.empty((len(columns), len(rows[part])))
            self.table.read(rows[part], columns, fold, values)
            values -= grams.origin[at, positions, None]
            errors = fits.on_shared[at] @ values[:n_shared] - (truth.y[part] - grams.origin[at, -1])
            if fits.on_own is not None:
                own_values = values[n_shared:].reshape(*fits.on_own.shape[1:], -1)
                errors += np.einsum("ma,man->mn", fits.on_own[at], own_values)
            total += np.abs(errors) @ truth.weights[part]
        return total / truth.total

    @cached_property
    def _all_grams(self) -> Grams:
        return self._make_grams(np.arange(self.table.n_columns), range(self.n_folds))

    def _grams(self, columns: IntArray, folds: Folds) -> Grams:
        """Gram matrices that cover the columns: those of the last call, if they do."""
        if self._recent and self._recent[0] == folds:
            grams = self._recent[1]
            if self._is_narrow or (grams.where[columns] >= 0).all():
                return grams
        if not self._is_narrow:
            grams = self._make_grams(np.unique(columns), folds)
        elif None in folds:
            grams = self._make_grams(np.arange(self.table.n_columns), folds)
        else:
            where, *stacks = self._all_grams
            whole = folds == tuple(range(self.n_folds))
            grams = Grams(where, *(stack if whole else stack[np.array(folds)] for stack in stacks))
        self._recent = folds, grams
        return grams

    def _invert(self, grams: Grams, columns: IntArray) -> Inverse:
        inverse = None
        if self._inverse and self._inverse[0] is grams:
            inverse = self._inverse[1].narrowed(columns, grams.train.shape[1])
        inverse = inverse or Inverse.of(grams.train, columns, self._cutoff)
        self._inverse = grams, inverse
        return inverse

    def _suits_dual(self, n_columns: int) -> bool:
        return self.table.n_rows <= min(n_columns, MOST_ROWS)

    @cached_property
    def _designs(self) -> Designs:
        return Designs(self.table, self._centred)

    def _level(self, fold: int | None) -> float:
        rows = self.table.folds[fold].train
        return np.average(self.y[rows], weights=self.table.weights[rows]) if self._centred else 0.0

    def _dual_solver(self, columns: IntArray, fold: int | None) -> DualSolver:
        design = self._designs.get(fold, columns)
        if self._dual is None or self._dual.design is not design:
            rows = self.table.folds[fold].train
            y, weights = self.y[rows] - self._level(fold), self.table.weights[rows]
            self._dual = DualSolver(design, y, weights, self._alpha, self._cutoff)
        return self._dual


def _penalty_and_cutoff(model: Any) -> tuple[float, float]:
    if type(model) is not Ridge:
        require_parameters(model, "copy_X fit_intercept n_jobs tol", positive=(False,))
        return 0.0, max(float(model.tol), 1e-15)
    free = "alpha copy_X fit_intercept max_iter random_state tol"
    require_parameters(model, free, positive=(False,), solver=("auto", "cholesky", "svd"))
    require(np.ndim(model.alpha) == 0, "no fast scorer covers Ridge with an array of alphas")
    return float(model.alpha), 0.0
