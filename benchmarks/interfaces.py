"""Wall-clock times of the commands and the imports, each in a new process.

python -m benchmarks.interfaces [PART ...]

The parts: start validation methods filters serving report tables cores growth million
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import TABLES, settings_for
from wrapsel import FilterSelector
from wrapsel.filters.catalogue import FILTERS
from wrapsel.records.details import Details
from wrapsel.records.manifest import Manifest
from wrapsel.report.page import render_report

_EMPTY_FLOW = "import great_expectations, sklearn, prefect; prefect.flow(lambda: None, name='x')()"
_METHODS = ["rfe", "rfecv", "forward", "backward", "floating-forward", "floating-backward"]


def timed(*command, cores=None):
    """Seconds, and the main process's peak memory in GB."""
    pin = cores and (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]))
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, *map(str, command)], stdout=log, stderr=log, preexec_fn=pin
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert process.returncode == 0, log.read().decode()
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def fastest(*command, repeats=3):
    return min(timed(*command)[0] for _ in range(repeats))


def run(*arguments, cores=None):
    with tempfile.TemporaryDirectory() as store:
        return timed("-m", "wrapsel", "run", "--store", store, *arguments, cores=cores)


def made(rows, columns):
    """Five columns act alone, and two only together."""
    random = np.random.default_rng(rows + columns)
    X = random.normal(size=(rows, columns)).round(4)
    odds = X[:, :5] @ [1.5, -1, 0.8, 0.6, -0.5] + 1.5 * X[:, 5] * X[:, 6]
    return pd.DataFrame(X).add_prefix("c").assign(y=(odds + random.logistic(size=rows) > 0) * 1)


def saved(folder, rows, columns):
    if not (path := folder / f"made-{rows}-{columns}.parquet").exists():
        made(rows, columns).to_parquet(path)
    return path, "--target", "y"


def ratio_row(what, seconds, against, other):
    print_row(what, f"{seconds:.2f} s", f"{seconds / other:.2f}x {against} ({other:.2f} s)")


def start(folder):
    load_iris(as_frame=True).frame.to_csv(iris := folder / "iris.csv", index=False)
    stock = fastest("-c", "import sklearn.feature_selection")
    for statement in ("import wrapsel", "from wrapsel import RFECV"):
        ratio_row(f"`{statement}`", fastest("-c", statement), "`sklearn.feature_selection`", stock)
    print_row("`--help`", f"{fastest('-m', 'wrapsel', '--help'):.2f} s", "")
    seconds = fastest("-m", "wrapsel", "validate", iris, "--target", "target", repeats=2)
    print_row("`validate`, iris", f"{seconds:.1f} s", "")
    made(200, 8).to_csv(binary := folder / "binary.csv", index=False)
    empty = fastest("-c", _EMPTY_FLOW, repeats=2)
    for name, table in {"iris": (iris, "target"), "200 x 8": (binary, "y")}.items():
        tiny = min(run(table[0], "--target", table[1])[0] for _ in range(2))
        ratio_row(f"`run`, {name}", tiny, "an empty flow", empty)
    with patch.dict(os.environ, PREFECT_HOME=str(folder / "first")):
        empty = timed("-c", _EMPTY_FLOW)[0]
    with patch.dict(os.environ, PREFECT_HOME=str(folder / "second")):
        tiny = run(iris, "--target", "target")[0]
    ratio_row("`run`, iris, with a new Prefect database", tiny, "an empty flow", empty)


def validation(folder):
    for rows, columns in ((1_000_000, 100), (200, 10_000)):
        seconds = timed("-m", "wrapsel", "validate", *saved(folder, rows, columns))[0]
        print_row(f"`validate`, {rows:,} x {columns:,}", f"{seconds:.1f} s", "")


def methods(folder):
    for method in [*_METHODS, "genetic", "stepwise", "exhaustive"]:
        size = ["--n-features", 2] if method == "exhaustive" else []
        seconds = run(*saved(folder, 5000, 50), "--method", method, *size)[0]
        print_row(f"`run --method {method}`, 5,000 x 50", f"{seconds:.0f} s", "to 2" * bool(size))


def filters(folder):
    tables = [made(20_000, 100), made(200, 10_000)]
    for name in FILTERS:
        seconds = []
        for table in tables:
            started = time.perf_counter()
            FilterSelector(name).fit(table.drop(columns="y"), table["y"])
            seconds.append(f"{time.perf_counter() - started:.2f} s")
        print_row(f"Filter `{name}`, 20,000 x 100 and 200 x 10,000", " and ".join(seconds), "")


def serving(folder):
    for rows in (1, 1_000_000):
        made(rows, 10).to_csv(folder / f"new-{rows}.csv", index=False)
    model = ("--name", "m", "--store", folder / "store")
    for family in ("linear", "extra-trees", "boosting"):
        timed("-m", "wrapsel", "run", *saved(folder, 2000, 10), *model, "--model", family)
        timed("-m", "wrapsel", "promote", *model)
        predict = ("-m", "wrapsel", "predict", *model, "--out", folder / "out.csv")
        one, many = (fastest(*predict, folder / f"new-{n}.csv", repeats=2) for n in (1, 1_000_000))
        print_row(f"`predict`, {family}, 1 row and 1,000,000", f"{one:.1f} s and {many:.1f} s", "")
    load = f"import wrapsel; wrapsel.load('m', store={str(folder / 'store')!r})"
    print_row("`load`, with its imports", f"{fastest('-c', load):.2f} s", "")
    print_row("`versions`", f"{fastest('-m', 'wrapsel', 'versions', *model):.2f} s", "")


def tables(folder):
    for name in TABLES:
        settings, model = settings_for(name), ("--name", name, "--store", folder / "tables")
        (config := folder / "run.yaml").write_text(settings.model_dump_json(exclude_unset=True))
        seconds = timed("-m", "wrapsel", "run", "--config", config, *model)[0]
        timed("-m", "wrapsel", "promote", *model)  # the gate rejects a model without skill
        predicting = timed("-m", "wrapsel", "predict", settings.data, *model)[0]
        print_row(f"`run`, {name}", f"{seconds:.0f} s", f"`predict` on it: {predicting:.1f} s")


def report(folder):
    for columns in (10, 10_000):
        store = folder / f"report-{columns}"
        seconds = timed("-m", "wrapsel", "run", *saved(folder, 300, columns), "--store", store)[0]
        (version,) = store.glob("*/versions/*")
        started = time.perf_counter()
        manifest = Manifest.model_validate_json((version / "manifest.json").read_bytes())
        details = Details.model_validate_json((version / "details.json").read_bytes())
        size = len(render_report(manifest, details).encode())
        print_row(
            f"The report, 300 x {columns:,}",
            f"{time.perf_counter() - started:.2f} s",
            f"{size / 1e6:.2f} MB; its run took {seconds:.0f} s",
        )


def cores(folder):
    for rows, columns in ((4000, 150), (20_000, 50)):
        one, two = (run(*saved(folder, rows, columns), cores=count)[0] for count in (1, 2))
        ratio_row(f"`run` on one core, {rows:,} x {columns}", one, "two cores", two)


def growth(folder):
    base = run(*saved(folder, 2000, 50))[0]
    for rows, columns in ((20_000, 50), (2000, 500)):
        ratio_row(
            f"`run`, {rows:,} x {columns}",
            run(*saved(folder, rows, columns))[0],
            "2,000 x 50",
            base,
        )


def million(folder):
    seconds, peak = run(*saved(folder, 1_000_000, 100))
    print_row("`run`, 1,000,000 x 100", f"{seconds:.0f} s", f"peak {peak:.1f} GB")


def main():
    every = (start, validation, methods, filters, serving, report, tables, cores, growth, million)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    print_header("What", "Time", "Compared")
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
