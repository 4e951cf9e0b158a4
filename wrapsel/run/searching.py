"""Runs one of the library's selectors on a study."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wrapsel.errors import DataError, SettingsError
from wrapsel.models.families import uses_one_hot
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import Fold
from wrapsel.records.selection import Point
from wrapsel.run.cross_validator import (
    NO_ROWS,
    behind_scaler,
    encoded,
    estimator_for,
    importance_getter,
    scoring_for,
)
from wrapsel.run.study import Study
from wrapsel.selectors.base import Wrapper
from wrapsel.selectors.elimination import RFE, RFECV
from wrapsel.selectors.exhaustive import ExhaustiveSelector
from wrapsel.selectors.genetic import GeneticSelector
from wrapsel.selectors.sequential import SequentialFeatureSelector
from wrapsel.selectors.stepwise import StepwiseSelector

# Up to this many features, a linear model's elimination drops one at a time.
_SINGLE_STEPS = 150


@dataclass(frozen=True)
class Found:
    """A selector's answer, in the study's feature numbers."""

    order: tuple[int, ...]
    """The features that it started from: those of its smallest subsets first."""
    points: dict[int, Point]
    own_size: int
    scorer: str
    stopped: bool


def search(
    study: Study,
    folds: Sequence[Fold],
    features: Sequence[int],
    model: ModelSummary,
    method: str,
    sizes: tuple[int, int],
    seed: int,
    deadline: float | None,
) -> Found:
    """Search among `features` on the rows of `folds`, imputing and scaling within each fold."""
    rows = np.unique(np.concatenate([side for fold in folds for side in fold]))
    matrix, blocks = encoded(study, Fold(rows, NO_ROWS), features, uses_one_hot(model), learn=False)
    # Side by side and in the screen's order, so that a tie goes to the better-screened feature.
    matrix = matrix[:, np.concatenate(blocks)]
    owners = np.repeat(features, [len(block) for block in blocks])
    starts = np.unique(owners, return_index=True)[1]
    first = dict(zip(owners[starts].tolist(), starts.tolist(), strict=True))
    scoring = scoring_for(study, folds)
    cv = [(np.searchsorted(rows, train), np.searchsorted(rows, test)) for train, test in folds]
    limit = study.settings.max_cost
    selector = _selector(study, method, model, sizes, len(features), seed)
    selector.set_params(
        estimator=behind_scaler(
            estimator_for(study, model, study.shape(folds[0].train, seed, sizes[1]), scoring)
        ),
        feature_groups=[
            np.flatnonzero(owners == at).tolist()
            for at, block in zip(features, blocks, strict=True)
            if len(block) > 1
        ],
        include=[first[feature] for feature in study.forced],
        costs=None if limit is None else {first[at]: study.features[at].cost for at in features},
        max_cost=limit,
        max_time=deadline and max(deadline - time.time(), 0.01),
        **({} if method == "rfe" else {"scoring": scoring, "cv": cv}),
    )
    try:
        selector.fit(matrix, study.y[rows], study.rule.units[rows], study.weights_of(rows))
    except DataError as error:
        raise SettingsError(f"The {method} search with {model.name!r} failed. {error}") from error
    return _found(selector, owners, features)


def _selector(
    study: Study, method: str, model: ModelSummary, sizes: tuple[int, int], count: int, seed: int
) -> Wrapper:
    settings, wanted = study.settings, sizes if sizes[0] < sizes[1] else sizes[0]
    step = 1 if model.name == "linear" and count <= _SINGLE_STEPS else "auto"
    ranking: dict[str, Any] = {"step": step, "importance_getter": importance_getter(model)}
    if method == "rfe":
        return RFE(None, n_features_to_select=sizes[0], **ranking)
    if method == "rfecv":
        return RFECV(None, n_features_to_select=wanted, **ranking)
    if method == "genetic":
        return GeneticSelector(None, n_features_to_select=wanted, random_state=seed)
    if method == "exhaustive":
        return ExhaustiveSelector(
            None, n_features_to_select=wanted, max_subsets=settings.max_subsets
        )
    if method == "stepwise":
        return StepwiseSelector(None, n_features_to_select=wanted, criterion=settings.criterion)
    return SequentialFeatureSelector(
        None,
        n_features_to_select=wanted,
        direction="forward" if method.endswith("forward") else "backward",
        floating=method.startswith("floating"),
        racing=settings.racing,
    )


def _found(selector: Wrapper, owners: np.ndarray, features: Sequence[int]) -> Found:
    subsets = {
        size: (dict.fromkeys(owners[list(found["feature_idx"])].tolist()), found["cv_scores"])
        for size, found in selector.subsets_.items()
        if size
    }
    order = tuple(
        dict.fromkeys([*(at for subset, _ in subsets.values() for at in subset), *features])
    )
    points = {
        size: Point(
            size=size, scores=tuple(scores), subset=tuple(at for at in order if at in subset)
        )
        for size, (subset, scores) in subsets.items()
    }
    scorer = ": ".join(filter(None, (selector.engine_, selector.engine_reason_)))
    return Found(
        order, points, len(set(owners[selector.support_])), scorer, bool(selector.stopped_by_)
    )
