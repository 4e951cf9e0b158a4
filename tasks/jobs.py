"""The search's jobs as mapped tasks, with checkpoints in the store."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from prefect.futures import as_completed

from wrapsel.errors import DataError
from wrapsel.records.schema import Record
from wrapsel.registry.checkpoints import Checkpoints
from wrapsel.registry.registry import Registry
from wrapsel.release.progress import announce
from wrapsel.release.provenance import run_key
from wrapsel.release.sequence import Runner
from wrapsel.release.training import Training
from wrapsel.run.jobs.base import Job
from wrapsel.run.schedule import RunJobs
from wrapsel.settings import Settings
from wrapsel.tasks.executors import Executor, open_executor
from wrapsel.tasks.retries import step

_DOING = {
    "screen": "Screening columns",
    "race": "Racing model families",
    "tune": "Tuning the leaders",
    "select": "Searching subsets",
    "size": "Scoring the size that was asked for",
    "assess": "Scoring each fold's winner",
    "steady": "Weighing the live version's columns",
}
_PERCENT = {"screen": 25, "race": 35, "tune": 45, "select": 75}


@step
def run_job(name: str, work: Callable[[], Record]) -> Any:
    """The job comes inside a function, which neither Prefect nor Dask takes apart."""
    return work()


class MappedJobs(AbstractContextManager["MappedJobs"]):
    """Runs a stage's jobs on a task runner, but for those that an earlier attempt finished.

    `advance` is told the percentage of the run that is done, after each stage.
    """

    def __init__(self, settings: Settings, advance: Callable[[float], None]) -> None:
        self._settings, self._advance = settings, advance
        self._checkpoints: Checkpoints | None = None

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # A run that was refused would only be refused again.
        if self._checkpoints and (error is None or isinstance(error, DataError)):
            self._checkpoints.clear()

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        with open_executor(self._settings) as executor:
            yield partial(self._start, executor)

    def _start(self, executor: Executor, training: Training) -> RunJobs:
        settings = self._settings
        self._runner, self._run = executor.serving(training.study)
        # What else the results depend on, beside the job and the run's key.
        self._scope = repr(training.division.identity)
        if not settings.dry_run:
            key = run_key(training.table.digest, settings)
            self._checkpoints = Registry(settings.store, settings.model_name).checkpoints(key)
        return self._map

    def _map(self, jobs: Sequence[Job[Any]]) -> list[Record]:
        results = {at: done for at, job in enumerate(jobs) if (done := self._restored(job))}
        waiting = [at for at in range(len(jobs)) if at not in results]
        reused = f", {len(results)} of them resumed" if results else ""
        announce(f"{_DOING[jobs[0].stage]}: {len(jobs)} job{'s' * (len(jobs) > 1)}{reused}")
        if waiting:
            futures = self._runner.map(
                run_job.with_options(name=jobs[0].stage, task_run_name="{name}"),
                {
                    "name": [jobs[at].name for at in waiting],
                    "work": [partial(self._run, jobs[at]) for at in waiting],
                },
            )
            places = dict(zip(futures, waiting, strict=True))
            for future in as_completed(list(futures)):
                at = places[future]
                results[at] = future.result()
                if self._checkpoints:
                    self._checkpoints.put(
                        self._key(jobs[at]), results[at].model_dump_json().encode()
                    )
        self._advance(_PERCENT.get(jobs[0].stage, 85))
        return [results[at] for at in range(len(jobs))]

    def _restored(self, job: Job[Any]) -> Record | None:
        content = self._checkpoints.get(self._key(job)) if self._checkpoints else None
        return job.result_type.model_validate_json(content) if content else None

    def _key(self, job: Job[Any]) -> str:
        inputs = f"{self._scope}{replace(job, deadline=None)!r}"
        return f"{job.stage}-{hashlib.sha256(inputs.encode()).hexdigest()[:24]}"
