"""Which rows belong together, and what makes a row the same row in a later table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wrapsel.data.fingerprints import (
    Fingerprints,
    numbered,
    repeats_are_natural,
    row_fingerprints,
)
from wrapsel.data.near_copies import near_copies
from wrapsel.data.split import SplitRule
from wrapsel.errors import SettingsError
from wrapsel.records.manifest import Identity
from wrapsel.records.objective import FloatArray, IntArray

_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Roles:
    """The columns that describe rows and are never features."""

    group: str | None = None
    time: str | None = None
    weight: str | None = None
    key: str | None = None

    @property
    def named(self) -> dict[str, str]:
        """Each column's role."""
        return {column: role for role, column in vars(self).items() if column is not None}


def identity_of(frame: pd.DataFrame, content: Sequence[str], roles: Roles) -> Identity:
    """A row is known by its key, or else by its content."""
    if roles.key is not None:
        return Identity(columns=(roles.key,))
    columns = (*content, *(name for name in (roles.group, roles.time) if name is not None))
    natural = repeats_are_natural(frame, columns, row_fingerprints(frame, columns))
    return Identity(columns=columns, numbered=natural)


def identify(frame: pd.DataFrame, target: pd.Series, identity: Identity) -> Fingerprints:
    """Each row's fingerprint under an identity."""
    prints = row_fingerprints(frame, identity.columns)
    return numbered(prints, target) if identity.numbered else prints


def split_rule(
    frame: pd.DataFrame,
    target: pd.Series,
    content: Sequence[str],
    rows: Fingerprints,
    roles: Roles,
    gap: float | str | None,
) -> SplitRule:
    """The rule for a table whose rows have the fingerprints `rows`."""
    units = rows if roles.group is None else row_fingerprints(frame, [roles.group])
    is_labelled = isinstance(target.dtype, pd.CategoricalDtype)
    classes = target.cat.codes.to_numpy(dtype=np.intp) if is_labelled else None
    if roles.time is not None:
        # Equal content at another time is another record, and equal times share a side anyway.
        clock = frame[roles.time]
        return SplitRule(units, classes, _as_numbers(clock), _gap_length(gap, clock))
    records = row_fingerprints(frame, content)
    if repeats_are_natural(frame, content, records):
        return SplitRule(units, classes)
    _, first, record_of_row = np.unique(records, return_index=True, return_inverse=True)
    if len(first) < len(records):
        units = _joined(units, np.arange(len(units)), first[record_of_row])
    ends, copies = near_copies(frame, content, target, units, first)
    return SplitRule(_joined(units, ends, copies) if len(ends) else units, classes)


def _joined(units: Fingerprints, rows: IntArray, others: IntArray) -> Fingerprints:
    """The units of each pair of rows become one, under the smallest of their fingerprints."""
    distinct, unit_of_row = np.unique(units, return_inverse=True)
    pairs = (unit_of_row[rows], unit_of_row[others])
    links = coo_array((np.ones(len(rows)), pairs), (len(distinct),) * 2)
    component = connected_components(links, directed=False)[1]
    smallest = distinct[np.unique(component, return_index=True)[1]]
    return smallest[component[unit_of_row]]


def _as_numbers(clock: pd.Series) -> FloatArray:
    elapsed = (clock - clock.min()) / _DAY if clock.dtype.kind == "M" else clock
    return elapsed.to_numpy(dtype=np.float64)


def _gap_length(gap: float | str | None, clock: pd.Series) -> float:
    """In the column's own units, which for dates are days."""
    length = float(pd.to_numeric(gap or 0, errors="coerce"))
    if np.isnan(length) and clock.dtype.kind == "M":
        duration = pd.to_timedelta(gap, errors="coerce")
        length = np.nan if pd.isna(duration) else duration / _DAY
    if not length >= 0:
        raise SettingsError(
            f"The gap {gap!r} does not suit the time column {clock.name!r}. Give a number that is "
            "not negative or, for dates, a duration such as 7D or 12h."
        )
    return length
