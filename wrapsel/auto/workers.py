"""Local processes that run jobs. Each reads the study once and uses one core."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from wrapsel.stages.job import Job, Result
from wrapsel.stages.study import Study

RunJob = Callable[[Job[Any]], Any]
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def run_here(study: Study, job: Job[Result]) -> Result:
    """On one core, so that workers do not crowd each other and sums keep their order."""
    with threadpool_limits(1):
        return job(study)


class Workers:
    """The processes start at once, so that their imports overlap with reading the data."""

    def __init__(self, count: int | None = None) -> None:
        self.count = count or joblib.cpu_count()
        self._folder = tempfile.TemporaryDirectory(prefix="wrapsel-")
        self._pool = None
        if self.count > 1:
            self._pool = ProcessPoolExecutor(
                self.count, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
            )
            self._pool.submit(os.getpid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._folder.cleanup()

    def serving(self, study: Study) -> RunJob:
        """A function that runs one job of this study. Threads may call it at the same time."""
        if (pool := self._pool) is None:
            return partial(run_here, study)
        path = Path(tempfile.mkdtemp(dir=self._folder.name)) / "study.joblib"
        joblib.dump(study, path)
        return lambda job: pool.submit(_run_stored, path, job).result()


def _follow(parent: int) -> None:
    """End with the parent, even when that is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    import_module("wrapsel.auto.search")


def _run_stored(path: Path, job: Job[Result]) -> Result:
    return job(_stored(path))


@lru_cache(maxsize=1)
def _stored(path: Path) -> Study:
    study: Study = joblib.load(path)
    return study
