"""A real scheduler and two worker processes."""

import logging
from contextlib import ExitStack

import joblib
import pytest
from distributed import Client
from sklearn.tree import DecisionTreeClassifier

from tests.integration.processes import QUICK, eventually, free_port, running
from tests.tables import customers, saved
from wrapsel import SequentialFeatureSelector
from wrapsel.flows import retrain
from wrapsel.settings import Settings

pytestmark = pytest.mark.integration
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads", 1, "--no-nanny", *LOOPBACK]
    with ExitStack() as stack:
        scheduler = ["scheduler", "--port", port, *LOOPBACK]
        stack.enter_context(running("dask", *scheduler, log=folder / "scheduler.log"))
        workers = [
            stack.enter_context(running("dask", *worker, log=folder / f"{number}.log"))
            for number in range(2)
        ]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client, workers


@pytest.fixture(scope="module")
def run(prefect_server, cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    given = {"data": saved(customers(), folder), "store": str(folder), "dry_run": True, **QUICK}
    return lambda local=False: retrain(
        Settings(**given, dask=None if local else cluster[0].scheduler.address)
    )


@pytest.fixture(scope="module")
def local(run):
    return run(local=True)


def studies_held(client):
    def held(dask_worker):
        return sum(name.startswith("wrapsel-study") for name in dask_worker.plugins)

    return list(client.run(held).values())


def jobs_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def on_stage(monkeypatch, words, action):
    def announce(message, level=logging.INFO):
        if message.startswith(words):
            action()

    monkeypatch.setattr("wrapsel.tasks.jobs.announce", announce)


def test_the_cluster_gives_the_local_result_and_holds_the_table_only_meanwhile(
    cluster, run, local, monkeypatch
):
    client, held = cluster[0], []
    on_stage(monkeypatch, "Searching", lambda: held.extend(studies_held(client)))
    assert run() == local
    assert held == [1, 1]
    assert all(jobs_done(client).values())
    eventually(lambda: studies_held(client) == [0, 0], 60)


def test_workers_that_cannot_reach_prefect_still_do_the_jobs(cluster, run, local, monkeypatch):
    monkeypatch.setattr("wrapsel.tasks.cluster.Cluster._workers_reach_prefect", lambda _: False)
    before = sum(jobs_done(cluster[0]).values())
    assert run() == local
    assert sum(jobs_done(cluster[0]).values()) > before


def test_a_selector_works_under_joblibs_dask_backend(cluster):
    table = customers(200)
    X, y = table.select_dtypes("number"), table["churn"]
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    before = sum(jobs_done(cluster[0]).values())
    with joblib.parallel_config("dask", client=cluster[0]):
        spread = SequentialFeatureSelector(tree, n_features_to_select=2, n_jobs=-1).fit(X, y)
    alone = SequentialFeatureSelector(tree, n_features_to_select=2).fit(X, y)
    assert spread.get_support().tolist() == alone.get_support().tolist()
    assert sum(jobs_done(cluster[0]).values()) > before


def test_a_worker_killed_in_a_job_does_not_change_the_result(cluster, run, local, monkeypatch):
    client, workers = cluster

    def die_in_the_next_job():
        import os

        from wrapsel.tasks import cluster

        cluster.run_here = lambda *_: os.kill(os.getpid(), 9)

    doomed = list(jobs_done(client))[:1]
    on_stage(monkeypatch, "Searching", lambda: client.run(die_in_the_next_job, workers=doomed))
    assert run() == local
    assert sum(worker.poll() is None for worker in workers) == 1
