"""Fits models on one split of a study, with the encoding learnt from its training rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from wrapsel.features.encoding import encode, numeric_steps, outcome_matrix
from wrapsel.models.extra_trees import quickened
from wrapsel.models.families import Shape, build, uses_one_hot
from wrapsel.models.sklearn_private import split_gains
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray, Fold, IntArray, Subset
from wrapsel.run.study import Study
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.metric import Predictions
from wrapsel.scoring.problem import Problem, Scorer

NO_ROWS = np.empty(0, dtype=np.intp)


class Bench:
    """Scores and ranks subsets of `features`. The split may have no test rows."""

    def __init__(self, study: Study, split: Fold, features: Sequence[int], seed: int) -> None:
        self._study = study
        self._split = split
        self._seed = seed
        self._position = {feature: at for at, feature in enumerate(sorted(set(features)))}
        self._encoded: dict[bool, tuple[FloatArray, list[IntArray]]] = {}
        self._scorers: dict[str, Scorer] = {}

    @property
    def error(self) -> str:
        """The cause of the first failed fit, if there was one."""
        errors = (scorer.first_error for scorer in self._scorers.values())
        return next((f"{type(error).__name__}: {error}" for error in errors if error), "")

    def score(self, model: ModelSummary, subset: Sequence[int]) -> float:
        return float(self._scorer(model, len(subset)).score([self._local(subset)], folds=[0])[0, 0])

    def rank(self, model: ModelSummary, subset: Sequence[int]) -> list[int]:
        """The subset, most important first. Ties keep their order."""
        weight = np.nan_to_num(self._scorer(model, len(subset)).importance(self._local(subset), 0))
        by_feature = dict(zip(sorted(subset), weight, strict=True))
        return sorted(subset, key=lambda feature: -by_feature[feature])

    def predict(self, model: ModelSummary, subset: Sequence[int]) -> Predictions:
        """The test rows' predictions."""
        study, (train, _) = self._study, self._split
        matrix, blocks = self._matrix(model)
        chosen = matrix[:, np.concatenate([blocks[at] for at in self._local(subset)])]
        options = {} if study.weights is None else {"sample_weight": study.weights[train]}
        shape = study.shape(train, self._seed, len(subset))
        fitted = estimator_for(study, model, shape, study.metric)
        fitted.fit(chosen[: len(train)], study.y[train], **options)
        return study.metric.predict(fitted, chosen[len(train) :])

    def _local(self, subset: Sequence[int]) -> Subset:
        return tuple(sorted(self._position[feature] for feature in subset))

    def _matrix(self, model: ModelSummary) -> tuple[FloatArray, list[IntArray]]:
        one_hot = uses_one_hot(model)
        if one_hot not in self._encoded:
            features = list(self._position)
            self._encoded[one_hot] = encoded(self._study, self._split, features, one_hot, True)
        return self._encoded[one_hot]

    def _scorer(self, model: ModelSummary, size: int) -> Scorer:
        key = repr((model, size if model.name == "svm" else None))
        if key not in self._scorers:
            study, (train, test) = self._study, self._split
            rows = np.concatenate([train, test])
            scoring = scoring_for(study, [self._split])
            matrix, blocks = self._matrix(model)
            problem = Problem(
                estimator_for(study, model, study.shape(train, self._seed, size), scoring),
                matrix,
                study.y[rows],
                [Fold(np.arange(len(train)), np.arange(len(train), len(rows)))],
                blocks,
                scoring,
                study.weights_of(rows),
                groups=study.rule.units[rows],
                importance_getter=importance_getter(model),
            )
            self._scorers[key] = choose_scorer(problem)
        return self._scorers[key]


def encoded(
    study: Study, split: Fold, features: Sequence[int], one_hot: bool, learn: bool
) -> tuple[FloatArray, list[IntArray]]:
    """The split's training rows and then its test rows, and each feature's matrix columns.

    Without `learn`, nothing is imputed, scaled or taken from the target, so the matrix can be
    split again.
    """
    columns = np.array(study.columns_of(features))
    values = study.values[np.ix_(np.concatenate(split), columns)]
    train = np.arange(len(split.train))
    y = study.y[split.train] if learn else np.zeros(len(train))
    outcome = outcome_matrix(y, study.task == "classification")
    matrix, places = encode(values, study.n_levels[columns], train, outcome, one_hot, learn)
    if len(columns) == len(features):
        return matrix, places
    place = iter(places)
    sizes = (len(study.features[feature].columns) for feature in features)
    return matrix, [np.sort(np.concatenate([next(place) for _ in range(size)])) for size in sizes]


def scoring_for(study: Study, folds: Sequence[Fold]) -> Any:
    """The metric's name, which the fast scorers know, unless a fold lacks a class."""
    classes = study.metric.n_classes
    sides = (rows for fold in folds for rows in fold if len(rows))
    complete = classes < 3 or all(len(np.unique(study.y[rows])) == classes for rows in sides)
    return study.metric.name if complete else study.metric


def estimator_for(study: Study, model: ModelSummary, shape: Shape, scoring: Any) -> Any:
    """Calibration triples the cost of a fit, so it is done only if the metric needs it."""
    probabilities = study.metric.needs_probabilities or not isinstance(scoring, str)
    return quickened(build(model, shape, probabilities), shape.rows, study.metric.n_classes)


def behind_scaler(estimator: Any) -> Pipeline:
    """The estimator with imputing and scaling of its own, to be learnt in each fold."""
    return Pipeline([*numeric_steps(), ("model", estimator)]).set_params(
        impute__add_indicator=False
    )


def importance_getter(model: ModelSummary) -> Any:
    return _root_gains if model.name == "boosting" else "auto"


def _root_gains(fitted: Any) -> FloatArray:
    # Scorers square what a getter gives before they add up a feature's columns.
    return np.sqrt(split_gains(fitted[-1] if isinstance(fitted, Pipeline) else fitted))
