"""What holds for a run that a deployment started."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.concurrency.sync import concurrency
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectAlreadyExists

from wrapsel.errors import SettingsError
from wrapsel.registry.layout import segment
from wrapsel.release.progress import announce
from wrapsel.settings import Settings
from wrapsel.storage.location import open_storage

SUPERSEDED = "Superseded"
"""The state of a watcher's run whose data changed before it was read."""

# The shortest that Prefect allows. It is renewed while the run lives, and lapses if it is killed.
_LEASE_SECONDS = 60
# A server that restarts may forget a lease and keep its slot, which nothing would then free.
_LONGEST_WAIT_SECONDS = 3600


@contextmanager
def turn(settings: Settings) -> Iterator[None]:
    """Wait until no other deployed run has this model, whichever deployment started it."""
    context = FlowRunContext.get()
    if not (context and context.flow_run and context.flow_run.deployment_id):
        yield
        return
    check_deployable(settings)
    limit = f"wrapsel-{segment(open_storage(settings.store).uri(settings.model_name))}"
    with _held(limit):
        yield


def _held(limit: str) -> ExitStack:
    with get_client(sync_client=True) as client, suppress(ObjectAlreadyExists):
        client.upsert_global_concurrency_limit_by_name(limit, 1)
    stack = ExitStack()
    while True:
        # A lost lease does not stop the run: the store stays sound when two runs overlap.
        slot = concurrency(
            limit,
            timeout_seconds=_LONGEST_WAIT_SECONDS,
            lease_duration=_LEASE_SECONDS,
            strict=True,
            raise_on_lease_renewal_failure=False,
        )
        with suppress(TimeoutError):
            stack.enter_context(slot)
            return stack
        announce("This model's turn did not come, so this run takes it", logging.WARNING)
        with get_client(sync_client=True) as client:
            client.update_global_concurrency_limit(
                limit, GlobalConcurrencyLimitUpdate(active_slots=0)
            )


def check_deployable(settings: Settings) -> None:
    if settings.name is None:
        raise SettingsError(
            "A deployed run must be given a name, or each new file would start a model of its "
            "own. Set name in the deployment's parameters."
        )
    for key, place in places(settings).items():
        if not is_fixed(place):
            raise SettingsError(
                f"A deployed run works in a temporary folder, so its {key} cannot be {place!r}. "
                f"Set {key} to an absolute path{'' if key == 'suite' else ' or an s3:// URI'}."
            )
    store, data = (open_storage(place).uri() for place in (settings.store, settings.data))
    if f"{store}/".startswith(f"{data}/"):
        raise SettingsError(
            f"The store {store} is inside the data {data}, so each new version would look like "
            "new data. Put the store somewhere else."
        )


def places(settings: Settings) -> dict[str, str]:
    """The settings that name a file or folder."""
    return settings.model_dump(include={"store", "data", "suite"}, exclude_none=True)


def is_fixed(place: str) -> bool:
    """Whether it names the same place from any working folder."""
    return "://" in place or Path(place).expanduser().is_absolute()


def absolute(place: str) -> str:
    return place if "://" in place else str(Path(place).expanduser().absolute())
