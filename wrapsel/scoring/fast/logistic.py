"""The fast scorer for binary and multinomial LogisticRegression."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax
from sklearn.utils.class_weight import compute_class_weight

from wrapsel.records.objective import Batch, FloatArray, IntArray, Moves
from wrapsel.scoring.fast.base import FastScorer
from wrapsel.scoring.fast.designs import Designs
from wrapsel.scoring.fast.layout import Ragged
from wrapsel.scoring.fast.logistic_fold import LogisticFold
from wrapsel.scoring.fast.metrics import class_metric
from wrapsel.scoring.fast.support import Unsupported, require, require_parameters
from wrapsel.scoring.fast.table import WORK_CELLS
from wrapsel.scoring.problem import Problem

_MOST_COEFFICIENTS = 600
"""Beyond this, factorising a Hessian costs more than scikit-learn's whole fit."""
_LEAST_MARGIN = 1e-9


class Logits(NamedTuple):
    """Subsets x (classes - 1) x rows, relative to class 0."""

    values: FloatArray
    dtype: Any
    """That of scikit-learn's probabilities, which sets where log loss clips them."""

    def labels(self) -> tuple[IntArray, Any]:
        if self.values.shape[1] == 1:
            margins = self.values[:, 0]
            return (margins > 0).astype(np.intp), np.abs(margins).min(axis=1) < _LEAST_MARGIN
        logits = self._all()
        leading = logits > logits.max(axis=1, keepdims=True) - _LEAST_MARGIN
        return leading.argmax(axis=1), leading.sum(axis=(1, 2)) > logits.shape[2]

    def probabilities(self) -> FloatArray:
        if self.values.shape[1] > 1:
            return softmax(self._all(), axis=1).astype(self.dtype, copy=False)
        second = expit(self.values).astype(self.dtype, copy=False)
        return np.concatenate([1 - second, second], axis=1)

    def confidence(self, label: int) -> FloatArray:
        if self.values.shape[1] == 1:
            return self.values[:, 0] if label else -self.values[:, 0]
        mean = self.values.sum(axis=1) / (self.values.shape[1] + 1)
        return self.values[:, label - 1] - mean if label else -mean

    def _all(self) -> FloatArray:
        return np.concatenate([np.zeros_like(self.values[:, :1]), self.values], axis=1)


class LogisticScorer(FastScorer):
    """Finds each subset's exact minimum, starting from a neighbouring subset's."""

    name = "logistic"

    def __init__(self, problem: Problem, steps: Sequence[Any], model: Any) -> None:
        super().__init__(problem, model)
        self._model, self._strength = model, _penalty_strength(model)
        self._metric = class_metric(problem.scoring if problem.folds else None, self.classes)
        outputs = len(self.classes) - 1
        # scikit-learn's multinomial coefficients are ours, less their mean over all classes.
        self._norm = np.eye(outputs) - (1 / len(self.classes) if outputs > 1 else 0)
        self._most_columns = _MOST_COEFFICIENTS // outputs
        self._load(steps)
        self._dtype = np.float32 if self.table.X.dtype == np.float32 else np.float64
        self._designs = Designs(self.table, centred=model.fit_intercept)
        self._folds: dict[int | None, LogisticFold] = {}
        anchor_cells = 2 * outputs * self.table.n_rows * len(self.table.folds)
        self._keeps_anchors = anchor_cells < max(4 * WORK_CELLS, self.table.X.size // 2)
        self.remembers_fits = self._designs.keeps_all and self.table.n_columns <= self._most_columns
        self._remembered: dict[tuple[int | None, bytes], FloatArray] = {}

    @property
    def fold_workers(self) -> int:
        return self._designs.affordable(self.workers, self.table.n_columns)

    def _can_train(self, fold: int | None) -> bool:
        if not super()._can_train(fold):
            return False
        return bool((self._class_weights(fold) > 0).all())

    def _class_weights(self, fold: int | None) -> FloatArray:
        chosen = self._model.class_weight
        if chosen == "balanced":
            rows = self.table.folds[fold].train
            totals = np.bincount(self.y[rows], self.table.weights[rows])
            return totals.mean() / totals
        if chosen is None:
            return np.ones(len(self.classes))
        try:
            return compute_class_weight(chosen, classes=self.classes, y=self.classes)
        except ValueError as error:
            raise Unsupported(str(error)) from error

    def _fold(self, fold: int | None) -> LogisticFold:
        if fold not in self._folds:
            rows = self.table.folds[fold].train
            weights = self.table.weights[rows] * self._class_weights(fold)[self.y[rows]]
            penalty, has_intercept = self._strength * self._norm, self._model.fit_intercept
            self._folds[fold] = LogisticFold(self.y[rows], weights, penalty, has_intercept)
        return self._folds[fold]

    def _score(self, batch: Batch, folds: tuple[int, ...]) -> FloatArray:
        workers, n_classes = self.workers, len(self.classes)
        return self._designs.score_folds(self._score_fold, batch, folds, n_classes, workers)

    def _score_fold(self, batch: Batch, fold: int) -> FloatArray:
        if len(batch) == 1:
            subsets = Ragged.of(self.table.layout.columns(batch[0]))
        else:
            subsets = self.table.layout.subsets(batch)
        if subsets.widths.max() > self._most_columns:
            return np.full(len(batch), np.nan)
        logits = self._logits(batch, subsets, fold)
        if not self._keeps_anchors:
            self._fold(fold).forget()
        failed = np.isnan(logits[:, 0, 0])
        logits[failed] = 0
        scores = self._metric(Logits(logits, self._dtype), self.truths[fold])
        return np.where(failed, np.nan, scores)

    def _logits(self, batch: Batch, subsets: Ragged, fold: int) -> FloatArray:
        state = self._fold(fold)
        if isinstance(batch, Moves):
            centre = stored = self.table.layout.columns(batch.parent)
            design = self._designs.get(fold, np.append(centre, subsets.columns))
        elif len(batch) == 1 or (fold, subsets.at(0).tobytes()) in self._remembered:
            design = self._designs.get(fold, subsets.columns)
            logits = np.empty((len(batch), len(self._norm), design.test.shape[1]))
            for at, columns in enumerate(map(subsets.at, range(len(batch)))):
                known = self._remembered.pop((fold, columns.tobytes()), None)
                logits[at] = state.logits_alone(design, columns) if known is None else known
            return logits
        else:
            design = self._designs.get(fold, subsets.columns)
            centre, stored = subsets.at(len(batch) // 2), np.unique(subsets.columns)
            own_hessians = (subsets.widths**2).sum()
            if len(stored) > 2 * self._most_columns or len(stored) ** 2 > own_hessians:
                stored = stored[:0]
        state.anchor_at(design, state.fit(design, centre), stored)
        return state.logits(design, subsets)

    def _squared_coefficients(self, columns: IntArray, fold: int | None) -> FloatArray | None:
        if len(columns) > self._most_columns:
            return None
        state = self._fold(fold)
        fit = state.follow(self._designs.get(fold, columns), columns)
        if fit is None:
            return None
        if self.remembers_fits and fold is not None:
            self._remembered[fold, columns.tobytes()] = fit.logits
        if len(self._norm) == 1:
            return fit.beta[state.n_intercepts :] ** 2
        beta = fit.beta.reshape(-1, len(self._norm))[state.n_intercepts :]
        return (beta @ self._norm * beta).sum(axis=1)


def _penalty_strength(model: Any) -> float:
    require_parameters(
        model,
        "C class_weight fit_intercept intercept_scaling max_iter n_jobs random_state tol verbose "
        "warm_start",
        dual=(False,),
        l1_ratio=(0, None),
        penalty=("deprecated", "l2", None),
        solver=("lbfgs", "newton-cg", "newton-cholesky"),
    )
    converges = model.tol <= 1e-4 and model.max_iter >= 100
    require(converges, "LogisticRegression's tol or max_iter stops it short of the minimum")
    return 0.0 if model.penalty is None else 1 / float(model.C)
