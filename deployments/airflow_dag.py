"""Retrains every night, and whenever the training table's asset is updated. For Airflow 3.

wrapsel lives in an environment of its own, whose Python WRAPSEL_PYTHON names. WRAPSEL_CONFIG names
a settings file with a name, and with absolute paths or S3 URIs.
"""

import os
from datetime import UTC, datetime
from typing import Any

from airflow.sdk import Asset, dag, task
from airflow.timetables.assets import AssetOrTimeSchedule
from airflow.timetables.trigger import CronTriggerTimetable

PYTHON = os.environ.get("WRAPSEL_PYTHON", "/opt/wrapsel/bin/python")
CONFIG = os.environ.get("WRAPSEL_CONFIG", "/etc/wrapsel/settings.yaml")
TABLE = Asset("training-table")
MODEL = Asset("live-model")


@task.external_python(python=PYTHON, expect_airflow=False)
def retrain(config: str) -> dict:
    """Runs in wrapsel's environment, so it imports what it needs. The result goes to XCom."""
    import json
    import subprocess
    import sys

    command = [sys.executable, "-m", "wrapsel", "run", "--config", config, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 3:  # refused data has a result too, and a branch of its own
        done.check_returncode()
    return json.loads(done.stdout)


@task.branch
def by_status(result: dict[str, Any]) -> str:
    return result["status"]


@task(outlets=[MODEL])
def promoted(result: dict[str, Any]) -> None:
    print(f"Version {result['version']} is live: {result['uri']}")


@task
def rejected(result: dict[str, Any]) -> None:
    print(f"The live version stays. {result['reason']}")


@task
def unchanged(result: dict[str, Any]) -> None:
    print(result["reason"])


@task(retries=0)
def refused(result: dict[str, Any]) -> None:
    raise ValueError(result["reason"])


@dag(
    schedule=AssetOrTimeSchedule(
        timetable=CronTriggerTimetable("0 3 * * *", timezone="UTC"), assets=[TABLE]
    ),
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
)
def wrapsel_retrain() -> None:
    result = retrain(CONFIG)
    by_status(result) >> [branch(result) for branch in (promoted, rejected, unchanged, refused)]


wrapsel_retrain()
