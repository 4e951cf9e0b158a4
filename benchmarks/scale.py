"""Prints how forward search's time and peak memory grow with the table, as Markdown."""

import argparse
import tracemalloc

from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_header, print_row
from benchmarks.speed import best_time, timed
from benchmarks.speed_tables import made_table
from wrapsel import SequentialFeatureSelector

MODELS = {"ridge": (Ridge(), 0, "r2"), "logistic": (LogisticRegression(), 2, "roc_auc")}
SHAPES = [(10_000, 100), (100_000, 100), (1_000_000, 100), (200, 20_000)]
QUICK_SHAPES = [(100, 12), (1000, 12), (30, 60)]
KEPT = 8


def peak_bytes(selector, X, y):
    """The most that a fit holds at once, beyond the table. Tracing is slow, so it runs apart."""
    tracemalloc.start()
    selector.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(name, shapes, n_jobs):
    model, n_classes, scoring = MODELS[name]
    selector = SequentialFeatureSelector(
        model, n_features_to_select=KEPT, scoring=scoring, n_jobs=n_jobs
    )
    times = {}
    for n_rows, n_columns in shapes:
        X, y = made_table(n_rows, n_columns, n_classes)
        seconds = times[n_rows, n_columns] = (timed if X.size > 2e7 else best_time)(selector, X, y)
        at_a_tenth, peak = times.get((n_rows // 10, n_columns)), peak_bytes(selector, X, y)
        print_row(
            f"forward to {KEPT}, {name}",
            f"{n_rows:,} x {n_columns:,}",
            f"{seconds:.3g} s",
            f"{seconds / at_a_tenth:.1f}x" if at_a_tenth else "",
            f"{X.nbytes / 1e6:,.0f} MB",
            f"{peak / 1e6:,.0f} MB",
        )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MODELS)
    parser.add_argument("--cores", choices=["one", "all"], default="one")
    parser.add_argument("--quick", action="store_true", help="tiny tables, to see that it runs")
    options = parser.parse_args(arguments)
    one_core = options.cores == "one"
    growth, peak = "Against a tenth of the rows", "Peak memory beyond the table"
    print_header("Search", "Rows x columns", "Time", growth, "Table", peak)
    with threadpool_limits(1 if one_core else None):
        for name in [options.only] if options.only else MODELS:
            measure(name, QUICK_SHAPES if options.quick else SHAPES, 1 if one_core else -1)


if __name__ == "__main__":
    main()
