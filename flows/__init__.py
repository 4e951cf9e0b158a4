"""Prefect flows: wiring only."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wrapsel.flows.retraining import retrain

__all__ = ["retrain"]


def __getattr__(name: str) -> Any:
    # On first use, so that a server can be starting while the libraries load.
    if name != "retrain":
        raise AttributeError(f"module 'wrapsel.flows' has no attribute {name!r}")
    from wrapsel.flows.retraining import retrain

    return retrain
