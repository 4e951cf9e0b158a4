"""What the default run chooses on every public table, to compare two states of the code.

python -m benchmarks.choices [TABLE ...] [--splits 2] [--save FILE] [--against FILE]

Rules are tuned on the tables of the first half only. The second half is reported apart.
"""

import argparse
import time
import warnings

import pandas as pd

from benchmarks.default_run import rows_of, select
from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import MORE_TABLES, TABLES, settings_for
from benchmarks.quality import outside_split
from wrapsel.data.reading.reader import read_table
from wrapsel.features.pipeline import pipeline_input
from wrapsel.release.inspection import inspect
from wrapsel.run.workers import Workers
from wrapsel.scoring.metric import Metric

NAMES = sorted([*TABLES, *MORE_TABLES])
HALVES = {"tuning": NAMES[::2], "untouched": NAMES[1::2]}


def outside_score(training, columns, model, outside):
    """R² or AUC, so that the tables can be averaged."""
    classes = training.study.metric.n_classes
    metric = Metric({0: "r2", 2: "roc_auc"}.get(classes, "roc_auc_ovr"), classes)
    pipeline = training.fit(columns, model, training.division.train)
    y = outside.target.map(training.labels.index) if classes else outside.target
    predicted = metric.predict(pipeline, pipeline_input(outside.frame[columns]), training.labels)
    return metric.score(y.to_numpy(dtype=int if classes else float), predicted, None)


def divided(name, split):
    settings = settings_for(name, seed=split)
    whole = read_table(settings)
    sides = outside_split(whole, settings, split)
    inside, outside = (rows_of(whole, rows) for rows in sides)
    # A part of a table can trip a guard that the whole passes.
    while problems := inspect(inside, settings).validation.problems:
        settings = settings.model_copy(update={"allow": (*settings.allow, problems[0].columns[0])})
    return settings, inside, outside


def record(name, split, workers):
    settings, inside, outside = divided(name, split)
    started = time.process_time()
    training, selection = select(inside, settings, workers, nested=False)
    return {
        "table": name,
        "split": split,
        "seconds": time.process_time() - started,
        "score": outside_score(training, selection.features, selection.model, outside),
        "kept": len(selection.features),
        "share": len(selection.features) / len(training.study.columns),
        "model": selection.model.name,
        "choice": repr((selection.features, selection.model.name, selection.model.params)),
    }


def compare(now, before):
    both = now.merge(before, on=["table", "split"], suffixes=("", "_before"))
    print_header("Half", "Same choice", "Mean lead", "Median share kept", "Before", "Time ratio")
    for half, names in HALVES.items():
        if len(runs := both[both["table"].isin(names)]):
            print_row(
                half,
                f"{(runs['choice'] == runs['choice_before']).sum()} of {len(runs)}",
                f"{(runs['score'] - runs['score_before']).mean():+.4f}",
                *(f"{runs[column].median():.2f}" for column in ("share", "share_before")),
                f"{runs['seconds'].sum() / runs['seconds_before'].sum():.2f}",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(HALVES), help="tables, or halves")
    parser.add_argument("--splits", type=int, default=2)
    parser.add_argument("--save", help="a CSV file for this record")
    parser.add_argument("--against", help="an earlier record")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header("Table", "Outside score", "Kept", "Model", "CPU seconds")
    records = []
    with Workers(1) as workers:
        for name in (name for one in arguments.tables for name in HALVES.get(one, [one])):
            runs = pd.DataFrame(record(name, split, workers) for split in range(arguments.splits))
            kept, models = (", ".join(map(str, runs[column])) for column in ("kept", "model"))
            print_row(
                name, f"{runs['score'].mean():.3f}", kept, models, f"{runs['seconds'].mean():.1f}"
            )
            records.append(runs)
            if arguments.save:
                pd.concat(records).to_csv(arguments.save, index=False)
    if arguments.against:
        compare(pd.concat(records), pd.read_csv(arguments.against))


if __name__ == "__main__":
    main()
