"""Which failures are worth another try."""

from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.states import State


def _is_transient(_task: object, _run: object, state: State[Any]) -> bool:
    """A fault of the machine or network may pass. A bug or a user's mistake would only repeat."""
    return isinstance(state.data, OSError | MemoryError)


# Tables are never hashed or stored by Prefect: that is slow, and the store has its own checkpoints.
step = task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=2,
    retry_delay_seconds=[1, 10],
    retry_condition_fn=_is_transient,
)
