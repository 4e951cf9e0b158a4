"""One fold's logistic fits, and the anchor that it carries from one call to the next."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf

from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.scoring.fast.designs import Design
from wrapsel.scoring.fast.layout import Ragged
from wrapsel.scoring.fast.logistic_loss import Task, linearise
from wrapsel.scoring.fast.logistic_solver import Anchor, fit_subsets, quadratic_model

_PASSES_WITH_FRESH_ANCHOR = 3


class Fit(NamedTuple):
    columns: IntArray
    beta: FloatArray
    """The intercepts come first."""
    logits: FloatArray
    passes: int


class LogisticFold:
    """Holds no design, so that the caller decides how many are in memory."""

    def __init__(
        self, labels: IntArray, weights: FloatArray, penalty: FloatArray, has_intercept: bool
    ) -> None:
        self._labels, self._weights, self._penalty = labels.astype(float), weights, penalty
        self._total = float(weights.sum())
        self.n_intercepts = int(has_intercept)
        totals = np.bincount(labels, weights)
        log_odds = np.log(totals[1:] / totals[0]) if has_intercept else np.empty(0)
        self._featureless = Fit(np.empty(0, np.intp), log_odds, np.empty(0), 0)
        self._anchor: Anchor | None = None
        self._anchored_on: tuple[bytes, bytes] | None = None
        self._last = self._featureless
        self._wasted_passes = 0

    def fit(self, design: Design, columns: IntArray) -> Fit | None:
        """None if the minimum is not unique, not finite or not reached."""
        if columns.tobytes() == self._last.columns.tobytes():
            return self._last
        if not len(columns):
            return self._featureless
        fit = self._anchor and self._fit_from(self._anchor, design, columns)
        if fit is None:
            start = self._make_anchor(design, self._featureless, columns[:0])
            fit = self._fit_from(start, design, columns)
        self._last = fit or self._last
        return fit

    def follow(self, design: Design, columns: IntArray) -> Fit | None:
        """A fit on a path of shrinking subsets. The Hessian is renewed once that is the cheaper."""
        previous, fit = self._last, self.fit(design, columns)
        if fit is None or fit is previous:
            return fit
        self._wasted_passes += max(0, fit.passes - _PASSES_WITH_FRESH_ANCHOR)
        slots = self._anchor.slots[self._names(design, columns)] if self._anchor else None
        is_stale = self._wasted_passes > 4 + len(fit.beta) // 2
        if self._anchor is None or slots is None or is_stale or slots[slots.argmin()] < 0:
            self.anchor_at(design, fit, columns)
            return fit
        beta = np.zeros((len(self._anchor.pull) // len(self._penalty), len(self._penalty)))
        beta[slots] = fit.beta.reshape(len(slots), -1)
        np.dot(self._anchor.hessian, beta.ravel(), out=self._anchor.pull)
        self._anchored_on = None
        return fit

    def anchor_at(self, design: Design, fit: Fit | None, stored: IntArray) -> None:
        """Expand the loss at a fit, or at no features, and keep the Hessian of `stored`."""
        fit = fit or self._featureless
        key = fit.columns.tobytes(), stored.tobytes()
        if key != self._anchored_on:
            self._anchor, self._anchored_on = self._make_anchor(design, fit, stored), key
            self._wasted_passes = 0

    def forget(self) -> None:
        self._anchor = self._anchored_on = None

    def logits(self, design: Design, subsets: Ragged) -> FloatArray:
        """Subsets x logits x test rows, from the current anchor; NaN for a failure."""
        logits, passes, _ = fit_subsets(
            self._task(design), self._anchor, design.where, *subsets, self.n_intercepts, design.test
        )
        for at in np.flatnonzero(passes == 0):
            logits[at] = self.logits_alone(design, subsets.at(at))
        return logits

    def logits_alone(self, design: Design, columns: IntArray) -> FloatArray | float:
        fit = self.fit(design, columns)
        if fit is None and not self._penalty.any():
            fit = self.fit(design, self._independent(design, columns))
        return fit.logits if fit and len(fit.columns) else np.nan

    def _independent(self, design: Design, columns: IntArray) -> IntArray:
        """Columns that span the rest, if any, on the test rows too: they predict the same."""
        at = design.where[columns]
        train, test = design.train[at][:, self._weights > 0], design.test[at]
        gram = train @ train.T
        kept = _spanning(gram)
        is_same_span = len(kept) == len(_spanning(gram + test @ test.T))
        return columns[kept] if is_same_span and len(kept) < len(columns) else columns[:0]

    def _task(self, design: Design) -> Task:
        labels, weights = self._labels, self._weights
        return Task(design.train, design.squares, labels, weights, self._total, self._penalty)

    def _names(self, design: Design, columns: IntArray) -> IntArray:
        return np.concatenate([[len(design.where) - 1], columns]) if self.n_intercepts else columns

    def _fit_from(self, anchor: Anchor, design: Design, columns: IntArray) -> Fit | None:
        task, subsets = self._task(design), Ragged.of(columns)
        logits, passes, beta = fit_subsets(
            task, anchor, design.where, *subsets, self.n_intercepts, design.test
        )
        return Fit(columns, beta, logits[0], int(passes[0])) if passes[0] else None

    def _make_anchor(self, design: Design, fit: Fit, stored: IntArray) -> Anchor:
        task, names = self._task(design), self._names(design, stored)
        chances, response = linearise(
            task, design.where[self._names(design, fit.columns)], fit.beta
        )
        slots = np.full(len(design.where), -1)
        bare = Anchor(chances, response, slots, np.empty((0, 0)), np.empty(0))
        lower, pull = quadratic_model(task, bare, names, design.where[names])
        slots[names] = np.arange(len(names))
        return bare._replace(hessian=np.tril(lower) + np.tril(lower, -1).T.copy(), pull=pull)


def _spanning(gram: FloatArray) -> IntArray:
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    _, order, rank, _ = dpstrf(gram / np.outer(scale, scale), tol=1e-13)
    return np.sort(order[:rank] - 1)
