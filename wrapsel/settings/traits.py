"""What a setting says of itself, so that no other module keeps a list of settings."""

from enum import Enum, auto
from typing import Any, NamedTuple

from pydantic import Field


class Trait(Enum):
    DIALECT = auto()
    """How a file is spelt: `predict` and `validate` take its flag too."""
    READING = auto()
    """`validate` takes its flag too."""
    COLUMNS = auto()
    """It holds column names."""
    TEXT = auto()
    """It holds other text that YAML must not type."""
    INCIDENTAL = auto()
    """Where or how fast a run goes, as opposed to what it finds."""
    ONE_RUN = auto()
    """Versions that differ in it still answer the same question."""
    MEASURE = auto()
    """Scores under different values of it say nothing of each other."""
    TRADE = auto()
    """After a change of it, the live version's columns get no favour."""


class Flag(NamedTuple):
    metavar: str


def setting(default: Any, text: str, *traits: Trait, flag: str | None = None, **limits: Any) -> Any:
    """`flag` is the placeholder that `--help` shows for its value; a switch's is empty."""
    field = Field(default, description=text, **limits)
    field.metadata += [*traits, *([] if flag is None else [Flag(flag)])]
    return field
