"""The flow's stages without Prefect or a store, for benchmarks that need many runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from wrapsel.data.table import Table
from wrapsel.records.objective import IntArray
from wrapsel.release.inspection import inspect
from wrapsel.release.training import Training, prepare
from wrapsel.run.schedule import Search
from wrapsel.run.selection import Selection
from wrapsel.run.workers import Workers
from wrapsel.settings import Settings


def rows_of(table: Table, rows: IntArray) -> Table:
    frame, target = (part.iloc[rows].reset_index(drop=True) for part in (table.frame, table.target))
    return replace(table, frame=frame, target=target)


def select(
    table: Table,
    settings: Settings,
    workers: Workers,
    nested: bool = True,
    live: Sequence[str] = (),
) -> tuple[Training, Selection]:
    training = prepare(settings, inspect(table, settings))
    run = workers.serving(training.study)
    with ThreadPoolExecutor(workers.count) as threads:
        search = Search(training.study, lambda jobs: list(threads.map(run, jobs)), live)
        return training, search.run(nested)
