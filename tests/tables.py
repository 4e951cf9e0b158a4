"""Small synthetic tables, and the flow's own sequence on them, without Prefect."""

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer

import wrapsel
from wrapsel.data.reading.reader import read_table
from wrapsel.release.sequence import Retraining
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


def settings_for(frame, folder, **settings):
    """The default is the quick linear model."""
    defaults = {
        "target": "churn",
        "name": "model",
        "store": str(folder / "store"),
        "model": "linear",
    }
    return Settings(data=saved(frame, folder), **(defaults | settings))


def selected(frame, folder, live=None, nested=True, **settings):
    settings = settings_for(frame, folder, **settings)
    return Retraining(settings, nested=nested).select(read_table(settings, live), live)


def published(frame, folder, nested=False, **settings):
    return Retraining(settings_for(frame, folder, **settings), nested=nested).run()


def night(frame, folder, **settings):
    """One cheap but whole run on a table from `make`."""
    return published(frame, folder, True, **{"target": "y", "method": "forward"} | settings)


def live_score(folder, fresh):
    """The live model's AUC or R² on rows that no version has seen."""
    pipeline = wrapsel.load("model", folder / "store")
    scorer = get_scorer("roc_auc" if is_classifier(pipeline) else "r2")
    return scorer(pipeline, fresh[pipeline.feature_names_in_], fresh["y"])
