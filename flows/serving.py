"""Deploys one model and does its runs, on a schedule or on new data, until it is stopped."""

import asyncio
import contextvars
import logging
import signal
import threading
from typing import NamedTuple

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from wrapsel.data.arrivals import look
from wrapsel.errors import SettingsError, WrapselError
from wrapsel.flows.temporary_server import prefect_api
from wrapsel.flows.watching import start_if_new
from wrapsel.settings import Settings
from wrapsel.tasks.deployed import absolute, check_deployable, places

_LOG = logging.getLogger("wrapsel")


class Watch(NamedTuple):
    place: str
    every: float
    quiet: float
    marker: bool
    newest: bool


def serve_model(
    settings: Settings, cron: str | None, timezone: str, watch: Watch | None, port: int
) -> None:
    schedules = [_schedule(cron, timezone)] if cron else []
    fixed = {key: absolute(place) for key, place in places(settings).items()}
    settings = settings.model_copy(update=fixed | {"name": settings.model_name})
    check_deployable(settings)
    if watch:
        watch = watch._replace(place=absolute(watch.place))
        look(watch.place)  # a mistyped bucket fails now
    with prefect_api(full=True, port=port) as wait_for_server:
        from wrapsel.flows.retraining import retrain
        from wrapsel.release.steps import open_store

        open_store(settings)
        wait_for_server()
        _check_server()
        deployment = RunnerDeployment.from_flow(
            retrain,
            name=settings.model_name,
            schedules=schedules,
            parameters={"settings": settings.model_dump(mode="json", exclude_unset=True)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        asyncio.run(_run_until_stopped(deployment, watch))
    _LOG.info("Stopped")


def _schedule(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError:
        raise SettingsError(
            f"{cron!r} in the zone {timezone!r} is not a schedule. Give five fields, such as "
            "'0 3 * * *', and a zone such as Europe/Paris."
        ) from None


def _check_server() -> None:
    with get_client(sync_client=True) as client:
        try:
            client.read_flows(limit=1)
        except HTTPError as error:
            raise WrapselError(
                f"The Prefect server at {client.api_url} cannot be used ({error}). Check "
                "PREFECT_API_URL and its credentials, or unset it to start a server here."
            ) from error


async def _run_until_stopped(deployment: RunnerDeployment, watch: Watch | None) -> None:
    runner = Runner(limit=1, query_seconds=2)
    await runner.aadd_deployment(deployment)
    # The runner takes SIGTERM itself; Ctrl-C should end it in the same orderly way.
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    stopped = threading.Event()
    if watch:
        arguments = (_keep_watching, watch, deployment.full_name, stopped)
        threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
    print(f"Serving {deployment.full_name}. Prefect's UI: {_ui_address()}", flush=True)
    try:
        await runner.start()
    finally:
        stopped.set()


def _ui_address() -> str:
    prefect = get_current_settings()
    return prefect.ui_url or str(prefect.api.url).removesuffix("/api")


def _keep_watching(watch: Watch, deployment: str, stopped: threading.Event) -> None:
    while not stopped.is_set():
        try:
            run = start_if_new(watch.place, deployment, watch.quiet, watch.marker, watch.newest)
        except Exception as error:  # an outage of the store or the server must not end the watch
            _LOG.warning("Could not look at %s: %s", watch.place, error)
        else:
            if run:
                _LOG.info("New data at %s: started run %s", watch.place, run.name)
        stopped.wait(watch.every)
