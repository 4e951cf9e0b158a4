"""Turns a table's training rows into a study."""

from collections.abc import Collection

import numpy as np

from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.data.table import Table
from wrapsel.data.wild import clipped, wild_columns
from wrapsel.features.encoding import level_matrix
from wrapsel.records.objective import IntArray
from wrapsel.run.division import in_content_order, weights_of
from wrapsel.run.labels import class_order, tame_target
from wrapsel.run.study import Study
from wrapsel.scoring.metric import choose_metric
from wrapsel.search.features import ColumnFinder, Features, resolve_features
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
    rule, total = rule.take(drawn), len(rows)
    return Study(
        tuple(columns), values, n_levels, y, weights, rule, metric, features, settings, total
    )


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
