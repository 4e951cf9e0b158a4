"""Read, validate, split, select, fit and publish."""

from collections.abc import Callable
from functools import partial
from typing import Any

from prefect import Flow
from prefect.states import Completed
from prefect.utilities.annotations import quote

from wrapsel.errors import DataError
from wrapsel.records.result import RunResult
from wrapsel.release.sequence import Retraining
from wrapsel.settings import Settings
from wrapsel.settings.loading import load_settings
from wrapsel.settings.secrets import masked
from wrapsel.tasks import steps
from wrapsel.tasks.deployed import SUPERSEDED, turn
from wrapsel.tasks.jobs import MappedJobs
from wrapsel.tasks.outcomes import Outcomes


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
        with turn(settings), MappedJobs(settings, outcomes.advance) as jobs:
            publication = Retraining(settings, jobs.runner(), _as_task).run(data_state)
    except DataError as error:
        outcomes.refused(error)
        raise
    if publication is None:
        message = "The files changed after the watcher saw them. Their next state gets its own run."
        return Completed(name=SUPERSEDED, message=message)  # type: ignore[return-value]
    outcomes.finished(publication)
    return RunResult.of(publication).model_dump(mode="json")


def _as_task(step: Callable[..., Any], *arguments: Any) -> Any:
    """Quoting keeps Prefect from walking through an argument. The task gets the value itself."""
    return getattr(steps, step.__name__)(*map(quote, arguments))
