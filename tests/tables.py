"""Small synthetic tables, and a quick way to run the stages on them without Prefect."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

import wrapsel
from wrapsel.data.reading.reader import read_table
from wrapsel.registry.registry import Registry
from wrapsel.release import publishing
from wrapsel.release.inspection import inspect
from wrapsel.release.training import prepare
from wrapsel.run.schedule import Search
from wrapsel.settings import Settings


def customers(rows=600, seed=0, driver="income"):
    """`churn` follows `driver`, `age` and `plan`. The other columns are noise."""
    random = np.random.default_rng(seed)
    names = ["income", "age", "visits", "noise_1", "noise_2", "noise_3"]
    frame = pd.DataFrame(random.normal(size=(rows, len(names))).round(4), columns=names)
    frame["plan"] = random.choice(["basic", "plus", "NA"], rows)
    frame["colour"] = random.choice(["red", "green"], rows)
    odds = 2.5 * frame[driver] - 2 * frame["age"] + 3.5 * (frame["plan"] == "plus") - 2.5
    frame["churn"] = np.where(odds + random.logistic(size=rows) > 0, "yes", "no")
    return frame


def saved(frame, folder, name="customers.csv"):
    frame.to_csv(path := folder / name, index=False)
    return str(path)


def selected(frame, folder, live=None, nested=True, **settings):
    """Read, check, split and search. The default is the quick linear model."""
    defaults = {
        "target": "churn",
        "name": "model",
        "store": str(folder / "store"),
        "model": "linear",
    }
    settings = Settings(data=saved(frame, folder), **(defaults | settings))
    training = prepare(settings, inspect(read_table(settings, live), settings, live))
    search = Search(
        training.study,
        lambda jobs: [job(training.study) for job in jobs],
        training.inspection.incumbent,
    )
    return training, search.run(nested)


def published(frame, folder, nested=False, **settings):
    live = Registry(folder / "store", "model").live()
    training, selection = selected(frame, folder, live, nested, **settings)
    final = publishing.fit_final(training, selection)
    return publishing.publish(
        training, selection, final, publishing.fit_baseline(training, selection), {}
    )


def night(frame, folder, **settings):
    """One cheap but whole run on a table from `make`."""
    return published(frame, folder, True, **{"target": "y", "method": "forward"} | settings)


def live_score(folder, fresh):
    """The live model's AUC or R² on rows that no version has seen."""
    pipeline = wrapsel.load("model", folder / "store")
    scorer = get_scorer("roc_auc" if is_classifier(pipeline) else "r2")
    return scorer(pipeline, fresh[pipeline.feature_names_in_], fresh["y"])
