import os
import re
import signal
from contextlib import contextmanager

import httpx
import psutil
import pytest
import yaml

from tests.integration.processes import QUICK, ended, eventually, running, runs_of
from tests.tables import customers, saved
from wrapsel.registry.registry import Registry

pytestmark = pytest.mark.integration
NAME = "incoming-churn"


@contextmanager
def serving(folder):
    log = folder / "serve.log"
    log.unlink(missing_ok=True)
    command = [
        "serve",
        "--config",
        "settings.yaml",
        "--watch",
        "incoming",
        "--every",
        "0.5",
        "--quiet",
        "1",
    ]
    environment = os.environ | {"PREFECT_HOME": str(folder / "prefect")}
    with running("wrapsel", *command, log=log, cwd=folder, env=environment) as process:
        yield process, eventually(lambda: re.search(r"UI: (\S+)", log.read_text()))[1]


def stops_with_its_children(process):
    children = process.children(recursive=True)
    process.send_signal(signal.SIGTERM)
    assert process.wait(90) == 0
    _, left = psutil.wait_procs(children, timeout=10)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


def test_serve_starts_a_server_stops_cleanly_and_takes_up_a_run_it_cut_short(tmp_path):
    (tmp_path / "settings.yaml").write_text(yaml.safe_dump(QUICK))
    (incoming := tmp_path / "incoming").mkdir()
    with serving(tmp_path) as (process, ui):
        assert "<html" in httpx.get(ui, follow_redirects=True, timeout=60).text.lower()
        for seed in range(3):
            saved(customers(200, seed), incoming, f"part-{seed}.csv")
        # On disk, so that a turn which the stop leaves taken lapses after the restart.
        eventually(lambda: list((tmp_path / "prefect" / "concurrency_leases").glob("*.json")))
        stops_with_its_children(process)
    with serving(tmp_path) as (process, ui):
        runs = ended(f"{ui}/api", NAME, 2)
        assert runs[-1]["state_name"] == "Completed"
        assert len(runs_of(f"{ui}/api", NAME)) == 2
        stops_with_its_children(process)
    assert Registry(tmp_path / "wrapsel-store", NAME).live().data.rows == 600
