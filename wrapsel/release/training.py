"""A checked and divided table, on which pipelines are fitted and tested."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.pipeline import Pipeline

from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped
from wrapsel.errors import RefusedError, ResourceError, SettingsError, out_of_memory
from wrapsel.features.pipeline import fit_pipeline, pipeline_input
from wrapsel.models.families import build, family_of
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.records.schema import Column, Label
from wrapsel.release.inspection import Inspection
from wrapsel.run.division import Division, weights_of
from wrapsel.run.labels import class_order, tame_target, target_numbers
from wrapsel.run.prepare import build_study
from wrapsel.run.significance import Tested, featureless
from wrapsel.run.stoppable import in_thread, needs_process, patience, result_of, start_processes
from wrapsel.run.study import Study
from wrapsel.settings import Settings
from wrapsel.settings.catalogue import FAMILIES
from wrapsel.settings.secrets import concealed, secrets_of

_SEARCHED_COLUMNS = 100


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

    def fit(
        self, columns: Sequence[str], model: ModelSummary, rows: IntArray, portable: bool = False
    ) -> Pipeline:
        """A `portable` pipeline also reads the file's own spellings, which makes it slower."""
        table, study, settings = self.table, self.study, self.settings
        shape = study.shape(np.arange(len(study.y)), study.seed("model"), len(columns))
        estimator = build(model, replace(shape, rows=len(rows)))
        stated = {name: table.schema.columns[name] for name in columns}
        if not portable:
            stated = {name: Column(kind=column.kind) for name, column in stated.items()}
        target = table.target.iloc[rows]
        if not self.labels:
            target = pd.Series(tame_target(table, rows, [], settings))
        frame, weights = table.frame[list(columns)].iloc[rows], weights_of(table, self.roles, rows)
        work = partial(
            fit_pipeline, frame, target, estimator, family_of(model).one_hot, stated, weights
        )
        # Of other estimators it is not known that threads leave their result the same.
        threads = (settings.workers or -1) if model.name in FAMILIES else 1
        seconds = patience(settings)
        # A fit on more cells than the search had may take that much longer.
        size = max(1, len(rows) / len(study.y)) * max(1, len(columns) / _SEARCHED_COLUMNS)
        return self._awaited(partial(_fitted, work, model, threads), seconds and seconds * size)

    def inputs(self, columns: Sequence[str], rows: IntArray) -> pd.DataFrame:
        """Rows to score a pipeline on. A wild cell must not decide a score."""
        frame = self.table.frame[list(columns)].iloc[rows]
        return pipeline_input(clipped(frame, self.inspection.wild))

    def test(self, pipeline: Pipeline, rows: IntArray | None = None) -> Tested:
        """The pipeline's predictions of these rows, by default the holdout."""
        table, study = self.table, self.study
        rows = self.division.holdout if rows is None else rows
        y, limits = target_numbers(table, rows, self.labels), self.inspection.wild
        return Tested(
            y.clip(*limits[table.schema.target]) if table.schema.target in limits else y,
            study.metric.predict(
                pipeline, self.inputs(pipeline.feature_names_in_, rows), self.labels
            ),
            weights_of(table, self.roles, rows),
            self.division.rule.take(rows),
            featureless(study.y, study.weights, study.metric.n_classes, len(rows)),
        )

    @cached_property
    def _process(self) -> Executor:
        return start_processes(1, __name__)

    def _awaited(self, fit: Callable[[], Pipeline], seconds: float | None) -> Pipeline:
        if not needs_process(self.settings):
            return result_of(in_thread(fit), seconds, "A fit")
        try:
            return result_of(self._process.submit(fit), seconds, "A fit")
        except BaseException as error:
            vars(self).pop("_process").shutdown(kill_workers=True)
            if isinstance(error, BrokenExecutor):
                raise ResourceError(
                    "The process that fitted the model died. Either the model crashed or memory "
                    "ran out: mend the model, or use a larger machine."
                ) from None
            raise


def _fitted(fit: Callable[[], Pipeline], model: ModelSummary, threads: int) -> Pipeline:
    # Warnings are recorded too, since scikit-learn's threads can undo a filter.
    with (
        warnings.catch_warnings(record=True, action="ignore"),
        parallel_config("threading", n_jobs=threads),
    ):
        try:
            return fit()
        except MemoryError:
            raise out_of_memory(f"Fitting the model {model.name!r}") from None
        except Exception as error:  # the user's own code can raise anything
            cause = concealed(f"{type(error).__name__}: {error}", secrets_of(model.params))
            kind = ResourceError if isinstance(error, OSError) else SettingsError
            raise kind(
                f"The model {model.name!r} cannot be fitted. It raised {cause.rstrip('.')}. "
                "Mend that cause, or name another model."
            ) from None


def prepare(settings: Settings, inspection: Inspection) -> Training:
    """Stop on any problem that the inspection found; otherwise set up the search."""
    if inspection.validation.problems or inspection.division is None:
        raise RefusedError([problem.message for problem in inspection.validation.problems])
    table, division = inspection.table, inspection.division
    study = build_study(
        table, division.train, inspection.excluded, Roles(**settings.roles), settings
    )
    return Training(table, settings, inspection, division, study)
