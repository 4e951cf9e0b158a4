"""The order of a run's steps. The flow, the tests and the benchmarks all follow this one."""

import operator
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from wrapsel.data.table import Table
from wrapsel.records.manifest import Manifest
from wrapsel.records.store import Publication
from wrapsel.release import publishing, steps
from wrapsel.release.earlier_search import find_search
from wrapsel.release.training import Training
from wrapsel.run.schedule import RunJobs, Schedule
from wrapsel.run.selection import Selection
from wrapsel.settings import Settings

Runner = Callable[[Training], RunJobs]


def in_this_thread(training: Training) -> RunJobs:
    return lambda jobs: [job(training.study) for job in jobs]


@dataclass
class Retraining:
    settings: Settings
    runner: AbstractContextManager[Runner] = field(
        default_factory=lambda: nullcontext(in_this_thread)
    )
    """Open from before the read, so that workers start meanwhile, until the search ends."""
    call: Callable[..., Any] = operator.call
    """Runs one step with its arguments."""
    nested: bool = True
    _seconds: dict[str, float] = field(default_factory=dict)

    def run(self, data_state: str | None = None) -> Publication | None:
        """None if the files are no longer in the `data_state` that a watcher saw."""
        settings = self.settings
        registry = self.call(steps.open_store, settings)
        with self.runner as runner:
            if data_state:
                table = self._timed("read", steps.read_arrival, settings, data_state)
            else:
                table = self._timed("read", steps.read, settings)
            if table is None:
                return None
            same: Publication | None = self.call(
                publishing.find_same_run, registry, table, settings
            )
            if same:
                return same
            training, selection = self.select(table, registry.live(), runner)
        return self.release(training, selection)

    def select(
        self, table: Table, live: Manifest | None = None, runner: Runner = in_this_thread
    ) -> tuple[Training, Selection]:
        inspection = self._timed("validate", steps.validate, table, self.settings, live)
        training = self._timed("split", steps.split, table, self.settings, inspection)
        schedule = Schedule(training.study, runner(training), inspection.incumbent)
        selection = schedule.run(self.nested, find_search(training) if live else None)
        self._seconds |= selection.seconds
        return training, selection

    def release(self, training: Training, selection: Selection) -> Publication:
        final = self._timed("fit", publishing.fit_final, training, selection)
        baseline = self._timed("fit", publishing.fit_baseline, training, selection)
        publication: Publication = self.call(
            publishing.publish, training, selection, final, baseline, self._seconds
        )
        return publication

    def _timed(self, stage: str, step: Callable[..., Any], *arguments: Any) -> Any:
        started = time.perf_counter()
        result = self.call(step, *arguments)
        self._seconds[stage] = self._seconds.get(stage, 0) + time.perf_counter() - started
        return result
