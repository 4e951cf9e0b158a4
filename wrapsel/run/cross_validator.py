"""A study as the objective of a search. Each fold learns the encoding from its training rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from wrapsel.features.encoding import encode, outcome_matrix
from wrapsel.models.extra_trees import quickened
from wrapsel.models.families import build, family_of
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import Batch, FloatArray, Fold, IntArray, Subset
from wrapsel.run.study import Study
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.metric import Predictions
from wrapsel.scoring.problem import Problem, Scorer


class EncodedFold:
    """One split and some features, which its scorers number in the order given."""

    def __init__(self, study: Study, split: Fold, features: Sequence[int], seed: int) -> None:
        self.features = tuple(features)
        self.scorers: dict[str, Scorer] = {}
        self._study, self._split = study, split
        self._rows = np.concatenate(split)
        self._shape = study.shape(split.train, seed)
        self._matrices: dict[bool, tuple[FloatArray, list[IntArray]]] = {}

    def score(self, model: ModelSummary, features: Sequence[int] | None = None) -> float:
        """By the study's feature numbers; by default on all of this fold's."""
        wanted = set(self.features if features is None else features)
        subset = tuple(at for at, feature in enumerate(self.features) if feature in wanted)
        return float(self.scorer(model, len(subset)).score([subset], folds=[0])[0, 0])

    def predict(self, model: ModelSummary) -> Predictions:
        """The test rows' predictions, from all of the features."""
        study, train, matrix = self._study, self._split.train, self._encoded(model)[0]
        options = {} if study.weights is None else {"sample_weight": study.weights[train]}
        fitted = self._estimator(model, len(self.features), probabilities=True)
        fitted.fit(matrix[: len(train)], study.y[train], **options)
        return study.metric.predict(fitted, matrix[len(train) :])

    def scorer(self, model: ModelSummary, size: int) -> Scorer:
        """`size` matters only to a family whose arguments follow the number of features."""
        family, study = family_of(model), self._study
        key = repr(
            (model.name, family.arguments(model.params, replace(self._shape, features=size)))
        )
        if key not in self.scorers:
            matrix, blocks = self._encoded(model)
            # Calibration triples the cost of a fit, so it is done only if the metric needs it.
            probabilities = study.metric.needs_probabilities or not isinstance(self._scoring, str)
            problem = Problem(
                self._estimator(model, size, probabilities),
                matrix,
                study.y[self._rows],
                [Fold(*np.split(np.arange(len(self._rows)), [len(self._split.train)]))],
                blocks,
                self._scoring,
                study.weights_of(self._rows),
                importance_getter=family.importance,
                variances=matrix[: len(self._split.train)].var(axis=0),
                rule=study.rule.take(self._rows),
            )
            self.scorers[key] = choose_scorer(problem)
        return self.scorers[key]

    @cached_property
    def _scoring(self) -> Any:
        """The metric's name, which the fast scorers know, unless a side lacks a class."""
        metric, y = self._study.metric, self._study.y
        counts = (len(np.unique(y[rows])) for rows in self._split if len(rows))
        complete = metric.n_classes < 3 or all(count == metric.n_classes for count in counts)
        return metric.name if complete else metric

    def _estimator(self, model: ModelSummary, size: int, probabilities: bool) -> Any:
        shape = replace(self._shape, features=size)
        return quickened(build(model, shape, probabilities), shape.rows, shape.classes)

    def _encoded(self, model: ModelSummary) -> tuple[FloatArray, list[IntArray]]:
        """The training rows and then the test rows, and each feature's columns among them."""
        study, train, one_hot = self._study, self._split.train, family_of(model).one_hot
        if one_hot not in self._matrices:
            # In the table's order, as the published pipeline has them.
            columns = np.sort(study.columns_of(self.features))
            values = study.values[np.ix_(self._rows, columns)]
            outcome = outcome_matrix(study.y[train], study.task == "classification")
            matrix, places = encode(values, study.n_levels[columns], outcome, one_hot)
            place = dict(zip(columns, places, strict=True))
            members = ([place[at] for at in study.blocks[one]] for one in self.features)
            self._matrices[one_hot] = matrix, [np.sort(np.concatenate(each)) for each in members]
        return self._matrices[one_hot]


class CrossValidator:
    """A `Scorer` whose feature i is each fold's own i-th best, so ties go to the better one.

    `orders` holds one order for every fold and one for all rows, or a single one for them all.
    `ranker` gives the importances in the model's place.
    """

    remembers_fits = False

    def __init__(
        self,
        study: Study,
        folds: Sequence[Fold],
        orders: Sequence[Sequence[int]],
        model: ModelSummary,
        seed: int,
        ranker: ModelSummary | None = None,
    ) -> None:
        rows = np.unique(np.concatenate([side for fold in folds for side in fold]))
        splits = [*folds, Fold(rows, rows[:0])]
        self.folds_differ = len(orders) > 1
        each = orders if self.folds_differ else [orders[0]] * len(splits)
        self.n_folds, self.n_features = len(folds), len(orders[-1])
        self._model, self._ranker = model, ranker or model
        self._folds = [
            EncodedFold(study, split, order[: self.n_features], seed)
            for split, order in zip(splits, each, strict=True)
        ]

    @property
    def name(self) -> str:
        return self._folds[0].scorer(self._model, self.n_features).name

    @property
    def reason(self) -> str:
        return self._folds[0].scorer(self._model, self.n_features).reason

    @property
    def problem(self) -> Problem:
        return self._folds[-1].scorer(self._model, self.n_features).problem

    @property
    def first_error(self) -> BaseException | None:
        scorers = (scorer for fold in self._folds for scorer in fold.scorers.values())
        return next(filter(None, (scorer.first_error for scorer in scorers)), None)

    def features_of(self, subset: Sequence[int], fold: int = -1) -> tuple[int, ...]:
        """The study's numbers for a subset's features."""
        features = self._folds[fold].features
        return tuple(features[at] for at in subset if at < len(features))

    def score(
        self, batch: Batch, folds: Sequence[int] | None = None, row_share: float = 1.0
    ) -> FloatArray:
        columns = []
        for fold in (self._folds[at] for at in (range(self.n_folds) if folds is None else folds)):
            # A filter's veto or a cost limit can leave a fold fewer features than all rows have.
            known, count = batch, len(fold.features)
            if count < self.n_features:
                known = [tuple(at for at in subset if at < count) for subset in batch]
            scorer = fold.scorer(self._model, max(1, len(batch[0])))
            columns.append(scorer.score(known, [0], row_share))
        return np.hstack(columns)

    def importance(self, subset: Subset, fold: int | None) -> FloatArray:
        encoded = self._folds[-1 if fold is None else fold]
        known = tuple(at for at in subset if at < len(encoded.features))
        importances = encoded.scorer(self._ranker, len(subset)).importance(known, 0)
        return np.pad(importances, (0, len(subset) - len(known)))
