"""A run's settings: their schema, how they are loaded, and the secrets among them."""

from wrapsel.settings.schema import (
    DEFAULT_STORE,
    FilterName,
    Kind,
    Method,
    ModelChoice,
    SearchSettings,
    Settings,
    Task,
)

__all__ = [
    "DEFAULT_STORE",
    "FilterName",
    "Kind",
    "Method",
    "ModelChoice",
    "SearchSettings",
    "Settings",
    "Task",
]
