"""Prefect flows: wiring only."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wrapsel.flows.retraining import retrain
    from wrapsel.flows.watching import watch

_HOMES = {"retrain": "retraining", "watch": "watching"}
__all__ = ["retrain", "watch"]


def __getattr__(name: str) -> Any:
    # On first use, so that a server can be starting while the libraries load.
    if name not in _HOMES:
        raise AttributeError(f"module 'wrapsel.flows' has no attribute {name!r}")
    return getattr(import_module(f"wrapsel.flows.{_HOMES[name]}"), name)
