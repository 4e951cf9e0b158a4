"""Summaries of a version's training data, which later data is compared with."""

from wrapsel.records.schema import Record


class ColumnProfile(Record):
    """One chosen column's distribution."""

    edges: tuple[float, ...] = ()
    """Numeric: the deciles."""
    levels: tuple[str, ...] = ()
    """Categorical: the commonest levels."""
    shares: tuple[float, ...]
    """Of each bin or level, then of what lies beyond them, then of missing cells."""


class Profile(Record):
    """The table as it was when a version was trained."""

    rows: int
    sampled: int = 1
    """The rows that the shares were counted on."""
    columns: dict[str, ColumnProfile]


class Drift(Record):
    """How far one chosen column has moved since the live version."""

    column: str
    distance: float
    drifted: bool
    note: str = ""
