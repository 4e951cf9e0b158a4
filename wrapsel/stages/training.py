"""A checked and divided table, on which pipelines are fitted and tested."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from joblib import parallel_config
from sklearn.pipeline import Pipeline

from wrapsel.data.checks.drift import compare_with_live
from wrapsel.data.checks.validation import validate
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.errors import RefusedError, SettingsError
from wrapsel.models.families import FAMILIES, Shape, build, uses_one_hot
from wrapsel.pipeline.assembly import fit_pipeline, pipeline_input
from wrapsel.records.checks import Validation
from wrapsel.records.manifest import Manifest, ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.records.profile import Drift
from wrapsel.records.schema import Column, Label
from wrapsel.settings import Settings
from wrapsel.stages.division import Division, divide, weights_of
from wrapsel.stages.guarding import guard
from wrapsel.stages.labels import class_order, target_numbers
from wrapsel.stages.noise import Tested, featureless
from wrapsel.stages.prepare import build_study
from wrapsel.stages.study import Study


@dataclass(frozen=True)
class Inspection:
    """What the checks and the guards found. There is no division if the checks failed."""

    validation: Validation
    excluded: dict[str, str]
    drift: tuple[Drift, ...] = ()
    division: Division | None = None
    incumbent: tuple[str, ...] = ()
    """The live version's columns, which the search should keep if it can."""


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


def inspect(table: Table, settings: Settings, live: Manifest | None = None) -> Inspection:
    """Check the table, compare it with the live version's, divide it and run the guards."""
    validation, roles = validate(table, settings), Roles(**settings.roles)
    changes, drift = (
        compare_with_live(table, live, (*settings.exclude, *roles.named)) if live else ([], [])
    )
    kind = "warnings" if settings.force else "problems"
    validation = validation.model_copy(update={kind: (*getattr(validation, kind), *changes)})
    if validation.problems:
        return Inspection(validation, {}, tuple(drift))
    division = divide(
        table, roles, settings, settings.holdout, live.split.identity if live else None
    )
    excluded, problems = guard(table, division.train, roles, settings)
    validation = validation.model_copy(update={"problems": tuple(problems)})
    return Inspection(validation, excluded, tuple(drift), division, _incumbent(live, settings))


def _incumbent(live: Manifest | None, settings: Settings) -> tuple[str, ...]:
    """None where the user has since asked another question, or for another trade of size."""
    asked = settings.model_dump(mode="json", include={"metric", "n_features", "tolerance", "share"})
    same = live and all(live.settings.get(key) == value for key, value in asked.items())
    return live.ranking if live and same else ()


def prepare(table: Table, settings: Settings, inspection: Inspection) -> Training:
    """Stop on any problem that the inspection found; otherwise set up the search."""
    if inspection.validation.problems or inspection.division is None:
        raise RefusedError([problem.message for problem in inspection.validation.problems])
    division = inspection.division
    study = build_study(
        table, division.train, inspection.excluded, Roles(**settings.roles), settings
    )
    return Training(table, settings, inspection, division, study)
