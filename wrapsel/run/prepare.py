"""Turns a table's training rows into a study."""

from collections.abc import Collection

import numpy as np

from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped, wild_columns
from wrapsel.errors import SettingsError
from wrapsel.features.encoding import level_matrix
from wrapsel.records.objective import IntArray
from wrapsel.run.division import in_content_order, weights_of
from wrapsel.run.labels import class_order, tame_target
from wrapsel.run.study import Feature, Study
from wrapsel.scoring.metric import choose_metric
from wrapsel.settings import SearchSettings

# Larger tables are searched on a sample; a rare class raises its size, up to the second figure.
_SEARCH_ROWS = 15_000
_MOST_SEARCH_ROWS = 100_000
_RARE_CLASS_ROWS = 500


def build_study(
    table: Table, rows: IntArray, excluded: Collection[str], roles: Roles, settings: SearchSettings
) -> Study:
    """Only the training rows' values reach the study."""
    columns = [name for name in table.frame.columns if name not in excluded]
    rows = in_content_order(table, rows, columns, roles)
    labels = class_order(table, rows, settings.positive)
    described = table.frame[[*columns, *roles.named]].iloc[rows]
    target, unkeyed = table.target.iloc[rows], Roles(roles.group, roles.time)
    prints = identify(described, target, identity_of(described, columns, unkeyed))
    rule = split_rule(described, target, columns, prints, unkeyed, settings.gap)
    drawn = rule.sample(_search_size(rule), settings.seed)
    y = tame_target(table, rows, labels, settings)[drawn]
    sample = described[columns].iloc[drawn]
    values, n_levels = level_matrix(clipped(sample, wild_columns(sample, None if labels else y)))
    metric = choose_metric(settings.metric, len(labels), y, roles.weight is not None)
    weights, features = weights_of(table, roles, rows[drawn]), _features(columns, settings)
    study = Study(
        tuple(columns),
        values,
        n_levels,
        y,
        weights,
        rule.take(drawn),
        metric,
        features,
        settings,
        len(rows),
    )
    if not study.affords(study.forced):
        raise SettingsError(
            "The included columns cost more than max_cost. Raise it, or include fewer."
        )
    return study


def _search_size(rule: SplitRule) -> int:
    if rule.classes is None:
        return _SEARCH_ROWS
    rarest = np.unique(rule.classes, return_counts=True)[1].min() / len(rule.classes)
    return int(np.clip(_RARE_CLASS_ROWS / rarest, _SEARCH_ROWS, _MOST_SEARCH_ROWS))


def _features(columns: list[str], settings: SearchSettings) -> tuple[Feature, ...]:
    group_of: dict[str, str] = {}
    for group, members in settings.column_groups.items():
        if twice := [name for name in members if name in group_of]:
            raise SettingsError(f"{twice[0]!r} is in two column groups. Keep it in one.")
        group_of |= dict.fromkeys(members, group)
    members_of: dict[tuple[bool, str], list[int]] = {}
    for at, name in enumerate(columns):
        members_of.setdefault((name in group_of, group_of.get(name, name)), []).append(at)
    return tuple(
        Feature(
            name,
            tuple(members),
            sum(settings.costs.get(columns[at], 0.0) for at in members),
            any(columns[at] in settings.include for at in members),
        )
        for (_, name), members in members_of.items()
    )
