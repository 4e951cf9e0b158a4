"""The search's jobs as mapped tasks, with checkpoints in the store."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from prefect.futures import as_completed
from prefect.task_runners import TaskRunner

from wrapsel.records.schema import Record
from wrapsel.registry.checkpoints import Checkpoints
from wrapsel.run.jobs.base import Job
from wrapsel.run.workers import RunJob
from wrapsel.tasks.progress import announce
from wrapsel.tasks.retries import step

_DOING = {
    "screen": "Screening columns",
    "race": "Racing model families",
    "tune": "Tuning the leaders",
    "select": "Searching subsets",
    "assess": "Scoring each fold's winner",
    "steady": "Weighing the live version's columns",
}
_PERCENT = {"screen": 25, "race": 35, "tune": 45, "select": 75}


@step
def run_job(name: str, work: Callable[[], Record]) -> Any:
    """The job comes inside a function, which neither Prefect nor Dask takes apart."""
    return work()


@dataclass(frozen=True)
class MappedJobs:
    """Runs a stage's jobs on a task runner, but for those that an earlier attempt finished."""

    runner: TaskRunner[Any]
    run: RunJob
    checkpoints: Checkpoints | None
    scope: str
    """What else the results depend on, beside the job and the checkpoints' own run key."""
    advance: Callable[[float], None]
    """Told the percentage of the run that is done, after each stage."""

    def __call__(self, jobs: Sequence[Job[Any]]) -> list[Record]:
        results = {at: done for at, job in enumerate(jobs) if (done := self._restored(job))}
        waiting = [at for at in range(len(jobs)) if at not in results]
        reused = f", {len(results)} of them resumed" if results else ""
        announce(f"{_DOING[jobs[0].stage]}: {len(jobs)} job{'s' * (len(jobs) > 1)}{reused}")
        if waiting:
            futures = self.runner.map(
                run_job.with_options(name=jobs[0].stage, task_run_name="{name}"),
                {
                    "name": [jobs[at].name for at in waiting],
                    "work": [partial(self.run, jobs[at]) for at in waiting],
                },
            )
            places = dict(zip(futures, waiting, strict=True))
            for future in as_completed(list(futures)):
                at = places[future]
                results[at] = future.result()
                if self.checkpoints:
                    self.checkpoints.put(
                        self._key(jobs[at]), results[at].model_dump_json().encode()
                    )
        self.advance(_PERCENT.get(jobs[0].stage, 85))
        return [results[at] for at in range(len(jobs))]

    def forget(self) -> None:
        if self.checkpoints:
            self.checkpoints.clear()

    def _restored(self, job: Job[Any]) -> Record | None:
        content = self.checkpoints.get(self._key(job)) if self.checkpoints else None
        return job.result_type.model_validate_json(content) if content else None

    def _key(self, job: Job[Any]) -> str:
        inputs = f"{self.scope}{replace(job, deadline=None)!r}"
        return f"{job.stage}-{hashlib.sha256(inputs.encode()).hexdigest()[:24]}"
