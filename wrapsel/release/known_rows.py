"""What a version trained on, so that a later run knows those rows again."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wrapsel.data.fingerprints import row_fingerprints, scramble
from wrapsel.data.linkage import Bands, find, link, sketch
from wrapsel.data.split_units import identify
from wrapsel.data.table import Table
from wrapsel.records.manifest import Manifest
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.run.division import Division

TRAINED_FILE = "trained.npz"
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Seen:
    """Today's rows, as an earlier version knows them."""

    rows: Mask
    """It trained on these, perhaps with other values."""
    related: Mask
    """These share a group or a record with one that it trained on."""
    targets: FloatArray
    """For a row whose values are as they were, its target then. NaN for the others."""

    @classmethod
    def by(cls, rival: Manifest, content: bytes, table: Table, division: Division) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            stored = dict(file)
        links = np.full(len(table.frame), -1)
        if set(rival.split.identity.columns) <= set(table.frame.columns):
            same = rival.split.identity == division.identity
            prints = (
                division.fingerprints
                if same
                else identify(table.frame, table.target, rival.split.identity)
            )
            links = find(prints, stored["rows"])
        recognise = _by_chosen_columns if rival.format_version == 1 else _by_bands
        rows, targets = recognise(rival, stored, table, links)
        related = np.isin(division.rule.units, division.rule.units[rows])
        if (group := rival.split.group) in table.frame.columns:
            related |= np.isin(row_fingerprints(table.frame, [str(group)]), stored["groups"])
        return cls(rows, related, targets)


def trained_file(table: Table, division: Division, rows: IntArray, group: str | None) -> bytes:
    """Hashes of the rows, and their targets."""
    rows = rows[np.argsort(division.fingerprints[rows], kind="stable")]
    groups = row_fingerprints(table.frame, [group])[rows] if group else np.empty(0, np.uint64)
    content = io.BytesIO()
    np.savez(
        content,
        rows=division.fingerprints[rows],
        groups=np.unique(groups),
        bands=json.dumps(division.bands),
        sketch=sketch(table.frame, division.bands.every)[:, rows],
        targets=_targets(table.target, table.schema.classes)[rows],
    )
    return content.getvalue()


def targets_for(rival: Manifest, table: Table) -> FloatArray:
    """Today's targets as `Seen.targets` holds the earlier ones."""
    return _targets(table.target, rival.table_schema.classes)


def _targets(target: pd.Series, classes: tuple[object, ...]) -> FloatArray:
    """Amounts, or places among `classes` with -1 for any other label."""
    if not isinstance(target.dtype, pd.CategoricalDtype):
        return np.asarray(target, dtype=float)
    places = [classes.index(label) if label in classes else -1 for label in target.cat.categories]
    return np.array(places, dtype=float)[target.cat.codes]


def _by_bands(
    rival: Manifest, stored: Mapping[str, np.ndarray], table: Table, links: IntArray
) -> tuple[Mask, FloatArray]:
    bands, present = Bands(*json.loads(str(stored["bands"]))), set(table.frame.columns)
    whole = np.flatnonzero([present.issuperset(band) for band in bands.every])
    old, new = stored["sketch"][whole], sketch(table.frame, [bands.every[at] for at in whole])
    links = link(old, new, (stored["targets"], targets_for(rival, table)), links)
    # An ID may be a row number, which can change while its row does not.
    content = whole < len(bands.content)
    unchanged = (links >= 0) & content.any() & (old[:, links] == new)[content].all(axis=0)
    return links >= 0, np.where(unchanged, stored["targets"][links], np.nan)


def _by_chosen_columns(
    rival: Manifest, stored: Mapping[str, np.ndarray], table: Table, links: IntArray
) -> tuple[Mask, FloatArray]:
    """Format 1 has one fingerprint for the chosen columns and the target, so targets are tried."""
    frame, targets = table.frame, np.full(len(table.frame), np.nan)
    if not set(rival.features) <= set(frame.columns):
        return links >= 0, targets
    chosen = scramble(row_fingerprints(frame, rival.features))

    def held(target: pd.Series) -> Mask:
        labels = row_fingerprints(target.to_frame("target"), ["target"])
        return np.isin(chosen ^ labels, stored["chosen"])

    classes = pd.Series(pd.Categorical(rival.table_schema.classes))
    for place in range(len(classes)):
        targets[held(classes.iloc[np.full(len(frame), place)])] = place
    same = held(table.target)
    targets[same] = targets_for(rival, table)[same]
    identifiable = set(rival.split.identity.columns) <= set(frame.columns)
    rows = (links >= 0) | (same if stored["distinctive"] or not identifiable else False)
    return rows, np.where(rows, targets, np.nan)
