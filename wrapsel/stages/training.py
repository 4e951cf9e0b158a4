"""A checked and divided table, on which pipelines are fitted and tested."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from joblib import parallel_config
from sklearn.pipeline import Pipeline

from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.errors import RefusedError, SettingsError
from wrapsel.models.families import FAMILIES, Shape, build, uses_one_hot
from wrapsel.pipeline.assembly import fit_pipeline, pipeline_input
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.records.schema import Column, Label
from wrapsel.settings import Settings
from wrapsel.stages.division import Division, weights_of
from wrapsel.stages.inspection import Inspection
from wrapsel.stages.labels import class_order, target_numbers
from wrapsel.stages.noise import Tested, featureless
from wrapsel.stages.prepare import build_study
from wrapsel.stages.study import Study


@dataclass(frozen=True)
class Training:
    table: Table
    settings: Settings
    inspection: Inspection
    division: Division
    study: Study

    @cached_property
    def labels(self) -> list[Label]:
        """The user's labels in the order of the class numbers."""
        return class_order(self.table, self.division.train, self.settings.positive)

    @property
    def roles(self) -> Roles:
        return Roles(**self.settings.roles)

    @property
    def all_rows(self) -> IntArray:
        return np.concatenate([self.division.train, self.division.holdout])

    def fit(
        self, columns: Sequence[str], model: ModelSummary, rows: IntArray, portable: bool = False
    ) -> Pipeline:
        """A `portable` pipeline also reads the file's own spellings, which makes it slower."""
        table, study = self.table, self.study
        smallest = study.shape(np.arange(len(study.y))).smallest_class
        estimator = build(
            model, Shape(study.task, len(rows), study.seed("model"), smallest, len(columns))
        )
        frame, target = table.frame[list(columns)].iloc[rows], table.target.iloc[rows]
        weights = weights_of(table, self.roles, rows)
        stated = {name: table.schema.columns[name] for name in columns}
        if not portable:
            stated = {name: Column(kind=column.kind) for name, column in stated.items()}
        # Of other estimators it is not known that threads leave their result the same.
        threads = (self.settings.workers or -1) if model.name in FAMILIES else 1
        # Warnings are recorded too, since scikit-learn's threads can undo a filter.
        with (
            warnings.catch_warnings(record=True, action="ignore"),
            parallel_config("threading", n_jobs=threads),
        ):
            try:
                return fit_pipeline(frame, target, estimator, uses_one_hot(model), stated, weights)
            except (ValueError, TypeError) as error:
                raise SettingsError(
                    f"The model {model.name!r} cannot be fitted: {str(error).rstrip('.')}. "
                    "Check its parameters, or name another."
                ) from error

    def test(self, pipeline: Pipeline, rows: IntArray) -> Tested:
        table, study = self.table, self.study
        frame = pipeline_input(table.frame[list(pipeline.feature_names_in_)].iloc[rows])
        return Tested(
            target_numbers(table, rows, self.labels),
            study.metric.predict(pipeline, frame, self.labels),
            weights_of(table, self.roles, rows),
            self.division.rule.take(rows),
            featureless(study.y, study.weights, study.metric.n_classes, len(rows)),
        )


def prepare(table: Table, settings: Settings, inspection: Inspection) -> Training:
    """Stop on any problem that the inspection found; otherwise set up the search."""
    if inspection.validation.problems or inspection.division is None:
        raise RefusedError([problem.message for problem in inspection.validation.problems])
    division = inspection.division
    study = build_study(
        table, division.train, inspection.excluded, Roles(**settings.roles), settings
    )
    return Training(table, settings, inspection, division, study)
