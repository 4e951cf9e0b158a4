"""Checks and divides a table before anything is searched."""

from dataclasses import dataclass

from wrapsel.data.checks.drift import compare_with_live
from wrapsel.data.checks.validation import validate
from wrapsel.data.split_units import Roles
from wrapsel.data.table import Table
from wrapsel.records.checks import Validation
from wrapsel.records.manifest import Manifest
from wrapsel.records.profile import Drift
from wrapsel.settings import Settings
from wrapsel.stages.division import Division, divide
from wrapsel.stages.guarding import guard


@dataclass(frozen=True)
class Inspection:
    """What the checks and the guards found. There is no division if the checks failed."""

    validation: Validation
    excluded: dict[str, str]
    drift: tuple[Drift, ...] = ()
    division: Division | None = None
    incumbent: tuple[str, ...] = ()
    """The live version's columns, which the search should keep if it can."""


def inspect(table: Table, settings: Settings, live: Manifest | None = None) -> Inspection:
    """Check the table, compare it with the live version's, divide it and run the guards."""
    validation, roles = validate(table, settings), Roles(**settings.roles)
    changes, drift = (
        compare_with_live(table, live, (*settings.exclude, *roles.named)) if live else ([], [])
    )
    kind = "warnings" if settings.force else "problems"
    validation = validation.model_copy(update={kind: (*getattr(validation, kind), *changes)})
    if validation.problems:
        return Inspection(validation, {}, tuple(drift))
    division = divide(
        table, roles, settings, settings.holdout, live.split.identity if live else None
    )
    excluded, problems = guard(table, division.train, roles, settings)
    validation = validation.model_copy(update={"problems": tuple(problems)})
    return Inspection(validation, excluded, tuple(drift), division, _incumbent(live, settings))


def _incumbent(live: Manifest | None, settings: Settings) -> tuple[str, ...]:
    """None where the user has since asked another question, or for another trade of size."""
    asked = settings.model_dump(mode="json", include={"metric", "n_features", "tolerance", "share"})
    same = live and all(live.settings.get(key) == value for key, value in asked.items())
    return live.ranking if live and same else ()
