"""Times wrapsel's searches beside their peers, and prints the table as Markdown.

Each peer runs once, at its defaults. wrapsel's time is the best of a few runs after a warm-up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from time import perf_counter

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_header, print_row
from benchmarks.speed_rows import PEER_NAMES, ROWS, chosen_columns, converged
from benchmarks.speed_tables import made_table, real_table

HELD_OUT_ROWS = 20_000
_FIRST_CALL = """
import sys
from benchmarks.speed import timed
from benchmarks.speed_rows import ROWS
from benchmarks.speed_tables import made_table
row = next(row for row in ROWS if row.key == sys.argv[1])
table = made_table(*row.shape, row.n_classes)
first, second = (timed(row.ours(None, 1), *table) for _ in range(2))
print(first - second)
"""


def timed(selector, X, y):
    start = perf_counter()
    selector.fit(X, y)
    return perf_counter() - start


def best_time(selector, X, y):
    """The first run is the warm-up. A long one is repeated only once."""
    first = timed(selector, X, y)
    return min(timed(selector, X, y) for _ in range(5 if first < 3 else 1))


def split_table(row, seed, real):
    """The rows to search, and further rows that neither side sees."""
    n_rows, n_columns = row.shape
    n_extra = HELD_OUT_ROWS if row.check == "held-out" else 0
    X, y = (real_table if real else made_table)(n_rows + n_extra, n_columns, row.n_classes, seed)
    n_rows = min(n_rows, len(X) * 3 // 4) if real and n_extra else n_rows
    return (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])


def score_of(row, selector, searched, held_out):
    (X, y), columns = searched, chosen_columns(selector)
    model = clone(row.model)
    if not columns:  # abess may keep nothing
        model = DummyClassifier() if row.n_classes else DummyRegressor()
    if row.check == "cross-validated":
        return cross_val_score(model, X[:, columns], y, scoring=row.scoring).mean()
    model.fit(X[:, columns], y)
    return check_scoring(model, row.scoring)(model, held_out[0][:, columns], held_out[1])


def compare_subsets(row, ours, peer, searched, n_jobs):
    against = ""
    if isinstance(row.model, LogisticRegression):
        peer = row.peer(replace(row, model=converged(row.model)), n_jobs).fit(*searched)
        against = " (tight tolerance)"
    same = chosen_columns(ours) == chosen_columns(peer)
    return same, ("same subset" if same else "another subset") + against


def compare_scores(row, scores):
    ours, peer = np.mean(scores, axis=0)
    seeds = f", mean of {len(scores)} seeds" if len(scores) > 1 else ""
    return ours >= peer - row.margin - 1e-9, f"{row.check} {ours:.4f} against {peer:.4f}{seeds}"


def measure(row, n_jobs, real):
    peer_time, own_time, scores = 0.0, 0.0, []
    for seed in range(row.n_seeds):
        searched, held_out = split_table(row, seed, real)
        peer = row.peer(row, n_jobs)
        peer_time += timed(peer, *searched) / row.n_seeds
        ours = row.ours(peer, n_jobs)
        own_time += (best_time if row.n_seeds == 1 else timed)(ours, *searched) / row.n_seeds
        if row.check != "subset":
            scores.append([score_of(row, side, searched, held_out) for side in (ours, peer)])
    if scores:
        holds, result = compare_scores(row, scores)
    else:
        holds, result = compare_subsets(row, ours, peer, searched, n_jobs)
    ratio = peer_time / own_time
    print_row(
        row.search.replace(",", f" to {row.kept},", 1) if row.kept else row.search,
        "{:,} x {:,}".format(*searched[0].shape),
        PEER_NAMES[row.peer],
        f"{peer_time:.3g} s",
        f"{own_time:.3g} s",
        f"{ratio:,.1f}x",
        f"{row.target:,}x",
        result,
        "yes" if holds and ratio >= row.target else "no",
    )


def print_first_calls():
    """What a new process pays once, over a later fit: imports, and compiling or loading."""
    print_header("First fit in a process", "Extra, cold cache", "Extra, warm cache")
    for key in ("forward-ols", "forward-logistic", "forward-knn"):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _FIRST_CALL, key]
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            extra = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
        print_row(key, *(f"{seconds:.2f} s" for seconds in extra))


def shrunk(row):
    shared = row.shared | (
        {"generations": 1, "population_size": 6} if "generations" in row.shared else {}
    )
    kept = row.kept and (4 if "direction" in shared else 2)
    return replace(row, shape=(150, 5), kept=kept, n_seeds=1, shared=shared)


def main(arguments=None):
    keys = [*(row.key for row in ROWS), "first-call"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=keys, metavar="ROW", help=", ".join(keys))
    parser.add_argument("--cores", choices=["one", "all"], default="one")
    parser.add_argument("--real", action="store_true", help="use the tables in WRAPSEL_TABLES")
    parser.add_argument("--quick", action="store_true", help="tiny tables, to see that it runs")
    options = parser.parse_args(arguments)
    if options.real and "WRAPSEL_TABLES" not in os.environ:
        parser.error("--real needs WRAPSEL_TABLES to name the folder of real tables")
    wanted = options.only or (keys[:-1] if options.quick or options.real else keys)
    one_core = options.cores == "one"
    columns = "Search, Rows x columns, Against, Peer, wrapsel, Ratio, At least, Result, Met"
    print_header(*columns.split(", "))
    with threadpool_limits(1 if one_core else os.cpu_count()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for row in ROWS:
            if row.key in wanted:
                measure(shrunk(row) if options.quick else row, 1 if one_core else -1, options.real)
    if "first-call" in wanted:
        print()
        print_first_calls()


if __name__ == "__main__":
    main()
