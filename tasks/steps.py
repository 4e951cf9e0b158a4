"""The steps of a run that happen once, as tasks that users' own flows can call too."""

import logging
from collections.abc import Mapping

from wrapsel.data.arrivals import look
from wrapsel.data.reading.reader import read_table
from wrapsel.data.reading.salvage import read_past_bad_files
from wrapsel.data.table import Table
from wrapsel.errors import WrapselError
from wrapsel.records.manifest import Manifest
from wrapsel.records.store import Publication
from wrapsel.registry.registry import Registry
from wrapsel.release import publishing, training
from wrapsel.release.inspection import Inspection, inspect
from wrapsel.release.publishing import Fitted
from wrapsel.release.training import Training
from wrapsel.run import plan
from wrapsel.run.selection import Selection
from wrapsel.settings import Settings
from wrapsel.tasks.progress import announce
from wrapsel.tasks.retries import step


@step
def open_store(settings: Settings) -> Registry:
    """Fail before any work if the run could not publish."""
    registry = Registry(settings.store, settings.model_name)
    if not settings.dry_run:
        registry.check_writable()
    return registry


@step
def read(settings: Settings) -> Table:
    return _announced(read_table(settings, _live(settings)))


@step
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


@step
def find_same_run(registry: Registry, table: Table, settings: Settings) -> Publication | None:
    return publishing.find_same_run(registry, table, settings)


@step
def validate(table: Table, settings: Settings, live: Manifest | None = None) -> Inspection:
    inspection = inspect(table, settings, live)
    if not inspection.validation.problems:
        left_out = len(inspection.excluded)
        announce(f"Passed {inspection.validation.checks} checks; columns left out: {left_out:,}")
    return inspection


@step
def split(table: Table, settings: Settings, inspection: Inspection) -> Training:
    """`inspection` is that of `table`, and holds the rows of it that the run uses."""
    prepared = training.prepare(settings, inspection)
    publishing.check_publishable(prepared, plan.entrants(prepared.study)[0].variants[0])
    division = prepared.division
    announce(
        f"Split {publishing.split_name(prepared)}: {len(division.train):,} rows train, "
        f"{len(division.holdout):,} are held out"
    )
    return prepared


@step
def fit_final(prepared: Training, selection: Selection) -> Fitted:
    announce(f"Fitting {selection.model.name} on the {len(selection.features):,} chosen columns")
    return publishing.fit_final(prepared, selection)


@step
def fit_baseline(prepared: Training, selection: Selection) -> Fitted:
    return publishing.fit_baseline(prepared, selection)


@step
def publish(
    prepared: Training,
    selection: Selection,
    final: Fitted,
    baseline: Fitted,
    seconds: Mapping[str, float],
) -> Publication:
    announce("Checking the saved model, then the gate")
    return publishing.publish(prepared, selection, final, baseline, seconds)
