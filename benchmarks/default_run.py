"""The flow's sequence up to the choice, for benchmarks that need many runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from wrapsel.data.table import Table
from wrapsel.records.objective import IntArray
from wrapsel.release.sequence import Retraining
from wrapsel.release.steps import validate
from wrapsel.release.training import Training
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
    """`live` names columns that stand in for a live version's."""

    def call(step, *arguments):
        result = step(*arguments)
        return replace(result, incumbent=tuple(live)) if step is validate else result

    def runner(training):
        run = workers.serving(training.study)
        return lambda jobs: list(threads.map(run, jobs))

    with ThreadPoolExecutor(workers.count) as threads:
        return Retraining(settings, call=call, nested=nested).select(table, runner=runner)
