"""Runs the guards on the training rows."""

import numpy as np
import pandas as pd

from wrapsel.data.checks.guards import unusable_columns
from wrapsel.data.checks.lags import Past
from wrapsel.data.checks.leaks import COPY, find_leaks
from wrapsel.data.checks.structure import find_forgotten_structure
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped, wild_columns
from wrapsel.errors import SettingsError
from wrapsel.records.checks import Finding
from wrapsel.records.objective import IntArray
from wrapsel.run.labels import tame_target
from wrapsel.settings import SearchSettings

EXCLUDED = "excluded in the settings"


def guard(
    table: Table, rows: IntArray, roles: Roles, settings: SearchSettings
) -> tuple[dict[str, str], list[Finding]]:
    """Leave out what cannot be a feature, and find what would make the score a lie."""
    frame, task = table.frame.iloc[rows], table.schema.task
    excluded = {name: EXCLUDED for name in settings.exclude if name in frame}
    excluded |= {column: f"the {role} column" for column, role in roles.named.items()}
    kept = (*settings.allow, *settings.include)
    excluded |= unusable_columns(frame.drop(columns=list(excluded)), keep=kept)
    columns = [name for name in frame.columns if name not in excluded]
    if dates := [name for name in settings.include if name in excluded]:
        raise SettingsError(
            f"The date {dates[0]!r} cannot be a feature. Derive numbers from it, such as the "
            "month or an age, or pass it as --time."
        )
    if not columns:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(excluded.items())[:5])
        message = f"No column is left to learn from ({reasons}). Add columns, or use --allow."
        return excluded, [Finding(rule="no features", message=message)]
    y = tame_target(table, rows, list(table.schema.classes), settings)
    frame = clipped(frame, wild_columns(frame[columns], y if task == "regression" else None))
    independent = np.arange(len(rows))
    if roles.group is not None:
        # A group's rows that share one outcome are one piece of evidence.
        independent = np.flatnonzero(
            ~pd.MultiIndex.from_arrays([frame[roles.group], y]).duplicated()
        )
    past = Past.of(frame, y, roles.group, roles.time).take(independent)
    leaks = find_leaks(frame[columns].iloc[independent], y[independent], task, past, settings.allow)
    if any(leak.rule == COPY for leak in leaks):
        return excluded, leaks
    # An entity's key can look like any other leak, and --group is then the better remedy.
    structure = find_forgotten_structure(
        frame, columns, y, task, group=roles.group, time=roles.time, allow=settings.allow
    )
    return excluded, structure or leaks
