"""Monthly releases on real tables: the live model's mean absolute error on the month after.

python -m benchmarks.gate_months [TABLE ...] [--model NAME]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import wrapsel
from benchmarks.gate import retrain
from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import settings_for
from wrapsel.data.reading.reader import read_table
from wrapsel.features.pipeline import pipeline_input
from wrapsel.registry.registry import Registry

_FIRST_MONTHS = 4


def play(name, policy, model):
    stated = settings_for(name)
    table = read_table(stated)
    frame = table.frame.drop(columns=list(stated.exclude)).assign(y=table.target)
    month = pd.factorize(frame[stated.time].dt.strftime("%Y-%m"), sort=True)[0]
    settings = {"time": stated.time, "metric": "neg_mean_absolute_error", "model": model}
    errors, counts = [], Counter()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store"
        for following in range(_FIRST_MONTHS, month.max() + 1):
            counts[retrain(frame[month < following], store, settings)] += 1
            registry, rows = Registry(store, "m"), frame[month == following]
            # Until one is live, the newest version stands in, so that the same months are scored.
            if policy == "always" or not registry.live():
                registry.promote(registry.versions()[-1].version)
            predicted = wrapsel.load("m", store).predict(pipeline_input(rows))
            errors.append(np.abs(predicted - rows["y"]).mean())
    return np.mean(errors), counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=["hotel_rates", "bike", "flights", "electricity"]
    )
    parser.add_argument("--model", default="linear")
    arguments = parser.parse_args()
    print_header("Table", "Releases", "Rejected", "Stopped", "Error, gate", "Error, always promote")
    for name in arguments.tables:
        plays = (delayed(play)(name, policy, arguments.model) for policy in ("gate", "always"))
        (gate, counts), (always, _) = Parallel(-1)(plays)
        totals = counts.total(), counts["rejected"], counts["stopped"]
        print_row(name, *totals, f"{gate:.4g}", f"{always:.4g}")


if __name__ == "__main__":
    main()
