"""What a setting says of itself, so that no other module keeps a list of settings."""

from enum import Enum, auto
from typing import Any, NamedTuple

from pydantic import Field


class Trait(Enum):
    DIALECT = auto()  # how a file is spelt: `predict` and `validate` take its flag too
    READING = auto()  # `validate` takes its flag too
    COLUMNS = auto()  # it holds column names
    TEXT = auto()  # it holds other text that YAML must not type
    INCIDENTAL = auto()  # where or how fast a run goes, as opposed to what it finds
    ONE_RUN = auto()  # versions that differ in it still answer the same question
    MEASURE = auto()  # scores under different values of it say nothing of each other
    TRADE = auto()  # after a change of it, the live version's columns get no favour


class Flag(NamedTuple):
    metavar: str


def setting(default: Any, text: str, *traits: Trait, flag: str | None = None, **limits: Any) -> Any:
    """`flag` is the placeholder that `--help` shows for its value; a switch's is empty."""
    field = Field(default, description=text, **limits)
    field.metadata += [*traits, *([] if flag is None else [Flag(flag)])]
    return field
