"""Telling a real score from chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from wrapsel.data.split import SplitRule
from wrapsel.records.manifest import Estimate
from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.run.study import Study
from wrapsel.scoring.metric import Metric, Predictions
from wrapsel.scoring.uncertainty import estimate, jackknife_blocks, jackknife_error
from wrapsel.search.margin import Margin, standard_error


@dataclass(frozen=True)
class Tested:
    """Predictions of rows that the model did not learn from."""

    y: np.ndarray
    predicted: Predictions
    weights: FloatArray | None
    rule: SplitRule
    guess: Predictions
    """What a model with no features predicts."""

    def score(self, metric: Metric, rows: IntArray | None = None) -> float:
        rows = np.arange(len(self.y)) if rows is None else rows
        weights = None if self.weights is None else self.weights[rows]
        return metric.score(self.y[rows], self.predicted.take(rows), weights)

    def take(self, rows: IntArray) -> "Tested":
        weights = None if self.weights is None else self.weights[rows]
        predicted, guess = self.predicted.take(rows), self.guess.take(rows)
        return Tested(self.y[rows], predicted, weights, self.rule.take(rows), guess)

    def featureless(self) -> "Tested":
        return replace(self, predicted=self.guess)

    @property
    def blocks(self) -> IntArray:
        return jackknife_blocks(self.rule.units, self.rule.time)

    def error(self, metric: Metric, rival: "Tested | None" = None) -> float:
        """The standard error of the score or, given a rival on the same rows, of the lead."""

        def statistic(rows: IntArray) -> float:
            return self.score(metric, rows) - (rival.score(metric, rows) if rival else 0.0)

        return jackknife_error(statistic, self.blocks)


def featureless(
    y: np.ndarray, weights: FloatArray | None, n_classes: int, count: int
) -> Predictions:
    """`count` predictions of the mean, or of the base rates."""
    if not n_classes:
        return Predictions(np.full(count, np.average(y, weights=weights)))
    rates = np.bincount(y, weights, n_classes) + 1e-12
    return Predictions(np.full(count, rates.argmax()), np.tile(rates / rates.sum(), (count, 1)))


def tested_fold(study: Study, fold: Fold, predicted: Predictions | None = None) -> Tested:
    """A fold's test rows with their predictions; by default those of the featureless model."""
    train, test = fold
    guess = featureless(study.y[train], study.weights_of(train), study.metric.n_classes, len(test))
    weights = study.weights_of(test)
    return Tested(study.y[test], predicted or guess, weights, study.rule.take(test), guess)


def margin_for(study: Study, part: int) -> Margin:
    scores = [tested_fold(study, fold).score(study.metric) for fold in study.inner_folds(part)]
    return Margin(float(np.mean(scores)), study.metric.perfect)


def mean_estimate(metric: Metric, folds: Sequence[Tested]) -> Estimate | None:
    """The mean score with its interval, or None where the metric is undefined on these rows."""
    scores = [fold.score(metric) for fold in folds]
    if not np.isfinite(scores).all():
        return None
    error = np.sqrt(sum(fold.error(metric) ** 2 for fold in folds)) / len(folds)
    # Rows alone miss the part of the spread that comes from searching on other rows.
    error = max(error, standard_error(scores))
    blocks = sum(len(np.unique(fold.blocks)) for fold in folds)
    return estimate(metric, float(np.mean(scores)), float(error), blocks)


def chance_of_no_skill(folds: Sequence[Tested]) -> float:
    """A one-sided p-value for: the predictions do not follow the target.

    Each unit adds one term, so that a group's many rows count once.
    """
    unit_of_row = np.unique(
        np.concatenate([fold.rule.units for fold in folds]), return_inverse=True
    )
    terms = np.bincount(unit_of_row[1], np.concatenate([_agreement(fold) for fold in folds]))
    if len(terms) < 2 or not terms.any():
        return 1.0
    ratio = terms.mean() / max(stats.sem(terms), np.finfo(float).tiny)
    return float(stats.t.sf(ratio, len(terms) - 1))


def _agreement(fold: Tested) -> FloatArray:
    """Each row's share of the covariance between the ranks of prediction and truth."""
    proba = fold.predicted.proba
    predicted = fold.predicted.point[:, None] if proba is None else proba
    truth = fold.y[:, None] if proba is None else fold.y[:, None] == np.arange(proba.shape[1])
    ranks = [stats.rankdata(side, axis=0) / len(side) for side in (predicted, truth)]
    first, second = (side - np.average(side, axis=0, weights=fold.weights) for side in ranks)
    return np.asarray((first * second).sum(axis=1) * (1 if fold.weights is None else fold.weights))
