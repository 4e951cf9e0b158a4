"""From a table to a holdout and a study of the training rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wrapsel.data.checks.guards import identifier_columns, unusable_columns
from wrapsel.data.checks.leaks import find_leaks
from wrapsel.data.checks.structure import find_forgotten_structure
from wrapsel.data.fingerprints import Fingerprints, row_fingerprints
from wrapsel.data.split import SplitRule
from wrapsel.data.split_units import Roles, identify, identity_of, split_rule
from wrapsel.data.table import Table
from wrapsel.errors import SettingsError, suggest
from wrapsel.models.levels import training_levels
from wrapsel.models.metric import choose_metric
from wrapsel.records.checks import Finding
from wrapsel.records.manifest import Identity
from wrapsel.records.objective import FloatArray, IntArray
from wrapsel.records.schema import Label
from wrapsel.settings import SearchSettings
from wrapsel.stages.study import Feature, Study

# Larger tables are searched on a sample; a rare class raises its size, up to the second figure.
_SEARCH_ROWS = 15_000
_MOST_SEARCH_ROWS = 100_000
_RARE_CLASS_ROWS = 500


@dataclass(frozen=True)
class Division:
    """Which rows train and which are held out. Rows of weight zero do neither."""

    train: IntArray
    holdout: IntArray
    rule: SplitRule
    identity: Identity
    fingerprints: Fingerprints


def divide(
    table: Table, roles: Roles, settings: SearchSettings, share: float, earlier: Identity | None
) -> Division:
    """Set the holdout aside. An `earlier` identity is kept, so a new column moves no row."""
    frame = table.frame
    others = frame.drop(columns=list({*roles.named, *settings.exclude}))
    dates = others.columns[[dtype.kind == "M" for dtype in others.dtypes]]
    content = list(others.columns.difference([*identifier_columns(others), *dates], sort=False))
    identity = identity_of(frame, content or list(others.columns), roles)
    if earlier and roles.key is None and set(earlier.columns) <= set(frame.columns):
        identity = earlier
    prints = identify(frame, table.target, identity)
    rule = split_rule(frame, table.target, content, prints, roles, settings.gap)
    rows = weighted_rows(table, roles)
    train, holdout = rule.take(rows).holdout(share)
    return Division(
        in_content_order(table, rows[train], content, roles), rows[holdout], rule, identity, prints
    )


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


def guard(
    table: Table, rows: IntArray, roles: Roles, settings: SearchSettings
) -> tuple[dict[str, str], list[Finding]]:
    """Leave out what cannot be a feature, and find what would make the score a lie."""
    frame, task = table.frame.iloc[rows], table.schema.task
    excluded = dict.fromkeys(settings.exclude, "excluded in the settings")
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
    y = target_numbers(table, rows, list(table.schema.classes))
    independent = np.arange(len(rows))
    if roles.group is not None:
        # A group's rows that share one outcome are one piece of evidence.
        independent = np.flatnonzero(
            ~pd.MultiIndex.from_arrays([frame[roles.group], y]).duplicated()
        )
    problems = find_leaks(frame[columns].iloc[independent], y[independent], task, settings.allow)
    problems = problems or find_forgotten_structure(
        frame, columns, y, task, group=roles.group, time=roles.time, allow=settings.allow
    )
    return excluded, problems


def class_order(table: Table, rows: IntArray, positive: str | None) -> list[Label]:
    """The labels in the order of their class numbers. Of two, the positive one is the second."""
    labels = list(table.schema.classes)
    if len(labels) != 2:
        if positive is not None:
            raise SettingsError("--positive applies to a target with two classes only. Remove it.")
        return labels
    if positive is None:
        counts = np.bincount(table.target.cat.codes.to_numpy()[rows], minlength=2)
        return labels if counts[1] <= counts[0] else labels[::-1]
    texts = [str(label).strip().casefold() for label in labels]
    if (wanted := positive.strip().casefold()) not in texts:
        raise SettingsError(
            f"The positive class {positive!r} is not one of the labels {labels[0]!r} and "
            f"{labels[1]!r}.{suggest(positive, map(str, labels))}"
        )
    return labels if texts[1] == wanted else labels[::-1]


def target_numbers(table: Table, rows: IntArray, labels: list[Label]) -> np.ndarray:
    """Amounts, or each row's place in `labels`."""
    if table.schema.task == "regression":
        return table.target.to_numpy(dtype=float)[rows]
    places = np.array([labels.index(label) for label in table.schema.classes], dtype=np.intp)
    return places[table.target.cat.codes.to_numpy()[rows]]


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
    values, n_levels = _as_matrix(described[columns].iloc[drawn])
    y = target_numbers(table, rows[drawn], labels)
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


def _as_matrix(frame: pd.DataFrame) -> tuple[FloatArray, IntArray]:
    categorical = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes])
    values, n_levels = np.empty(frame.shape), np.zeros(frame.shape[1], dtype=np.intp)
    values[:, ~categorical] = frame.loc[:, ~categorical].to_numpy(dtype=float)
    for at in np.flatnonzero(categorical):
        levels = training_levels(frame.iloc[:, at]).cat
        values[:, at], n_levels[at] = levels.codes, len(levels.categories)
    return values, n_levels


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
