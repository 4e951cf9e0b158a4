"""What a Dask cluster on loopback adds to a run, and how many jobs each stage can spread.

python -m benchmarks.dask_overhead [--rows N] [--columns N] [--workers N] [--repeats N]
"""

import argparse
import logging
import statistics
import tempfile
import time
from pathlib import Path

import pandas as pd
from distributed import LocalCluster
from sklearn.datasets import make_classification

from wrapsel.flows import retrain
from wrapsel.flows.temporary_server import prefect_api
from wrapsel.settings import Settings


class Stages(logging.Handler):
    """Collects the progress lines that count a stage's jobs."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[str, int] = {}

    def emit(self, record: logging.LogRecord) -> None:
        stage, _, count = record.getMessage().partition(": ")
        if count.endswith((" job", " jobs")):
            self.jobs[stage] = int(count.split()[0])


def timed(settings: Settings, repeats: int) -> tuple[float, dict[str, object]]:
    """The median seconds, after one run that loads the libraries, and the result."""
    result, seconds = retrain(settings), []
    for _ in range(repeats):
        started = time.perf_counter()
        retrain(settings)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"rows": 2000, "columns": 40, "workers": 2, "repeats": 3}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    parser.add_argument("--model", help="default: the whole race of models")
    given = parser.parse_args()
    logger = logging.getLogger("wrapsel")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(stages := Stages())
    X, y = make_classification(given.rows, given.columns, n_informative=5, random_state=0)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with tempfile.TemporaryDirectory() as folder, prefect_api() as wait:
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(data := Path(folder, "t.parquet"))
        common = {"data": str(data), "target": "y", "store": folder, "model": given.model}
        settings = Settings(**common, workers=given.workers, dry_run=True)
        wait()
        local, expected = timed(settings, given.repeats)
        with LocalCluster(n_workers=given.workers, threads_per_worker=1, **loopback) as cluster:
            on_dask = settings.model_copy(update={"dask": cluster.scheduler_address})
            spread, result = timed(on_dask, given.repeats)
    for stage, count in stages.jobs.items():
        print(f"{stage}: {count} jobs")
    each = 1000 * (spread - local) / sum(stages.jobs.values())
    print(f"{given.workers} local processes, started for each run: {local:.1f} s")
    print(f"{given.workers} running Dask workers: {spread:.1f} s ({each:+.0f} ms a job)")
    print(f"Same result: {result == expected}")


if __name__ == "__main__":
    main()
