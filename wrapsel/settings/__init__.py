"""A run's settings: their schema, how they are loaded, and the secrets among them."""

from wrapsel.settings.schema import DEFAULT_STORE, Kind, ModelChoice, SearchSettings, Settings, Task
from wrapsel.settings.traits import Trait

__all__ = ["DEFAULT_STORE", "Kind", "ModelChoice", "SearchSettings", "Settings", "Task", "Trait"]
