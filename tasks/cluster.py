"""Runs the jobs on a Dask cluster. Only this module needs the `dask` extra."""

import os
import pickle
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import httpx
from distributed import KilledWorker, Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker
from prefect.settings import get_current_settings
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner
from prefect_dask import DaskTaskRunner

from wrapsel.errors import SettingsError, WrapselError
from wrapsel.release.progress import announce
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import Study
from wrapsel.run.workers import RunJob, run_here

_WAIT_FOR_A_WORKER = 120
_MOST_RELAYS = 256


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    """Fail now, not after the table is read, if the cluster cannot take work."""
    with ExitStack() as stack:
        runner = stack.enter_context(DaskTaskRunner(address=address))
        try:
            runner.client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER)
        except (OSError, ValueError) as error:
            raise SettingsError(
                f"The Dask cluster at {address} cannot take work ({error}). Check the address, "
                "and that its scheduler and at least one worker are running."
            ) from error
        try:
            yield Cluster(runner, stack)
        except KilledWorker as error:
            raise WrapselError(
                "A job ended every Dask worker that tried it. The usual cause is lack of memory: "
                "give each worker more. The same command resumes the run."
            ) from error


class Cluster:
    def __init__(self, runner: DaskTaskRunner, stack: ExitStack) -> None:
        self._runner, self._stack, self._client = runner, stack, runner.client

    def serving(self, study: Study) -> tuple[TaskRunner[Any], RunJob]:
        key = f"wrapsel-study-{uuid.uuid4().hex}"
        try:
            self._client.register_plugin(_Release(key, self._client.id), name=key)
            self._client.register_plugin(_Held(study), name=key)
        except (ImportError, pickle.UnpicklingError) as error:
            raise SettingsError(
                f"The Dask cluster cannot load the run ({error}). Install the same version of "
                "wrapsel[dask] on its scheduler and workers."
            ) from error
        run = partial(_run_held, key)
        if self._workers_reach_prefect():
            return self._runner, run
        announce("The Dask workers cannot reach the Prefect server, so tasks report from here")
        relays: TaskRunner[Any] = ThreadPoolTaskRunner(max_workers=_MOST_RELAYS)
        self._stack.enter_context(relays)
        # The client closes first, which frees any thread that still waits for a job.
        self._stack.callback(self._client.close)
        return relays, lambda job: self._client.submit(partial(run, job), pure=False).result()

    def _workers_reach_prefect(self) -> bool:
        answers = self._client.run(_reaches, get_current_settings().api.url, on_error="return")
        return {answer is True for answer in answers.values()} == {True}


class _Held(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, and to any that joins or restarts."""

    def __init__(self, study: Study) -> None:
        self.study, self._secrets = study, study.settings.secrets

    def setup(self, worker: Worker) -> None:
        os.environ.update(self._secrets)


class _Release(SchedulerPlugin):
    """Frees the study when its run's client goes, even if that was killed."""

    def __init__(self, key: str, client: str) -> None:
        self._key, self._client = key, client

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._key)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._key)


def _run_held(key: str, job: Job[Any]) -> Any:
    held = get_worker().plugins[key]
    assert isinstance(held, _Held)
    return run_here(held.study, job)


async def _reaches(api: str) -> bool:
    async with httpx.AsyncClient(timeout=10) as client:
        return (await client.get(f"{api}/health")).is_success
