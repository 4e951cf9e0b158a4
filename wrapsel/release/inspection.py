"""Checks and divides a table before anything is searched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from wrapsel.data.checks.drift import compare_with_live
from wrapsel.data.checks.rare_classes import left_out_warning, rare_classes, without_classes
from wrapsel.data.checks.validation import validate
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.data.wild import Ranges, wild_columns, wild_warnings
from wrapsel.records.checks import Finding, Validation
from wrapsel.records.manifest import Manifest
from wrapsel.records.profile import Drift
from wrapsel.release.rival import Rival
from wrapsel.release.soundness import find_damage
from wrapsel.run.division import Division, divide
from wrapsel.run.guarding import EXCLUDED, guard
from wrapsel.run.labels import tame_target
from wrapsel.settings import Settings, Trait

# How alike two names must be for one to be the other, renamed.
_ALIKE = 0.8


@dataclass(frozen=True)
class Inspection:
    """What the checks and the guards found. There is no division if the checks failed."""

    table: Table
    """Without the rows of classes that are too rare to learn."""
    validation: Validation
    excluded: dict[str, str] = field(default_factory=dict)
    drift: tuple[Drift, ...] = ()
    division: Division | None = None
    wild: Ranges = field(default_factory=dict)
    """The limits of the columns that hold wild values, the target among them."""
    live: Rival | None = None
    incumbent: tuple[str, ...] = ()
    """The live version's columns, which the search should keep if it can."""


def inspect(table: Table, settings: Settings, live: Manifest | None = None) -> Inspection:
    """Check the table, compare it with the live version's, divide it and run the guards."""
    roles, renamed = Roles(**settings.roles), _renamed_exclusions(table, settings, live)
    rare = rare_classes(table, settings, live.table_schema if live else None)
    notes = [*_gone_columns(table, settings, live)]
    notes += [left_out_warning(table.schema.target, rare, settings)] if rare else []
    settings = settings.model_copy(update={"exclude": (*settings.exclude, *renamed)})
    validation = validate(table, settings, rare).adding(warnings=notes)
    whole = table.frame.assign(**{table.schema.target: table.target})
    table = without_classes(table, rare)
    changes, drift = (
        compare_with_live(table, live, (*settings.exclude, *roles.named)) if live else ([], [])
    )
    validation = _unless_forced(validation, changes, settings)
    if validation.problems:
        return Inspection(table, validation, drift=tuple(drift))
    division = divide(
        table, roles, settings, settings.holdout, live.split.identity if live else None
    )
    excluded, problems = guard(table, division.train, roles, settings)
    features = [name for name in table.frame.columns if name not in excluded]
    wild = _wild_values(table, features, settings)
    validation = validation.adding(problems, wild_warnings(whole, wild))
    rival = Rival(live, table, division, settings) if live else None
    if rival and not problems:
        validation = _unless_forced(validation, find_damage(rival, features, wild), settings)
    return Inspection(
        table,
        validation,
        excluded | renamed,
        tuple(drift),
        division,
        wild,
        rival,
        _incumbent(live, settings),
    )


def absent_columns(table: Table, settings: Settings) -> list[str]:
    """The columns that the settings name and the table lacks."""
    named = (name for names in settings.named_columns.values() for name in names)
    known = {*table.schema.columns, settings.target}
    return [name for name in dict.fromkeys(named) if name not in known]


def _unless_forced(validation: Validation, found: list[Finding], settings: Settings) -> Validation:
    return validation.adding(warnings=found) if settings.force else validation.adding(found)


def _gone_columns(table: Table, settings: Settings, live: Manifest | None) -> Iterator[Finding]:
    users = dict.fromkeys(absent_columns(table, settings), "the settings name")
    for name in live.features if live else ():
        if name not in table.frame and name not in settings.exclude:
            users[name] = "the live model uses"
    for name, user in users.items():
        message = f"Column {name!r}, which {user}, is not in the table."
        yield Finding(rule="column gone", columns=(name,), message=message)


def _renamed_exclusions(table: Table, settings: Settings, live: Manifest | None) -> dict[str, str]:
    """A leak that the user excluded must not come back under a new spelling."""
    if live is None:
        return {}
    settled = {*settings.allow, *settings.include, *settings.exclude, *settings.roles.values()}
    new = {
        name.casefold(): name
        for name in table.frame.columns.difference(list(settled))
        if name not in live.table_schema.columns or live.excluded.get(name, "").startswith(EXCLUDED)
    }
    return {
        new[match]: f"{EXCLUDED} as {gone!r}"
        for gone in settings.exclude
        if gone not in table.frame
        for match in get_close_matches(gone.casefold(), new, n=1, cutoff=_ALIKE)
    }


def _wild_values(table: Table, features: list[str], settings: Settings) -> Ranges:
    if table.schema.task == "classification":
        return wild_columns(table.frame[features], None)
    amounts = tame_target(table, np.arange(len(table.frame)), [], settings)
    wild = wild_columns(table.frame[features], amounts)
    if (amounts != table.target).any():
        return {table.schema.target: (amounts.min(), amounts.max())} | wild
    return wild


def _incumbent(live: Manifest | None, settings: Settings) -> tuple[str, ...]:
    """None where the user has since asked another question, or for another trade of size."""
    asked = settings.model_dump(mode="json", include={*Settings.having(Trait.TRADE)})
    same = live and all(live.settings.get(key) == value for key, value in asked.items())
    return live.ranking if live and same else ()
