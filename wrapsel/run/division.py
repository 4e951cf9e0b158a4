"""Divides a table into training rows and a holdout."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrapsel.data.checks.guards import identifier_columns
from wrapsel.data.fingerprints import Fingerprints, row_fingerprints
from wrapsel.data.linkage import Bands, bands_of
from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.data.table import Table
from wrapsel.records.manifest import Identity
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.settings import SearchSettings


@dataclass(frozen=True)
class Division:
    """Which rows train and which are held out."""

    rows: IntArray
    """All but those of weight zero: also those that a gap or a group keeps out of both sides."""
    train: IntArray
    holdout: IntArray
    rule: SplitRule
    identity: Identity
    fingerprints: Fingerprints
    bands: Bands
    """The sets of columns by which a later run can know these rows again."""


def divide(
    table: Table, roles: Roles, settings: SearchSettings, share: float, earlier: Identity | None
) -> Division:
    """Set the holdout aside. An `earlier` identity is kept, so a new column moves no row."""
    frame = table.frame
    others = frame.drop(columns=list({*roles.named, *settings.exclude}), errors="ignore")
    ids = identifier_columns(others)
    dates = others.columns[[dtype.kind == "M" for dtype in others.dtypes]]
    content = list(others.columns.difference([*ids, *dates], sort=False))
    identity = identity_of(frame, content or list(others.columns), roles)
    if earlier and roles.key is None and set(earlier.columns) <= set(frame.columns):
        identity = earlier
    prints = identify(frame, table.target, identity)
    rule = split_rule(frame, table.target, content, prints, roles, settings.gap)
    rows = weighted_rows(table, roles)
    train, holdout = rule.take(rows).holdout(share)
    ids += identifier_columns(frame[[name for name in settings.exclude if name in frame]])
    bands = bands_of(content, ids, roles.time)
    ordered = in_content_order(table, rows, content, roles)
    train = ordered[np.isin(ordered, rows[train])]
    return Division(ordered, train, rows[holdout], rule, identity, prints, bands)


def weighted_rows(table: Table, roles: Roles) -> IntArray:
    weights = weights_of(table, roles, np.arange(len(table.frame)))
    return np.arange(len(table.frame)) if weights is None else np.flatnonzero(weights > 0)


def weights_of(table: Table, roles: Roles, rows: IntArray) -> FloatArray | None:
    """With a mean of 1, so that the weights' unit does not change a model's penalty."""
    if roles.weight is None:
        return None
    weights = table.frame[roles.weight].to_numpy(dtype=float)[rows]
    return np.asarray(weights / weights.mean())


def in_content_order(
    table: Table, rows: IntArray, columns: Sequence[str], roles: Roles
) -> IntArray:
    """An order that does not depend on the file's, so that a reordered table gives the same run."""
    described = [*columns, *(name for name, role in roles.named.items() if role != "key")]
    labels = row_fingerprints(table.target.to_frame("target"), ["target"])
    return rows[np.lexsort((labels[rows], row_fingerprints(table.frame, described)[rows]))]
