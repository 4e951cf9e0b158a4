"""The steps of a run that come before the search."""

import logging

from wrapsel.data.arrivals import look
from wrapsel.data.reading.reader import read_table
from wrapsel.data.reading.salvage import read_past_bad_files
from wrapsel.data.table import Table
from wrapsel.errors import WrapselError
from wrapsel.records.manifest import Manifest
from wrapsel.registry.registry import Registry
from wrapsel.release.inspection import Inspection, inspect
from wrapsel.release.progress import announce
from wrapsel.release.publishing import check_publishable, split_name
from wrapsel.release.training import Training, prepare
from wrapsel.run import plan
from wrapsel.settings import Settings


def open_store(settings: Settings) -> Registry:
    """Fail before any work if the run could not publish."""
    registry = Registry(settings.store, settings.model_name)
    if not settings.dry_run:
        registry.check_writable()
    return registry


def read(settings: Settings) -> Table:
    return _announced(read_table(settings, _live(settings)))


def read_arrival(settings: Settings, state: str) -> Table | None:
    """The table as a watcher saw it complete, or None if its files have changed since."""

    def intact() -> bool:
        return look(settings.data).state == state

    if not intact():
        return None
    try:
        table, left_out = read_past_bad_files(settings, _live(settings))
    except WrapselError:
        if intact():
            raise
        return None
    for uri in left_out:
        announce(f"Left out {uri}, which cannot be read with the other files", logging.WARNING)
    return _announced(table) if intact() else None


def _live(settings: Settings) -> Manifest | None:
    return Registry(settings.store, settings.model_name).live()


def _announced(table: Table) -> Table:
    rows, columns = table.frame.shape
    dropped = f" ({table.dropped_rows:,} more have no target)" if table.dropped_rows else ""
    announce(f"Read {rows:,} rows{dropped} and {columns:,} columns")
    return table


def validate(table: Table, settings: Settings, live: Manifest | None = None) -> Inspection:
    inspection = inspect(table, settings, live)
    if not inspection.validation.problems:
        left_out = len(inspection.excluded)
        announce(f"Passed {inspection.validation.checks} checks; columns left out: {left_out:,}")
    return inspection


def split(table: Table, settings: Settings, inspection: Inspection) -> Training:
    """`inspection` is that of `table`, and holds the rows of it that the run uses."""
    prepared = prepare(settings, inspection)
    check_publishable(prepared, plan.entrants(prepared.study)[0].variants[0])
    division = prepared.division
    announce(
        f"Split {split_name(prepared)}: {len(division.train):,} rows train, "
        f"{len(division.holdout):,} are held out"
    )
    return prepared
