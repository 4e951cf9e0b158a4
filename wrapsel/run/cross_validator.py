"""A study as the objective of a search. Each fold learns the encoding from its training rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from wrapsel.features.encoding import encode, outcome_matrix
from wrapsel.features.frames import as_frame
from wrapsel.models.extra_trees import quickened
from wrapsel.models.intake import Intake
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import Batch, FloatArray, Fold, IntArray, Subset
from wrapsel.run.setup import set_up
from wrapsel.run.study import Study
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.learner import take_rows
from wrapsel.scoring.metric import Predictions
from wrapsel.scoring.problem import Problem, Scorer
from wrapsel.search.features import Features


class EncodedFold:
    """One split and some features, which its scorers number in the order given."""

    def __init__(self, study: Study, split: Fold, features: Sequence[int], seed: int) -> None:
        self.features = tuple(features)
        self.scorers: dict[str, Scorer] = {}
        self._study, self._split = study, split
        self._rows = np.concatenate(split)
        self._shape = study.shape(split.train, seed)
        self._matrices: dict[Intake, tuple[Any, IntArray]] = {}

    def score(self, model: ModelSummary, features: Sequence[int] | None = None) -> float:
        """By the study's feature numbers; by default on all of this fold's."""
        wanted = set(self.features if features is None else features)
        subset = tuple(at for at, feature in enumerate(self.features) if feature in wanted)
        return float(self.scorer(model, len(subset)).score([subset], folds=[0])[0, 0])

    def predict(self, model: ModelSummary) -> Predictions:
        """The test rows' predictions, from all of the features."""
        fitter = Fitter(self._problem(model, len(self.features), probabilities=True))
        everything, (train, test) = tuple(range(len(self.features))), fitter.problem.folds[0]
        table = fitter.table(everything)
        fitted = fitter.fit(everything, table, train)
        return self._study.metric.predict(fitted, take_rows(table, test))

    def scorer(self, model: ModelSummary, size: int) -> Scorer:
        """`size` matters only to a family whose arguments follow the number of features."""
        study, shape = self._study, replace(self._shape, features=size)
        key = repr((model.name, study.family(model).arguments(model.params, shape)))
        if key not in self.scorers:
            # Calibration triples the cost of a fit, so it is done only if the metric needs it.
            probabilities = study.metric.needs_probabilities or not isinstance(self._scoring, str)
            self.scorers[key] = choose_scorer(self._problem(model, size, probabilities))
        return self.scorers[key]

    @cached_property
    def _scoring(self) -> Any:
        """The metric's name, which the fast scorers know, unless a side lacks a class."""
        metric, y = self._study.metric, self._study.y
        counts = (len(np.unique(y[rows])) for rows in self._split if len(rows))
        complete = metric.n_classes < 3 or all(count == metric.n_classes for count in counts)
        return metric.name if complete and metric.is_stock else metric

    def _problem(self, model: ModelSummary, size: int, probabilities: bool) -> Problem:
        study, shape = self._study, replace(self._shape, features=size)
        setup, count = set_up(study, model, shape, probabilities), shape.rows
        matrix, columns = self._encoded(setup.intake)
        weights = study.weights_of(self._rows)
        return Problem(
            quickened(setup.estimator, count, shape.classes),
            matrix,
            study.y[self._rows],
            [Fold(*np.split(np.arange(len(self._rows)), [count]))],
            self._blocks(columns),
            self._scoring,
            None if weights is None else weights / weights[:count].mean(),
            variances=matrix[:count].var(axis=0) if setup.intake.scales else None,
            rule=study.rule.take(self._rows),
            origin=setup.origin,
            sources=setup.sources([study.columns[at] for at in columns.tolist()]),
            required=tuple(at for at, one in enumerate(self.features) if one in study.forced),
            categorical=np.flatnonzero(
                study.n_levels[columns] * (setup.intake.form != "dummies")
            ).tolist(),
            by_gain=True,
        )

    def _encoded(self, intake: Intake) -> tuple[Any, IntArray]:
        """The training rows and then the test rows, and the study's column behind each input."""
        if intake not in self._matrices:
            study, columns = self._study, np.sort(self._study.columns_of(self.features))
            names = [study.columns[at] for at in columns.tolist()]
            if intake.form == "frame":
                matrix = as_frame(study.origin.table[names], intake).iloc[self._rows]
                owners = np.arange(len(columns))
            else:
                values = study.values[np.ix_(self._rows, columns)]
                outcome = outcome_matrix(study.y[self._split.train], study.task == "classification")
                matrix, owners = encode(values, study.n_levels[columns], names, outcome, intake)
            self._matrices[intake] = matrix, columns[owners]
        return self._matrices[intake]

    def _blocks(self, columns: IntArray) -> list[IntArray]:
        """Each feature's inputs."""
        numbers = np.empty(len(self._study.features), dtype=np.intp)
        numbers[list(self.features)] = np.arange(len(self.features))
        return Features(numbers[self._study.features.owners[columns]], (), None).blocks()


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
