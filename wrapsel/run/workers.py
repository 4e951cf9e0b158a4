"""Local processes that run jobs. Each reads the study once and uses one core."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import joblib
from threadpoolctl import threadpool_limits

from wrapsel.run.jobs.base import Job, Result
from wrapsel.run.stoppable import in_thread, result_of, start_processes
from wrapsel.run.study import Study

RunJob = Callable[[Job[Any]], Any]
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def run_here(study: Study, job: Job[Result], stop: Future[None] | None = None) -> Result:
    """On one core, so that workers do not crowd each other and sums keep their order."""

    def run() -> Result:
        with threadpool_limits(1):
            return job(study)

    return result_of(in_thread(run), job.time_limit(study), f"The job {job.name}", stop)


class Workers:
    """The processes start at once, so that their imports overlap with reading the data.

    A single worker is a thread, unless it must stand `apart`.
    """

    def __init__(self, count: int | None = None, apart: bool = False) -> None:
        self.count = count or joblib.cpu_count()
        self._folder = tempfile.TemporaryDirectory(prefix="wrapsel-")
        self._stopped: Future[None] = Future()
        self._handing_over = threading.Lock()
        self._pool = None
        if self.count > 1 or apart:
            self._pool = start_processes(self.count, "wrapsel.run.schedule", _ONE_THREAD)
            self._pool.submit(os.getpid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    def stop(self) -> None:
        """End the processes, and free every thread that waits for a job."""
        if not self._stopped.done():
            self._stopped.set_result(None)
            if self._pool:
                with self._handing_over:
                    self._pool.shutdown(kill_workers=True)

    def serving(self, study: Study) -> RunJob:
        """A function that runs one job of this study. Threads may call it at the same time."""
        if (pool := self._pool) is None:
            return partial(run_here, study, stop=self._stopped)
        path = Path(tempfile.mkdtemp(dir=self._folder.name)) / "study.joblib"
        joblib.dump(study, path)

        def run(job: Job[Result]) -> Result:
            # loky prints a traceback if it is shut down before it has taken a job in.
            with self._handing_over:
                future, until = pool.submit(_run_stored, path, job), time.monotonic() + 1
                while not (future.running() or future.done()) and time.monotonic() < until:
                    time.sleep(0.001)
            return result_of(future, job.time_limit(study), f"The job {job.name}", self._stopped)

        return run


def _run_stored(path: Path, job: Job[Result]) -> Result:
    return job(_stored(path))


@lru_cache(maxsize=1)
def _stored(path: Path) -> Study:
    study: Study = joblib.load(path)
    return study
