"""Read, validate, split, select, fit and publish."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, cast

from prefect import Flow
from prefect.states import Completed
from prefect.utilities.annotations import quote

from wrapsel.errors import DataError
from wrapsel.records.result import RunResult
from wrapsel.records.store import Publication
from wrapsel.release.provenance import run_key
from wrapsel.run.schedule import Search
from wrapsel.settings import Settings
from wrapsel.settings.loading import load_settings
from wrapsel.settings.secrets import masked
from wrapsel.tasks import steps
from wrapsel.tasks.deployed import SUPERSEDED, turn
from wrapsel.tasks.executors import open_executor
from wrapsel.tasks.jobs import MappedJobs
from wrapsel.tasks.outcomes import Outcomes

Value = TypeVar("Value")


class _DiscreetFlow(Flow[..., dict[str, Any]]):
    """Prefect stores the parameters before it checks them, so a plain dict may hold a secret."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return masked(super().serialize_parameters(parameters))


@partial(_DiscreetFlow, name="wrapsel-retrain", persist_result=False)
def retrain(
    settings: Settings | None = None,
    data: str | None = None,
    target: str | None = None,
    name: str | None = None,
    store: str | None = None,
    config: str | None = None,
    data_state: str | None = None,
) -> dict[str, Any]:
    """Select columns, fit a model on them, and publish it.

    Args:
        settings: The run's settings.
        data: A file, folder or s3:// URI. It replaces the one in the settings.
        target: The column to predict. It replaces the one in the settings.
        name: The model's name. It replaces the one in the settings.
        store: A folder or s3:// URI to publish to. It replaces the one in the settings.
        config: A YAML file of settings. Every other parameter wins over it.
        data_state: Set by the watcher: the state of the files that it found complete.

    Returns:
        What `wrapsel run --json` prints.
    """
    stated = settings.model_dump(exclude_unset=True) if settings else {}
    overrides = {"data": data, "target": target, "name": name, "store": store}
    given = {key: value for key, value in overrides.items() if value is not None}
    settings = load_settings(config, **(stated | given))
    outcomes = Outcomes(settings)
    try:
        with turn(settings):
            publication = _run(settings, outcomes, data_state)
    except DataError as error:
        outcomes.refused(error)
        raise
    if publication is None:
        message = "The files changed after the watcher saw them. Their next state gets its own run."
        return Completed(name=SUPERSEDED, message=message)  # type: ignore[return-value]
    outcomes.finished(publication)
    return RunResult.of(publication).model_dump(mode="json")


def _run(settings: Settings, outcomes: Outcomes, data_state: str | None) -> Publication | None:
    seconds: dict[str, float] = {}
    registry = steps.open_store(_whole(settings))
    with open_executor(settings) as executor:
        with _timed(seconds, "read"):
            table = (
                steps.read_arrival(_whole(settings), data_state)
                if data_state
                else steps.read(_whole(settings))
            )
        if table is None:
            return None
        if same := steps.find_same_run(_whole(registry), _whole(table), _whole(settings)):
            return same
        live = registry.live()
        with _timed(seconds, "validate"):
            inspection = steps.validate(_whole(table), _whole(settings), _whole(live))
        with _timed(seconds, "split"):
            training = steps.split(_whole(table), _whole(settings), _whole(inspection))
        saved = None if settings.dry_run else registry.checkpoints(run_key(table.digest, settings))
        scope = repr(training.division.identity)
        jobs = MappedJobs(*executor.serving(training.study), saved, scope, outcomes.advance)
        selection = Search(training.study, jobs, inspection.incumbent).run()
    seconds |= selection.seconds
    with _timed(seconds, "fit"):
        final = steps.fit_final(_whole(training), _whole(selection))
        baseline = steps.fit_baseline(_whole(training), _whole(selection))
    try:
        publication = steps.publish(
            _whole(training), _whole(selection), _whole(final), _whole(baseline), seconds
        )
    except DataError:  # the same run would only be refused again
        jobs.forget()
        raise
    jobs.forget()
    return publication


def _whole(value: Value) -> Value:
    """Keeps Prefect from walking through a task's argument. The task gets the value itself."""
    return cast(Value, quote(value))


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[stage] = time.perf_counter() - started
