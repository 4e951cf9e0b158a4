"""All-relevant selection against BorutaPy, on tables whose relevant columns are known.

python -m benchmarks.all_relevant [--seeds 2]
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble

from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import folder
from wrapsel import AllRelevantSelector


def madelon(seed):
    frame = pd.read_parquet(folder() / "madelon.parquet").sample(2000, random_state=seed)
    listed = (folder() / "madelon_relevant.txt").read_text().replace(",", " ").split()
    return (
        frame.drop(columns="target").to_numpy(float),
        frame["target"].to_numpy(),
        {int(it.lstrip("f")) for it in listed},
    )


def clusters(seed):
    X, y = datasets.make_classification(
        1000, 100, n_informative=8, n_redundant=7, shuffle=False, random_state=seed
    )
    return X, y, set(range(15))


def friedman(seed):
    return *datasets.make_friedman1(1000, 50, noise=1, random_state=seed), set(range(5))


def weak(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(1500, 60))
    X[:, 5:10] = X[:, 5:10] > 0
    return (
        X,
        (X[:, :10] @ np.tile([1, 0.7, 0.5, 0.4, 0.3], 2) + random.logistic(size=1500) > 1.5).astype(
            int
        ),
        set(range(10)),
    )


def pure_noise(seed):
    return np.random.default_rng(seed).normal(size=(500, 100)), np.arange(500) % 2, set()


def boruta(X, y):
    """With the forest that its README recommends."""
    from boruta import BorutaPy

    forest = ensemble.RandomForestRegressor(max_depth=5, max_features="sqrt")
    if y.dtype.kind != "f":
        forest = ensemble.RandomForestClassifier(max_depth=5, class_weight="balanced")
    return BorutaPy(forest, n_estimators="auto", random_state=0).fit(X, y).support_


def ours(X, y):
    return AllRelevantSelector().fit(X, y).support_


def outcome(side, X, y, truth):
    started = time.process_time()
    found = set(np.flatnonzero(side(X, y)))
    return len(found & truth), len(found - truth), time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds = range(10, 10 + parser.parse_args().seeds)
    warnings.simplefilter("ignore")
    ours(*friedman(0)[:2])  # compiles
    print_header("Table", "Relevant", "Found", "By Boruta", "False", "By Boruta", "Sooner")
    for make in (madelon, clusters, friedman, weak, pure_noise):
        mine, theirs = (
            np.mean([outcome(side, *make(it)) for it in seeds], axis=0) for side in (ours, boruta)
        )
        counts = (f"{side[at]:.3g}" for at in (0, 1) for side in (mine, theirs))
        print_row(
            make.__name__.replace("_", " "), len(make(0)[2]), *counts, f"{theirs[2] / mine[2]:.0f}x"
        )


if __name__ == "__main__":
    main()
