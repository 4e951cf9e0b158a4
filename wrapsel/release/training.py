"""A checked and divided table, on which pipelines are fitted and tested."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass
from functools import cached_property, partial

import pandas as pd
from joblib import parallel_config
from sklearn.pipeline import Pipeline

from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped
from wrapsel.errors import RefusedError, ResourceError, SettingsError, WrapselError, out_of_memory
from wrapsel.features.pipeline import pipeline_input
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.records.schema import Label
from wrapsel.records.selection import Choice
from wrapsel.release.inspection import Inspection
from wrapsel.run.division import Division, weights_of
from wrapsel.run.final_fit import FinalFit
from wrapsel.run.labels import target_numbers
from wrapsel.run.prepare import build_study
from wrapsel.run.significance import Tested, featureless
from wrapsel.run.stoppable import (
    Value,
    in_thread,
    needs_process,
    patience,
    result_of,
    start_processes,
)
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

    @property
    def labels(self) -> list[Label]:
        """The user's labels in the order of the class numbers."""
        return list(self.study.labels)

    @property
    def roles(self) -> Roles:
        return Roles(**self.settings.roles)

    def fit(
        self, columns: Sequence[str], model: ModelSummary, rows: IntArray, portable: bool = False
    ) -> Pipeline:
        """A `portable` pipeline also reads the file's own spellings, which makes it slower."""
        # Of other estimators it is not known that threads leave their result the same.
        threads = (self.settings.workers or -1) if model.name in FAMILIES else 1
        work = self._final_fit.job(columns, model, rows, portable, self.settings.workers)
        # A fit on more cells than the search had may take that much longer.
        size = max(1, len(rows) / len(self.study.y)) * max(1, len(columns) / _SEARCHED_COLUMNS)
        return self._awaited(partial(_fitted, work, model, threads), size)

    def check(self, choice: Choice) -> None:
        """Raise unless the pipeline to publish is the model that the search scored."""
        self._awaited(partial(_fitted, self._final_fit.check(choice), choice.model, 1), size=1)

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

    @property
    def _final_fit(self) -> FinalFit:
        return FinalFit(self.table, self.study, self.roles, self.division.rule)

    @cached_property
    def _process(self) -> Executor:
        return start_processes(1, __name__)

    def _awaited(self, fit: Callable[[], Value], size: float) -> Value:
        seconds = size * (patience(self.settings) or 0) or None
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


def _fitted(fit: Callable[[], Value], model: ModelSummary, threads: int) -> Value:
    # Warnings are recorded too, since scikit-learn's threads can undo a filter.
    with (
        warnings.catch_warnings(record=True, action="ignore"),
        parallel_config("threading", n_jobs=threads),
    ):
        try:
            return fit()
        except WrapselError:
            raise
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
    live, asked = inspection.live, settings.model_dump(mode="json", include={"model", "estimator"})
    is_proven = live is not None and asked.items() <= live.manifest.settings.items()
    roles = Roles(**settings.roles)
    study = build_study(table, division.train, inspection.excluded, roles, settings, is_proven)
    return Training(table, settings, inspection, division, study)
