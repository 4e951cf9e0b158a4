"""How the search for trees grows with the table, and its kernel against LightGBM on shared bins.

python -m benchmarks.tree_scale
"""

import time

import lightgbm
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_header, print_row
from benchmarks.scale import peak_bytes
from benchmarks.speed_tables import made_table
from wrapsel import AutoSelector, SequentialFeatureSelector
from wrapsel.data.split import SplitRule
from wrapsel.records.objective import Fold
from wrapsel.scoring.trees.bins import Binned
from wrapsel.scoring.trees.boosting import Boosted
from wrapsel.scoring.trees.trials import REFIT

SHAPES = [(1_000, 30), (10_000, 30), (100_000, 30), (1_000, 300), (1_000, 3_000), (100_000, 300)]
BOOSTER = lightgbm.LGBMClassifier(num_leaves=15, n_jobs=1, verbose=-1)
SELECTORS = {
    "`racing=True`": SequentialFeatureSelector(BOOSTER, n_features_to_select=8, racing=True),
    "`AutoSelector`": AutoSelector(model="boosting", nested=False),
}


def seconds(work, *arguments, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        work(*arguments)
    return (time.process_time() - started) / repeats


def refit_seconds(n_rows):
    """One refit of 8 columns. LightGBM's data is binned beforehand, and holds only those."""
    X, y = made_table(n_rows, 30, 2)
    X, fold = X[:, :8], Fold(*np.split(np.arange(n_rows), [2 * n_rows // 3]))
    rule = SplitRule(np.arange(n_rows, dtype=np.uint64))
    model = Boosted(Binned.of(((column, False) for column in X.T), y, 2, None, rule), fold)
    params = {"objective": "binary", "num_leaves": REFIT.leaves, "learning_rate": REFIT.rate}
    params |= {"max_bin": 32, "num_threads": 1, "force_row_wise": True, "verbose": -1}
    binned = lightgbm.Dataset(X[fold.train], y[fold.train], params=params).construct()
    return (
        seconds(lambda: model.fit(np.arange(8), REFIT, model.start()), repeats=30),
        seconds(
            lambda: lightgbm.train(params, binned, REFIT.trees).predict(
                X[fold.test], num_threads=1
            ),
            repeats=30,
        ),
    )


def main():
    print_header("Interface", "Rows x columns", "Time", "Table", "Peak memory beyond the table")
    with threadpool_limits(1):
        for name, selector in SELECTORS.items():
            selector.fit(*made_table(*SHAPES[0], 2))  # compiles
            for shape in SHAPES:
                X, y = made_table(*shape, 2)
                spent = seconds(selector.fit, X, y)
                peak = f"{peak_bytes(selector, X, y) / 1e6:,.0f} MB" if shape == SHAPES[-1] else ""
                print_row(
                    name,
                    "{:,} x {:,}".format(*shape),
                    f"{spent:.2g} s",
                    f"{X.nbytes / 1e6:,.1f} MB",
                    peak,
                )
        print_header("Rows", "One refit in the kernel", "In LightGBM")
        for n_rows in (1_000, 10_000):
            print_row(f"{n_rows:,}", *(f"{1e3 * it:.2g} ms" for it in refit_seconds(n_rows)))


if __name__ == "__main__":
    main()
