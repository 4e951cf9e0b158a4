"""deployments/prefect.yaml on a real server with a password, a worker and an S3 server."""

import runpy
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import boto3
import httpx
import pytest
import yaml

from tests.integration.processes import (
    DEPLOYMENTS,
    QUICK,
    ended,
    eventually,
    free_port,
    request,
    running,
    runs_of,
)
from tests.tables import customers
from wrapsel.registry.registry import Registry

pytestmark = pytest.mark.integration


class Site:
    def __init__(self, api, bucket):
        self.api, self.bucket = api, bucket
        self.store = f"s3://{bucket}/models"

    def call(self, method, path, **body):
        return request(method, self.api + path, body or None)

    def deployment(self, name):
        flow = "wrapsel-watch" if name == "watcher" else "wrapsel-retrain"
        return f"/deployments/{self.call('GET', f'/deployments/name/{flow}/{name}')['id']}"

    def start(self, deployment, **parameters):
        path = f"{self.deployment(deployment)}/create_flow_run"
        return self.call("POST", path, parameters=parameters)["id"]

    def end_of(self, run):
        def state():
            state = self.call("GET", f"/flow_runs/{run}")["state"]
            return state if state["type"] in ("COMPLETED", "FAILED", "CRASHED") else None

        return eventually(state)

    def upload(self, key, content):
        boto3.client("s3").put_object(Bucket=self.bucket, Key=key, Body=content)

    def versions(self, name="churn"):
        listing = boto3.client("s3").list_objects_v2(Bucket=self.bucket, Prefix=f"models/{name}/")
        return sum(item["Key"].endswith("manifest.json") for item in listing.get("Contents", []))

    def events(self, name):
        return self.call("POST", "/events/filter", filter={"event": {"name": [name]}})["events"]


def prefect(*arguments, **options):
    command = [sys.executable, "-m", "prefect", "--no-prompt", *map(str, arguments)]
    subprocess.run(command, check=True, timeout=240, **options)


def quick_deployments(folder):
    """The shipped file, with a quick search, and no schedule that could fire by chance."""
    shipped = yaml.safe_load((DEPLOYMENTS / "prefect.yaml").read_text())
    shipped["definitions"]["settings"].update(QUICK)
    for deployment in shipped["deployments"]:
        for schedule in deployment.get("schedules", []):
            schedule["active"] = False
    (path := folder / "prefect.yaml").write_text(yaml.safe_dump(shipped))
    return path


@pytest.fixture(scope="module")
def site(tmp_path_factory, s3_endpoint):
    folder, port, bucket = tmp_path_factory.mktemp("site"), free_port(), f"b-{uuid.uuid4().hex}"
    secret = f"admin:{uuid.uuid4().hex}"
    site = Site(f"http://{secret}@127.0.0.1:{port}/api", bucket)
    environment = {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "PREFECT_HOME": str(folder),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_API_AUTH_STRING": secret,
        "PREFECT_SERVER_API_AUTH_STRING": secret,
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "3",
        "PREFECT_SERVER_EVENTS_PROACTIVE_GRANULARITY": "PT1S",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "WRAPSEL_DATA": f"s3://{bucket}/incoming",
        "WRAPSEL_TARGET": "churn",
        "WRAPSEL_NAME": "churn",
        "WRAPSEL_STORE": site.store,
    }
    server = ["server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        boto3.client("s3").create_bucket(Bucket=bucket)
        with running("prefect", *server, log=folder / "server.log", cwd=folder):
            eventually(lambda: httpx.get(f"{site.api}/health", timeout=60).is_success)
            worker = ["worker", "start", "--pool", "wrapsel"]
            prefect("work-pool", "create", "wrapsel", "--type", "process")
            with running("prefect", *worker, log=folder / "worker.log", cwd=folder):
                prefect("deploy", "--all", "--prefect-file", quick_deployments(folder), cwd=folder)
                yield site


def test_the_watcher_publishes_an_upload_once_and_gets_past_a_bad_file(site):
    def watched(runs):
        assert site.end_of(site.start("watcher", quiet=0))["type"] == "COMPLETED"
        assert len(runs_of(site.api, "on-data")) == before + runs
        return ended(site.api, "on-data", before + runs)[-1]["state_type"]

    before = len(runs_of(site.api, "on-data"))
    site.upload("incoming/1.csv", customers().to_csv(index=False))
    assert (watched(runs=1), site.versions()) == ("COMPLETED", 1)
    assert (watched(runs=1), site.versions()) == ("COMPLETED", 1)
    live = Registry(site.store, "churn").live().version

    site.upload("incoming/2.parquet", b"not Parquet")
    assert (watched(runs=2), site.versions()) == ("FAILED", 1)
    assert Registry(site.store, "churn").live().version == live
    assert (
        "2.parquet"
        in eventually(lambda: site.events("wrapsel.model.refused"))[0]["payload"]["reason"]
    )

    site.upload("incoming/3.csv", customers(seed=1).to_csv(index=False))
    assert (watched(runs=3), site.versions()) == ("COMPLETED", 2)


def test_a_notification_makes_one_version_and_its_repeat_none(site):
    notify = runpy.run_path(str(DEPLOYMENTS / "s3_notification.py"))["handler"]
    runs, versions = len(runs_of(site.api, "on-data")), site.versions()
    site.upload("pushed/new table.csv", customers(seed=2).to_csv(index=False))
    where = {"bucket": {"name": site.bucket}, "object": {"key": "pushed/new+table.csv"}}
    for repeat in (1, 2):
        notify({"Records": [{"eventTime": datetime.now(UTC).isoformat(), "s3": where}]})
        assert ended(site.api, "on-data", runs + repeat)[-1]["state_type"] == "COMPLETED"
        assert site.versions() == versions + 1


def test_a_schedule_fires_and_waits_for_another_deployments_run_of_the_model(site):
    site.upload("nightly.csv", customers().to_csv(index=False))
    parameters = {"data": f"s3://{site.bucket}/nightly.csv", "name": "scheduled"}
    due = datetime.now(UTC) + timedelta(seconds=20)
    cron = {"cron": f"{due.minute} {due.hour} {due.day} {due.month} * {due.second}"}
    schedule = {"schedule": cron, "parameters": parameters}
    request("POST", f"{site.api}{site.deployment('nightly')}/schedules", [schedule])
    eventually(
        lambda: any(run["state_type"] != "SCHEDULED" for run in runs_of(site.api, "nightly"))
    )
    rival = site.start("on-data", **parameters)
    scheduled = ended(site.api, "nightly", 1)[0]
    assert (scheduled["auto_scheduled"], scheduled["state_type"]) == (True, "COMPLETED")
    assert site.end_of(rival)["type"] == "COMPLETED"
    assert site.versions("scheduled") == 1
    # Had the two overlapped, both would have searched.
    both = {"id": {"any_": [rival, scheduled["id"]]}}
    tasks = site.call("POST", "/task_runs/filter", flow_runs=both)
    assert sum(task["name"].startswith("split") for task in tasks) == 1


def test_a_deployed_run_refuses_a_store_in_its_temporary_folder(site):
    state = site.end_of(site.start("on-data", store="./store"))
    assert state["type"] == "FAILED"
    assert "absolute path" in state["message"]


def test_the_automation_marks_a_silent_run_as_crashed(site, tmp_path):
    shipped = yaml.safe_load((DEPLOYMENTS / "automations.yaml").read_text())
    shipped["automations"][0]["trigger"]["within"] = 10
    flow = site.call("POST", "/flows/", name="doomed")["id"]
    run = site.call("POST", "/flow_runs/", flow_id=flow, state={"type": "RUNNING"})["id"]
    (path := tmp_path / "automations.yaml").write_text(yaml.safe_dump(shipped))
    prefect("automation", "create", "--from-file", path)

    heartbeat = {
        "id": str(uuid.uuid4()),
        "occurred": datetime.now(UTC).isoformat(),
        "event": "prefect.flow-run.heartbeat",
        "resource": {"prefect.resource.id": f"prefect.flow-run.{run}"},
    }
    request("POST", f"{site.api}/events", [heartbeat])
    assert site.end_of(run)["type"] == "CRASHED"
    for automation in site.call("POST", "/automations/filter"):
        if automation["name"] == shipped["automations"][0]["name"]:
            site.call("DELETE", f"/automations/{automation['id']}")
