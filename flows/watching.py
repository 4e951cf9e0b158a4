"""Starts one run for each new, complete state of a folder or S3 prefix.

Prefect's idempotency keys are the watcher's only memory, so it can stop and start at any time.
"""

import hashlib
import json
from time import sleep
from typing import Annotated

from prefect import flow, get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterIdempotencyKey
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from pydantic import Field

from wrapsel.data.arrivals import Snapshot, look
from wrapsel.errors import SettingsError, StoreError
from wrapsel.tasks.deployed import SUPERSEDED, is_fixed

_ATTEMPTS = 3
_SHUT_DOWN = "Runner is shutting down"


@flow(name="wrapsel-watch", persist_result=False)
def watch(
    place: str,
    deployment: str,
    quiet: Annotated[float, Field(ge=0)] = 30,
    marker: bool = False,
    newest: bool = False,
) -> str | None:
    """Look at the data once, and start a run if it is new and complete.

    Args:
        place: The folder or s3:// prefix to look at.
        deployment: The deployment to run, as wrapsel-retrain/NAME.
        quiet: Seconds without a change, after which unmarked files count as complete.
        marker: Always wait for a _SUCCESS file, however quiet the data is.
        newest: Train on the newest file alone, not on all of them as one table.

    Returns:
        The id of the run that was started, if one was.
    """
    if not is_fixed(place):
        raise SettingsError(f"Give the place to watch as an absolute path or s3:// URI: {place!r}.")
    run = start_if_new(place, deployment, quiet, marker, newest)
    get_run_logger().info(f"Started run {run.name}" if run else "Nothing is new and complete")
    return str(run.id) if run else None


def start_if_new(
    place: str, deployment: str, quiet: float, marker: bool, newest: bool
) -> FlowRun | None:
    snapshot = look(place, newest)
    if not snapshot.parts:
        return None
    with get_client(sync_client=True) as client:
        target = client.read_deployment_by_name(deployment)
        key = _free_key(client, target, snapshot)
        if key is None:
            return None
        if not snapshot.marked:
            if marker:
                return None
            # By our own clock: copied files may keep old times, and a server's clock may differ.
            sleep(quiet)
            if look(place, newest).state != snapshot.state:
                return None
        parameters = {"data": snapshot.data, "data_state": snapshot.state}
        return client.create_flow_run_from_deployment(
            target.id, parameters=parameters, idempotency_key=key
        )


def _free_key(
    client: SyncPrefectClient, target: DeploymentResponse, snapshot: Snapshot
) -> str | None:
    """The key for a run on this state with these settings, unless it has had its run."""
    identity = json.dumps([str(target.id), target.parameters, snapshot.state], sort_keys=True)
    stem = hashlib.sha256(identity.encode()).hexdigest()[:32]
    keys = [f"wrapsel-{stem}-{attempt}" for attempt in range(_ATTEMPTS)]
    among = FlowRunFilter(idempotency_key=FlowRunFilterIdempotencyKey(any_=keys))
    runs = client.read_flow_runs(flow_run_filter=among)
    return keys[len(runs)] if len(runs) < _ATTEMPTS and all(map(_cut_short, runs)) else None


def _cut_short(run: FlowRun) -> bool:
    """Whether a run ended for a reason that says nothing about its data."""
    if (state := run.state) is None:
        return False
    message = state.message or ""
    return (
        state.is_crashed()
        or state.name == SUPERSEDED
        or (state.is_cancelled() and _SHUT_DOWN in message)
        or (state.is_failed() and f" {StoreError.__name__}: " in message)
    )
