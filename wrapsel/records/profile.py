"""Summaries of a version's training data, which later data is compared with."""

from wrapsel.records.schema import Record


class ColumnProfile(Record):
    """One chosen column's distribution."""

    null_share: float


class Profile(Record):
    """The table as it was when a version was trained."""

    rows: int
    columns: dict[str, ColumnProfile]


class Drift(Record):
    """How far one chosen column has moved since the live version."""

    column: str
    distance: float
    drifted: bool
    note: str = ""
