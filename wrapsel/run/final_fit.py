"""Fits the pipeline that is published, and checks that it is the model that was searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.errors import WrapselError
from wrapsel.features.frames import as_categories
from wrapsel.features.pipeline import fit_pipeline, pipeline_input
from wrapsel.models.classes import with_labels
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import FloatArray, Fold, IntArray
from wrapsel.records.schema import Column
from wrapsel.records.selection import Choice
from wrapsel.run.cross_validator import EncodedFold
from wrapsel.run.division import weights_of
from wrapsel.run.labels import tame_target
from wrapsel.run.setup import Setup, set_up
from wrapsel.run.study import FINAL, Study
from wrapsel.scoring.learner import learn
from wrapsel.scoring.metric import Predictions

# Two sets of predictions differ by what nine rows in ten stay under, since rounding can send a
# few rows down another branch of a tree.
_MOST_ROWS = 0.9
_ROUNDING = 1e-6
# The model's own noise is what another seed, without one row in this many, makes of it.
_LEFT_OUT_EVERY = 50
_NOISES = 2


@dataclass(frozen=True)
class FinalFit:
    table: Table
    study: Study
    roles: Roles
    rule: SplitRule
    """For all of the table's rows."""

    def job(
        self,
        columns: Sequence[str],
        model: ModelSummary,
        rows: IntArray,
        portable: bool,
        threads: int | None,
    ) -> Callable[[], Pipeline]:
        """The fit, to run anywhere. A `portable` pipeline also reads the file's own spellings."""
        study = self.study
        shape = study.shape(study.rows(FINAL), study.seed("model"), len(columns))
        setup = set_up(study, model, replace(shape, rows=len(rows), threads=threads), publish=True)
        y = tame_target(self.table, rows, list(study.labels), study.settings)
        return self._job(setup, columns, rows, y, portable)

    def check(self, choice: Choice) -> Callable[[], None]:
        """A job that fits both ways on one fold's rows, and raises unless they predict alike."""
        study, seed = self.study, self.study.seed("model")
        fold = study.inner_folds(FINAL)[-1]
        columns = [study.columns[at] for at in sorted(study.columns_of(choice.point.subset))]
        setup = set_up(
            study,
            choice.model,
            study.shape(fold.train, seed, len(choice.point.subset)),
            publish=True,
        )
        # The search finds wild values and tells levels apart once, on all of its rows.
        known = self._frame(columns, study.sample), None if study.labels else study.y
        fit = self._job(setup, columns, study.sample[fold.train], study.y[fold.train], True, known)
        rows = pipeline_input(self.table.frame[columns].iloc[study.sample[fold.test]])
        return partial(_compare, study, choice, fold, fit, rows)

    def _frame(self, columns: Sequence[str], rows: IntArray) -> pd.DataFrame:
        categorical = [self.study.columns[at] for at in np.flatnonzero(self.study.n_levels)]
        return as_categories(self.table.frame[list(columns)].iloc[rows], categorical)

    def _job(
        self,
        setup: Setup,
        columns: Sequence[str],
        rows: IntArray,
        y: np.ndarray,
        portable: bool,
        known: tuple[pd.DataFrame, FloatArray | None] | None = None,
    ) -> Callable[[], Pipeline]:
        stated = {name: self.table.schema.columns[name] for name in columns}
        if not portable:
            stated = {name: Column(kind=column.kind) for name, column in stated.items()}
        weights, labels = weights_of(self.table, self.roles, rows), self.study.labels
        fit_model = partial(_fitted_model, setup, labels, y, weights, self.rule.take(rows))
        frame = self._frame(columns, rows)
        return partial(fit_pipeline, frame, y, bool(labels), fit_model, setup.intake, stated, known)


def _fitted_model(
    setup: Setup,
    labels: Sequence[Any],
    y: np.ndarray,
    weights: FloatArray | None,
    rule: SplitRule,
    X: Any,
    names: Sequence[str],
) -> Any:
    """`names` holds the raw column behind each column of X."""
    target = np.array(labels)[y] if labels and setup.takes_labels else y
    model = learn(
        setup.follower().on(setup.sources(names), X, y)[0], X, target, weights, {}, lambda: rule
    )
    return with_labels(model, labels, X) if labels and not setup.takes_labels else model


def _compare(
    study: Study, choice: Choice, fold: Fold, fit: Callable[[], Pipeline], rows: pd.DataFrame
) -> None:
    def searched(train: IntArray, seed: int) -> Predictions:
        encoded = EncodedFold(study, Fold(train, fold.test), choice.point.subset, seed)
        return encoded.predict(choice.model)

    expected = searched(fold.train, study.seed("model"))
    gap = _gap(study.metric.predict(fit(), rows, list(study.labels)), expected)
    if gap <= _ROUNDING * (1 if study.labels else study.y.std()):
        return
    other = searched(np.delete(fold.train, np.s_[::_LEFT_OUT_EVERY]), study.seed("noise"))
    if not gap <= _NOISES * _gap(other, expected):
        raise WrapselError(
            f"On the same rows, the pipeline to publish and the search's {choice.model.name} "
            f"predict differently (by {gap:.3g}), so nothing was published. Use a model that "
            "depends only on its parameters and the rows that it is given."
        )


def _gap(first: Predictions, second: Predictions) -> float:
    if first.proba is None or second.proba is None:
        return float(np.quantile(np.abs(first.point - second.point), _MOST_ROWS))
    # Another label counts by how much likelier one of the two is, since a tie may go either way.
    rows = np.arange(len(first.point))
    labels = np.abs(first.proba[rows, first.point] - first.proba[rows, second.point])
    gaps = np.maximum(np.abs(first.proba - second.proba).max(axis=1), labels)
    return float(np.quantile(gaps, _MOST_ROWS))
