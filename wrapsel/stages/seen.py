"""Fingerprints of what a version trained on, so that those rows never judge it."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wrapsel.data.fingerprints import Fingerprints, row_fingerprints, scramble
from wrapsel.data.split_units import identify
from wrapsel.data.table import Table
from wrapsel.records.manifest import Manifest
from wrapsel.records.objective import IntArray
from wrapsel.stages.training import Training

TRAINED_FILE = "trained.npz"
# The chosen columns and the target stand in for a row's identity when they tell rows apart.
_DISTINCTIVE = 0.98


def trained_file(training: Training, features: Sequence[str], rows: IntArray) -> bytes:
    table, group = training.table, training.settings.group
    chosen = np.unique(_chosen_prints(table, features)[rows])
    content = io.BytesIO()
    np.savez(
        content,
        rows=np.unique(training.division.fingerprints[rows]),
        groups=np.unique(row_fingerprints(table.frame, [group])[rows])
        if group
        else np.empty(0, np.uint64),
        chosen=chosen,
        distinctive=len(chosen) >= _DISTINCTIVE * len(rows),
    )
    return content.getvalue()


def seen_by(
    rival: Manifest, content: bytes, training: Training
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of today's rows the rival trained on, and which share a group or record with one."""
    table, stored = training.table, np.load(io.BytesIO(content), allow_pickle=False)
    rows = np.zeros(len(table.frame), dtype=bool)
    identifiable = set(rival.split.identity.columns) <= set(table.frame.columns)
    if identifiable:
        rows |= np.isin(identify(table.frame, table.target, rival.split.identity), stored["rows"])
    if stored["distinctive"] or not identifiable:
        rows |= np.isin(_chosen_prints(table, rival.features), stored["chosen"])
    units = training.division.rule.units
    related = np.isin(units, units[rows])
    if (group := rival.split.group) in table.frame.columns:
        related |= np.isin(row_fingerprints(table.frame, [str(group)]), stored["groups"])
    return rows, related


def _chosen_prints(table: Table, features: Sequence[str]) -> Fingerprints:
    labels = row_fingerprints(table.target.to_frame("target"), ["target"])
    return scramble(row_fingerprints(table.frame, features)) ^ labels
