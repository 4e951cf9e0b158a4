"""Each published booster against its library used directly, with all columns, on the same rows.

python -m benchmarks.own_boosters [TABLE ...] [--models lightgbm xgboost catboost histogram]
"""

import argparse
import warnings

import numpy as np
from sklearn.metrics import get_scorer

from benchmarks.choices import divided
from benchmarks.markdown import print_header, print_row
from wrapsel.features.pipeline import pipeline_input
from wrapsel.records.manifest import ModelSummary
from wrapsel.release import steps
from wrapsel.settings import ModelChoice

MODELS = ("lightgbm", "xgboost", "catboost", "histogram")
# Its default of 1,000 trees takes an hour on the largest table. Both sides get this.
CATBOOST = {"iterations": 300, "max_ctr_complexity": 1}


def direct(name, kind, train, test, seed):
    """The model and its two frames, as a user of the library would write them."""
    texts = list(train.select_dtypes("category"))
    if name == "lightgbm":
        import lightgbm

        return getattr(lightgbm, f"LGBM{kind}")(verbose=-1, random_state=seed), train, test
    if name == "xgboost":
        import xgboost

        return (
            getattr(xgboost, f"XGB{kind}")(enable_categorical=True, random_state=seed),
            train,
            test,
        )
    if name == "catboost":
        import catboost

        make = getattr(catboost, f"CatBoost{kind}")
        model = make(cat_features=texts, verbose=False, allow_writing_files=False, **CATBOOST)
        return model, *(
            pipeline_input(it).astype(dict.fromkeys(texts, str)) for it in (train, test)
        )
    from sklearn import ensemble

    for column in texts:  # it refuses more than 255 levels
        common = sorted(train[column].value_counts().index[:255])
        train, test = (
            it.assign(**{column: it[column].cat.set_categories(common)}) for it in (train, test)
        )
    return getattr(ensemble, f"HistGradientBoosting{kind}")(early_stopping=False), train, test


def compare(table, name):
    settings, inside, outside = divided(table, split=0)
    kind = "Classifier" if inside.schema.classes else "Regressor"
    model = ModelSummary(name=name, params=CATBOOST if name == "catboost" else {})
    if name == "histogram":
        path = f"sklearn.ensemble.HistGradientBoosting{kind}"
        model = ModelSummary(name=path, params={"early_stopping": False})
    settings = settings.model_copy(update={"model": ModelChoice(**model.model_dump())})
    training = steps.split(inside, settings, steps.validate(inside, settings))
    columns, rows, labels = list(training.study.columns), training.division.rows, training.labels
    metric = {0: "r2", 2: "roc_auc"}.get(len(labels), "roc_auc_ovr")
    pipeline = training.fit(columns, model, rows, portable=True)
    ours = get_scorer(metric)(
        pipeline, pipeline_input(outside.frame[columns]), np.array(outside.target.tolist())
    )
    y, y_test = (
        (it.map(labels.index) if labels else it).to_numpy(int if labels else float)
        for it in (training.table.target.iloc[rows], outside.target)
    )
    frames = training.table.frame[columns].iloc[rows], outside.frame[columns]
    peer, train, test = direct(name, kind, *frames, training.study.seed("model"))
    return metric, ours, get_scorer(metric)(peer.fit(train, y), test, y_test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["flights", "lending_club", "diabetes130"])
    parser.add_argument("--models", nargs="+", default=MODELS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print_header("Table", "Model", "Metric", "Published", "Direct", "Difference")
    for table in arguments.tables:
        for name in arguments.models:
            metric, ours, theirs = compare(table, name)
            print_row(table, name, metric, f"{ours:.4f}", f"{theirs:.4f}", f"{ours - theirs:+.4f}")


if __name__ == "__main__":
    main()
