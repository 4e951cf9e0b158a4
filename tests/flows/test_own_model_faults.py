"""A user's estimator that hangs, fails or holds a secret."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import joblib
import psutil
import pytest
import yaml
from prefect import get_client

import wrapsel
from tests.own_models import own
from tests.tables import customers, published, saved
from wrapsel.errors import SettingsError, WrapselError
from wrapsel.flows import retrain
from wrapsel.settings.loading import load_settings
from wrapsel.settings.secrets import with_references

pytestmark = pytest.mark.xdist_group("flows")
SECRET = "sk-4f9a1c77-valid"
QUICK = {"target": "churn", "name": "m", "method": "rfe", "n_features": 3, "outer_folds": 2}
# Of 1,000 rows, the trial fit has about 200, the search's up to 800, and the refit all.
STAGES = {"trial": 0, "search": 300, "refit": 900}


def settings_for(folder, **more):
    return QUICK | {"data": saved(customers(1000), folder), "store": str(folder / "store")} | more


def hanging(prefect_server, folder, stage, fault="hang", **more):
    """A command whose fit has begun to hang, and the processes below it."""
    marker = folder / "hanging"
    settings = settings_for(
        folder, **own(fault=fault, rows=STAGES[stage], marker=str(marker)), **more
    )
    (config := folder / "run.yaml").write_text(yaml.safe_dump(settings))
    process = subprocess.Popen(
        [sys.executable, "-m", "wrapsel", "run", "--config", config],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PREFECT_API_URL": prefect_server},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not marker.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    return process, psutil.Process(process.pid).children(recursive=True)


def ended(process, children):
    """Its stderr. The limits only keep a broken run from holding up the suite."""
    try:
        error = process.communicate(timeout=90)[1]
        alive = psutil.wait_procs(children, timeout=20)[1]
        assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
        return error
    finally:
        process.kill()
        for child in children:
            if child.is_running():
                child.kill()


@pytest.mark.integration
@pytest.mark.parametrize(
    ("stage", "fault", "workers", "stop"),
    [
        ("trial", "hang in C", 1, signal.SIGTERM),
        ("search", "hang in C", 1, signal.SIGINT),
        ("search", "hang", 2, signal.SIGTERM),
        ("refit", "hang", 1, signal.SIGINT),
    ],
)
def test_a_signal_ends_a_run_whose_fit_hangs(prefect_server, tmp_path, stage, fault, workers, stop):
    process, children = hanging(prefect_server, tmp_path, stage, fault, workers=workers)
    process.send_signal(stop)
    ended(process, children)
    assert process.returncode == {signal.SIGINT: 130, signal.SIGTERM: -signal.SIGTERM}[stop]
    assert not (tmp_path / "store/m/live.json").exists()


@pytest.mark.integration
def test_an_interrupted_command_hands_its_own_server_the_last_logs(tmp_path):
    """Otherwise Prefect spends a minute at exit on a server that is gone."""
    process, children = hanging("", tmp_path, "search", workers=1)
    process.send_signal(signal.SIGINT)
    assert ended(process, children).endswith("The same command resumes a run.\n")


@pytest.mark.integration
@pytest.mark.parametrize("stage", STAGES)
def test_the_budget_ends_a_run_whose_fit_hangs(prefect_server, tmp_path, stage):
    process, children = hanging(prefect_server, tmp_path, stage, "hang in C", budget=6, workers=1)
    error = ended(process, children)
    assert (process.returncode, "hangs" in error, "Traceback" in error) == (1, True, False), error


@pytest.mark.parametrize(
    ("fault", "stage", "cause"),
    [
        ("error", "trial", r"raised RuntimeError: no GPU for \$\{WRAPSEL_SECRET_API_TOKEN"),
        ("memory", "search", "ran out of memory. Use fewer --workers"),
        ("crash", "trial", "crashed or memory ran out"),
    ],
)
def test_a_failed_fit_names_its_true_cause(
    prefect_server, tmp_path, monkeypatch, fault, stage, cause
):
    for task in ("wrapsel.tasks.steps.split", "wrapsel.tasks.jobs.run_job"):
        monkeypatch.setattr(f"{task}.retry_condition_fn", lambda *_: False)
    model = own(fault=fault, rows=STAGES[stage], api_token=SECRET)
    with pytest.raises(WrapselError, match=cause):
        retrain(settings_for(tmp_path, **model, workers=1))


def stored_bytes(folder):
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())
        if path.suffix == ".joblib":
            yield repr(vars(joblib.load(path)[-1])).encode()


@pytest.mark.parametrize("given", [SECRET, "${MY_TOKEN}"])
def test_no_secret_is_stored(prefect_server, tmp_path, monkeypatch, given):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    monkeypatch.setattr("wrapsel.registry.checkpoints.Checkpoints.clear", lambda _: None)
    model = own(api_token=given, options={"url": "https://me:hunter2-hunter2@example.org"})
    state = retrain(settings_for(tmp_path, **model, workers=1), return_state=True)
    assert state.result()["status"] == "promoted"
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(state.state_details.flow_run_id)
    parameters = json.dumps(run.parameters)
    assert "Own" in parameters
    for content in (*stored_bytes(tmp_path / "store"), parameters.encode()):
        assert SECRET.encode() not in content
        assert b"hunter2" not in content
    loaded = wrapsel.load("m", tmp_path / "store", trusted_types=model["trusted_types"])
    assert loaded[-1].header_ == f"Bearer {SECRET}"


def test_a_variable_that_is_not_set_is_named(tmp_path):
    with pytest.raises(SettingsError, match="Set NO_SUCH_TOKEN"):
        published(customers(), tmp_path, **own(api_token="${NO_SUCH_TOKEN}"))


def test_a_settings_error_does_not_show_a_secret():
    with pytest.raises(SettingsError, match="model") as caught:
        load_settings(data="a", target="y", model={"params": {"api_token": SECRET}})
    assert SECRET not in str(caught.value)


def test_ordinary_parameters_stay_as_they_are():
    params = {"token_pattern": r"\w+", "max_tokens": 5, "sort_key": "a", "sizes": (3, "auto")}
    assert with_references(params) == params
