import os
import signal
from contextlib import suppress

import dask
import pytest
from prefect import flow, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitCreate

from tests.integration.processes import free_port
from wrapsel.errors import DataError, SettingsError, WrapselError
from wrapsel.settings import Settings
from wrapsel.tasks.deployed import _held, check_deployable
from wrapsel.tasks.executors import Processes, open_executor
from wrapsel.tasks.retries import step

pytestmark = pytest.mark.xdist_group("flows")
TABLE = {"data": "/data/a.csv", "target": "y"}


@pytest.mark.parametrize(("error", "tries"), [(OSError, 3), (DataError, 1), (KeyError, 1)])
def test_only_a_fault_that_may_pass_is_retried(prefect_server, error, tries):
    calls = []

    def failing():
        calls.append(1)
        raise error("no")

    with suppress(error):
        flow(lambda: step(failing).with_options(retry_delay_seconds=0)(), name="retrying")()
    assert len(calls) == tries


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"store": "/store"}, "a name"),
        ({"name": "m"}, "its store"),
        ({"name": "m", "store": "s3://b", "data": "a.csv"}, "its data"),
    ],
)
def test_a_deployed_run_needs_a_name_and_fixed_places(given, cause):
    with pytest.raises(SettingsError, match=cause):
        check_deployable(Settings(**TABLE | given))


def test_a_turn_whose_lease_the_server_forgot_is_taken_in_the_end(prefect_server, monkeypatch):
    monkeypatch.setattr("wrapsel.tasks.deployed._LONGEST_WAIT_SECONDS", 2)
    forgotten = GlobalConcurrencyLimitCreate(name="forgotten", limit=1, active_slots=1)

    @flow
    def taken():
        with get_client(sync_client=True) as client:
            client.create_global_concurrency_limit(forgotten)
            with _held("forgotten"):
                during = client.read_global_concurrency_limit_by_name("forgotten").active_slots
            return during, client.read_global_concurrency_limit_by_name("forgotten").active_slots

    assert taken() == (1, 0)


def test_dask_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setattr("wrapsel.tasks.executors.find_spec", lambda _: None)
    with pytest.raises(SettingsError, match=r"wrapsel\[dask\]"):
        open_executor(Settings(**TABLE, dask="tcp://127.0.0.1:9"))


def test_a_scheduler_that_does_not_answer_is_a_clear_error():
    settings = Settings(**TABLE, dask=f"tcp://127.0.0.1:{free_port()}")
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "200ms"}),
        pytest.raises(SettingsError, match="cannot take work"),
        open_executor(settings),
    ):
        pass


@pytest.mark.integration
def test_dead_worker_processes_are_replaced_but_not_for_ever(prefect_server, tmp_path):
    def dies_once(_study):
        with suppress(FileExistsError):
            (tmp_path / "died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    def always_dies(_study):
        os.kill(os.getpid(), signal.SIGKILL)

    for job, name in ((dies_once, "unlucky"), (always_dies, "greedy")):
        job.name, job.time_limit = name, lambda _: None

    @flow
    def search():
        with Processes(2) as processes:
            _, run = processes.serving(None)
            assert run(dies_once) == "done"
            run(always_dies)

    with pytest.raises(WrapselError, match=r"greedy.*memory"):
        search()
