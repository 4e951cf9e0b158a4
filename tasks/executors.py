"""Where a run's jobs are done: in local processes, or on a Dask cluster."""

import threading
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, ExitStack
from importlib.util import find_spec
from typing import Any, Protocol

from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from wrapsel.errors import SettingsError, WrapselError
from wrapsel.release.progress import announce
from wrapsel.run.jobs.base import Job
from wrapsel.run.stoppable import needs_process
from wrapsel.run.study import Study
from wrapsel.run.workers import RunJob, Workers
from wrapsel.settings import Settings

_RESTARTS = 2


class Executor(Protocol):
    def serving(self, study: Study) -> tuple[TaskRunner[Any], RunJob]:
        """A started task runner, and the function with which its tasks run a job."""
        ...


def open_executor(settings: Settings) -> AbstractContextManager[Executor]:
    if settings.dask is None:
        return Processes(settings.workers, needs_process(settings))
    if find_spec("prefect_dask") is None:
        raise SettingsError(
            "Running on Dask needs the extra named dask. Install wrapsel[dask] here and on the "
            "cluster, or leave out --dask."
        )
    from wrapsel.tasks.cluster import connect

    return connect(settings.dask)


class Processes(ExitStack):
    """Local workers. If one dies, fewer start afresh, since the usual cause is lack of memory."""

    def __init__(self, count: int | None, apart: bool = False) -> None:
        super().__init__()
        self._workers = self.enter_context(Workers(count, apart))
        self._restarting = threading.Lock()
        self._restarts = 0

    def serving(self, study: Study) -> tuple[TaskRunner[Any], RunJob]:
        self._study, self._run = study, self._workers.serving(study)
        runner: TaskRunner[Any] = ThreadPoolTaskRunner(max_workers=self._workers.count)
        return self.enter_context(runner), self._run_job

    def __exit__(self, *details: Any) -> bool | None:
        # The runner waits for its threads, and they for their jobs, so the workers go first.
        with self._restarting:
            self._workers.stop()
        return super().__exit__(*details)

    def _run_job(self, job: Job[Any]) -> Any:
        while True:
            run = self._run
            try:
                return run(job)
            except BrokenExecutor as error:
                with self._restarting:
                    if self._run is run:
                        self._restart(job, error)

    def _restart(self, job: Job[Any], error: BrokenExecutor) -> None:
        if self._restarts == _RESTARTS:
            raise WrapselError(
                f"Worker processes died {_RESTARTS + 1} times, last while {job.name} was running. "
                "The usual cause is lack of memory: use fewer --workers or a larger machine. "
                "The same command resumes the run."
            ) from error
        self._restarts += 1
        announce("A worker process died; starting the workers again")
        self._workers = self.enter_context(Workers(max(1, self._workers.count // 2), apart=True))
        self._run = self._workers.serving(self._study)
