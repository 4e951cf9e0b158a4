"""Whether the model that is to be published beats a constant, on the user's own metric."""

from dataclasses import replace

import numpy as np

from wrapsel.data.checks.sampling import some_rows
from wrapsel.errors import DataError
from wrapsel.records.manifest import CLEAR
from wrapsel.records.objective import FloatArray, Fold
from wrapsel.release.gate.candidate import Candidate
from wrapsel.release.training import Training
from wrapsel.run.significance import Tested, chance_of_no_skill, featureless
from wrapsel.scoring.metric import Metric, Predictions

_SIGNIFICANCE = 0.01
_MOST_CONSTANTS = 5
_SAMPLE_ROWS = 5_000


def within_chance(candidate: Candidate) -> str | None:
    """Why the candidate may have learnt nothing, if it may."""
    holdout, metric = candidate.holdout, candidate.training.study.metric
    chance = chance_of_no_skill([*candidate.selection.tested, holdout])
    if chance < _SIGNIFICANCE <= chance_of_no_skill([holdout]):
        # The outer folds chose their own columns, so they do not speak for these.
        chance = chance_of_no_skill([*_cross_validated(candidate), holdout])
    if not chance < _SIGNIFICANCE:
        return (
            f"The model does not clearly beat the {'base rate' if metric.n_classes else 'mean'} "
            f"(p = {chance:.2g} on rows that it did not train on; under {_SIGNIFICANCE} is needed)."
        )
    return None


def below_constant(candidate: Candidate) -> str | None:
    """Why the candidate is of no use by the metric, if it is not."""
    holdout, metric = candidate.holdout, candidate.training.study.metric
    score, bar = holdout.score(metric), best_constant(candidate.training, holdout).score(metric)
    if score <= bar and not _recovers(candidate):
        return (
            f"The model is no better than a constant: its holdout {metric.name} is {score:.4g}, "
            f"and one answer for every row scores {bar:.4g}."
        )
    return None


def best_constant(training: Training, tested: Tested) -> Tested:
    """The same rows, each given the one answer that the metric likes best.

    Under a split by time, it is learnt from the past, since no model knows a new season's level.
    """
    study, metric = training.study, training.study.metric
    y, weights = (tested.y, tested.weights) if study.rule.time is None else (study.y, study.weights)
    guess = featureless(y, weights, metric.n_classes, 1)
    rows = some_rows(len(y), _SAMPLE_ROWS)
    sample = (metric, y[rows], None if weights is None else weights[rows])
    if guess.proba is None:
        points = [guess.point[0], *np.quantile(y, np.linspace(0.1, 0.9, _MOST_CONSTANTS))]
    else:
        points = list(np.argsort(-guess.proba[0])[:_MOST_CONSTANTS])
    constants = [Predictions(np.array([point]), guess.proba) for point in points]
    best = max(constants, key=lambda constant: _worth(constant, *sample))
    return replace(tested, predicted=best.take(np.zeros(len(tested.y), np.intp)))


def _worth(
    constant: Predictions, metric: Metric, y: np.ndarray, weights: FloatArray | None
) -> float:
    """A constant with a perfect score, as "always yes" has on recall, is no bar for a model."""
    score = metric.score(y, constant.take(np.zeros(len(y), np.intp)), weights)
    return score if np.isfinite(score) and score != 1 else -np.inf


def _cross_validated(candidate: Candidate) -> list[Tested]:
    training = candidate.training
    train = training.division.train
    try:
        folds = training.division.rule.take(train).folds(3, training.study.seed("skill"))
    except DataError:
        return []
    return [candidate.tested_on(Fold(train[fold.train], train[fold.test])) for fold in folds]


def _recovers(candidate: Candidate) -> bool:
    """After a sudden change, only the refit has met the new world. So half of the holdout is
    learnt too, and the newest half is asked again.
    """
    training, rule = candidate.training, candidate.training.division.rule
    if rule.time is None or training.settings.refit == "train":
        return False
    holdout, metric = training.division.holdout, training.study.metric
    newest = holdout[rule.time[holdout] > np.median(rule.time[holdout])]
    if len(newest) < training.settings.gate.min_rows:
        return False
    tested = candidate.without(newest)
    constant = best_constant(training, tested)
    return bool(
        tested.score(metric) - constant.score(metric) > CLEAR * tested.error(metric, constant)
    )
