"""Column churn over ten growing snapshots, with and without the live version's columns.

python -m benchmarks.churn [TABLE ...] [--workers N]
"""

import argparse
from itertools import pairwise

import numpy as np
from sklearn.metrics import get_scorer

from benchmarks.default_run import rows_of, select
from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import TABLES, settings_for
from benchmarks.quality import outside_split
from wrapsel.data.reading.reader import read_table
from wrapsel.features.pipeline import pipeline_input
from wrapsel.run.workers import Workers


def measure(name, workers):
    settings = settings_for(name)
    whole = read_table(settings)
    inside, outside = outside_split(whole, settings, split=0)
    test = rows_of(whole, outside)
    subsets, scores = {"scratch": [], "steady": []}, {"scratch": [], "steady": []}
    for share in np.linspace(0.55, 1, 10):
        snapshot = rows_of(whole, inside[: round(share * len(inside))])
        live = subsets["steady"][-1] if subsets["steady"] else ()
        training, selection = select(snapshot, settings, workers, nested=False, live=live)
        for mode, choice in (("scratch", selection.fresh), ("steady", selection.choice)):
            columns = training.study.names_of(choice.point.subset)
            pipeline = training.fit(columns, selection.model, training.division.train)
            scorer = get_scorer(TABLES[name][1])
            scores[mode].append(scorer(pipeline, pipeline_input(test.frame), test.target.tolist()))
            subsets[mode].append(columns)
    churn = {
        mode: sum(len(set(a) ^ set(b)) for a, b in pairwise(subsets[mode])) for mode in subsets
    }
    print_row(
        name,
        f"{churn['steady']} against {churn['scratch']}",
        f"{churn['steady'] / max(1, churn['scratch']):.2f}",
        f"{np.mean(scores['steady']):.3f} against {np.mean(scores['scratch']):.3f}",
        " against ".join(
            f"{np.mean([len(s) for s in subsets[mode]]):.1f}" for mode in ("steady", "scratch")
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["telco", "ames", "madelon"])
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    print_header("Table", "Columns added or dropped", "Ratio", "Mean outside score", "Mean size")
    with Workers(arguments.workers) as workers:
        for name in arguments.tables:
            measure(name, workers)


if __name__ == "__main__":
    main()
