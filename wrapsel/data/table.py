"""A table once it is read and typed."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from wrapsel.records.schema import Schema


@dataclass(frozen=True)
class Table:
    """Rows that have a target, under a RangeIndex."""

    frame: pd.DataFrame
    """Every column but the target: float64, `category` with sorted text levels, or datetime64."""
    target: pd.Series
    """float64 for regression. For classification, `category` over `schema.classes`."""
    schema: Schema
    digest: str = ""
    """SHA-256 of the source's bytes."""
    modified: datetime | None = None
    """When the newest source file was written."""
    dropped_rows: int = 0
    """Rows left out because they have no target."""
