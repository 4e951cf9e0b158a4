"""Turns a table's training rows into a study."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped, wild_columns
from wrapsel.features.encoding import level_matrix
from wrapsel.features.frames import as_categories
from wrapsel.models.families import build
from wrapsel.models.family import Shape
from wrapsel.models.intake import declared_categories
from wrapsel.models.origin import Origin
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.run.division import in_content_order, weights_of
from wrapsel.run.labels import class_order, tame_target
from wrapsel.run.study import Study
from wrapsel.scoring.metric import choose_metric
from wrapsel.search.features import ColumnFinder, Features, resolve_features
from wrapsel.settings import SearchSettings
from wrapsel.settings.catalogue import FAMILIES

# Larger tables are searched on a sample; a rare class raises its size, up to the second figure.
_SEARCH_ROWS = 15_000
_MOST_SEARCH_ROWS = 100_000
_RARE_CLASS_ROWS = 500


def build_study(
    table: Table,
    rows: IntArray,
    excluded: Collection[str],
    roles: Roles,
    settings: SearchSettings,
    is_proven: bool = False,
) -> Study:
    """Only the training rows' values reach the study.

    The model `is_proven` if an earlier run took it, so a column that it names may since have gone.
    """
    columns = [name for name in table.frame.columns if name not in excluded]
    rows = in_content_order(table, rows, columns, roles)
    labels = class_order(table, rows, settings.positive)
    rule = rule_for(table, rows, columns, roles, settings)
    drawn = rule.sample(_search_size(rule), settings.seed)
    y = tame_target(table, rows, labels, settings)[drawn]
    origin = _origin(table, rows[drawn], roles, settings, is_proven)
    sample = as_categories(
        table.frame[columns].iloc[rows[drawn]], _declared(table, origin, settings)
    )
    sample = clipped(sample, wild_columns(sample, None if labels else y))
    if origin.table is not None:
        stated = pd.concat([origin.table.drop(columns=columns), sample], axis=1)
        origin = replace(origin, table=stated[origin.names])
    return Study(
        tuple(columns),
        *level_matrix(sample),
        y,
        weights_of(table, roles, rows[drawn]),
        rule.take(drawn),
        choose_metric(settings.metric, len(labels), y, roles.weight is not None, labels),
        _features(columns, settings),
        settings,
        len(rows),
        origin,
        tuple(labels),
        rows[drawn],
    )


def rule_for(
    table: Table, rows: IntArray, columns: Sequence[str], roles: Roles, settings: SearchSettings
) -> SplitRule:
    """How these rows may be split, by their content, groups and time."""
    described = table.frame[[*columns, *roles.named]].iloc[rows]
    target, unkeyed = table.target.iloc[rows], Roles(roles.group, roles.time)
    prints = identify(described, target, identity_of(described, list(columns), unkeyed))
    return split_rule(described, target, list(columns), prints, unkeyed, settings.gap)


def _origin(
    table: Table, rows: IntArray, roles: Roles, settings: SearchSettings, is_proven: bool
) -> Origin:
    """What the user would pass as X. The guards' exclusions must not move any position."""
    unused = {*roles.named, *settings.exclude}
    names = [name for name in table.frame.columns if name not in unused]
    named = {model.name for model in (settings.model, settings.estimator) if model}
    needs_frame = named - FAMILIES.keys() or "catboost" in named
    frame = table.frame[names].iloc[rows] if needs_frame else None
    return Origin(len(names), names, frame, unused=unused, is_strict=not is_proven)


def _declared(table: Table, origin: Origin, settings: SearchSettings) -> list[str]:
    shape, names = Shape(table.schema.task, len(table.frame)), []
    for model in filter(None, (settings.model, settings.estimator)):
        summary = ModelSummary(name=model.name, params=model.params)
        estimator = build(summary, shape, objects=settings.objects)
        names += [origin.names[at] for at in declared_categories(estimator, origin)]
    return names


def _search_size(rule: SplitRule) -> int:
    if rule.classes is None:
        return _SEARCH_ROWS
    rarest = np.unique(rule.classes, return_counts=True)[1].min() / len(rule.classes)
    return int(np.clip(_RARE_CLASS_ROWS / rarest, _SEARCH_ROWS, _MOST_SEARCH_ROWS))


def _features(columns: list[str], settings: SearchSettings) -> Features:
    known = set(columns)
    groups = [known.intersection(members) for members in settings.column_groups.values()]
    costs = {name: cost for name, cost in settings.costs.items() if name in known}
    finder = ColumnFinder(len(columns), columns, groups)
    # Once for its refusals. The screen then cuts what is too dear, so each column keeps a feature.
    resolve_features(finder, settings.include, None, costs, settings.max_cost)
    return resolve_features(finder, settings.include, None, costs, None)
