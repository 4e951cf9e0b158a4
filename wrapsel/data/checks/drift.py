"""Compares a new table with the one that the live version was trained on."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtri

from wrapsel.data.checks.sampling import some_rows
from wrapsel.data.table import Table
from wrapsel.records.checks import Finding
from wrapsel.records.manifest import Manifest
from wrapsel.records.objective import FloatArray
from wrapsel.records.profile import ColumnProfile, Drift, Profile

_SAMPLE_ROWS = 50_000
_MOST_LEVELS = 50
_BINS = 10
_COLLAPSED_ROWS = 0.4
_NULL_JUMP = 0.3
_MOSTLY_NEW = 0.5
# The population stability index that counts as drift, above what sampling alone gives.
_DRIFT = 0.1
OVERRULE = "Check the data, or pass --force if this is meant."


def profile_table(frame: pd.DataFrame, rows: int) -> Profile:
    """The chosen columns' distributions. `rows` is the whole table's count."""
    sample = frame.iloc[some_rows(len(frame), _SAMPLE_ROWS)]
    columns = {name: _profile(column) for name, column in sample.items()}
    return Profile(rows=rows, sampled=len(sample), columns=columns)


def compare_with_live(
    table: Table, live: Manifest, exclude: Collection[str] = ()
) -> tuple[list[Finding], list[Drift]]:
    """What would mislead the model, and how far each of its remaining columns has drifted."""
    findings, drifts = list(_table_changes(table, live)), []
    sample = table.frame.iloc[some_rows(len(table.frame), _SAMPLE_ROWS)]
    for name in (name for name in live.features if name in sample and name not in exclude):
        before, now = live.table_schema.columns[name], table.schema.columns[name]
        if now.kind != before.kind and sample[name].notna().any():
            change = f"was {before.kind} and is now {now.kind}"
        else:
            profile = live.profile.columns[name]
            shares = _shares(sample[name], profile.edges, profile.levels)
            change = _breaking_change(sample[name], profile, shares)
            drifts.append(_drift(name, profile, shares, 1 / live.profile.sampled + 1 / len(sample)))
        if change:
            message = f"Column {name!r}, which the live model uses, {change}. {OVERRULE}"
            findings.append(Finding(rule="as the live version", columns=(name,), message=message))
    return findings, drifts


def _table_changes(table: Table, live: Manifest) -> Iterator[Finding]:
    now, before = table.schema, live.table_schema
    changes = []
    if len(table.frame) < _COLLAPSED_ROWS * live.profile.rows:
        changes.append(f"The table has {len(table.frame):,} rows, and had {live.profile.rows:,}")
    if (now.target, now.task) != (before.target, before.task):
        changes.append(
            f"The task is {now.task} of {now.target!r}, and was {before.task} of {before.target!r}"
        )
    for change in changes:
        yield Finding(
            rule="as the live version", message=f"{change} for the live model. {OVERRULE}"
        )


def _profile(column: pd.Series) -> ColumnProfile:
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = column.value_counts()
        levels = tuple(counts.index[counts > 0][:_MOST_LEVELS])
    elif len(values := column.dropna().to_numpy()):
        edges = tuple(np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS)))
    return ColumnProfile(
        edges=edges, levels=levels, shares=tuple(_shares(column, edges, levels).round(5))
    )


def _shares(column: pd.Series, edges: tuple[float, ...], levels: tuple[str, ...]) -> FloatArray:
    """Of each bin or level, then of what lies beyond them, then of missing cells."""
    last = len(edges) + len(levels)
    if isinstance(column.dtype, pd.CategoricalDtype):
        places = pd.Index(levels).get_indexer(column.cat.categories)
        bins = np.append(np.where(places < 0, last, places), last)[column.cat.codes]
    else:
        bins = np.searchsorted(edges, column.to_numpy(dtype=float))
    return np.bincount(np.where(column.isna(), last + 1, bins), minlength=last + 2) / len(column)


def _breaking_change(column: pd.Series, profile: ColumnProfile, shares: FloatArray) -> str:
    if shares[-1] - profile.shares[-1] > _NULL_JUMP:
        return f"is {shares[-1]:.0%} empty, and was {profile.shares[-1]:.0%} empty"
    if profile.levels and shares[-2] - profile.shares[-2] > _MOSTLY_NEW:
        return f"has new categories in {shares[-2]:.0%} of its rows"
    if shares.max() == 1 and max(profile.shares) < 1 - _NULL_JUMP and column.nunique() == 1:
        return "now has one value in every row"
    return ""


def _drift(name: str, profile: ColumnProfile, shares: FloatArray, sampling: float) -> Drift:
    before, now = np.array(profile.shares) + sampling / 4, shares + sampling / 4
    distance = float(((now - before) * np.log(now / before)).sum())
    new = shares[-2] - profile.shares[-2] if profile.levels else 0
    return Drift(
        column=name,
        distance=distance,
        drifted=bool(distance > _DRIFT + sampling * chdtri(len(shares) - 1, 0.01)),
        note=f"new categories in {new:.1%} of the rows" if new > 0.001 else "",
    )
