"""Starts real programs on loopback, and waits for what they do."""

import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
QUICK = {"target": "churn", "model": "linear", "workers": 1, "outer_folds": 2}
ENDED = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(answer, seconds=240):
    """The first answer that is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if found := answer():
                return found
        time.sleep(0.5)
    raise AssertionError(f"nothing came of {answer} in {seconds} s")


@contextmanager
def running(module, *arguments, log, **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with log.open("ab") as stream:
        process = psutil.Popen(
            command,
            stdout=stream,
            stderr=stream,
            # A Prefect worker that starts with SIGINT ignored survives SIGTERM.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        if process.poll() is None:
            family = [process, *process.children(recursive=True)]
            process.terminate()
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(20)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        print(log.read_text(errors="replace")[-6000:])


def request(method, url, body=None):
    """Prefect answers 503 while SQLite is busy, and expects its clients to ask again."""

    def answered():
        answer = httpx.request(method, url, json=body, timeout=60)
        return answer.status_code != 503 and answer

    answer = eventually(answered).raise_for_status()
    return answer.json() if answer.content else None


def runs_of(api, deployment):
    """Oldest first."""
    query = {"deployments": {"name": {"any_": [deployment]}}, "sort": "EXPECTED_START_TIME_ASC"}
    return request("POST", f"{api}/flow_runs/filter", query)


def ended(api, deployment, count):
    """Waits until this many runs have ended, and gives them."""

    def enough():
        runs = [run for run in runs_of(api, deployment) if run["state_type"] in ENDED]
        return runs if len(runs) >= count else None

    return eventually(enough)
