"""The default run against all columns and the textbook recipe, on rows that none of them saw.

python -m benchmarks.quality [TABLE ...] [--splits 3] [--first-split 0] [--cache DIR]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import sem
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.default_run import rows_of, select
from benchmarks.markdown import print_header, print_row
from benchmarks.public_tables import TABLES, folder, settings_for
from wrapsel import RFECV
from wrapsel.data.reading.reader import read_table
from wrapsel.features.pipeline import pipeline_input
from wrapsel.run.workers import Workers

_OUTSIDE = 0.25


def outside_split(table, settings, split):
    """A quarter of the rows, by the table's own rule. Time splits end earlier and earlier."""
    rows = np.arange(len(table.frame))
    if settings.time:
        time, end = table.frame[settings.time], 1 - 0.07 * split
        start, stop = time.quantile([end * (1 - _OUTSIDE), end])
        return rows[time < start], rows[(time >= start) & (time <= stop)]
    if settings.group:
        splitter = GroupShuffleSplit(1, test_size=_OUTSIDE, random_state=split)
        return next(splitter.split(rows, groups=table.frame[settings.group].astype(str)))
    strata = table.target if table.schema.classes else None
    return train_test_split(rows, test_size=_OUTSIDE, stratify=strata, random_state=split)


def peer_scores(train, y, test, y_test, metric, classification):
    """Stock scikit-learn models on every column, and the recipe."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    train, test = encoder.fit_transform(train), encoder.transform(test)
    kind = "Classifier" if classification else "Regressor"
    linear = LogisticRegression(max_iter=2000) if classification else Ridge()
    forest = getattr(ensemble, f"RandomForest{kind}")(200, random_state=0)
    anova = SelectKBest(f_classif if classification else f_regression, k=min(100, train.shape[1]))
    models = {
        "linear": linear,
        "forest": forest,
        "boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=0),
        "recipe": make_pipeline(anova, RFECV(linear), forest),
    }
    return {
        name: get_scorer(metric)(model.fit(train, y), test, y_test)
        for name, model in models.items()
    }


def one_split(name, split, workers, peers):
    settings, metric = settings_for(name, seed=split), TABLES[name][1]
    whole = read_table(settings)
    inside, outside = (rows_of(whole, rows) for rows in outside_split(whole, settings, split))
    training, selection = select(inside, settings, workers, nested=False)
    rows, columns = training.division.train, list(training.study.columns)
    pipeline = training.fit(selection.features, selection.model, rows)
    y, y_test = np.array(inside.target.iloc[rows].tolist()), np.array(outside.target.tolist())
    train, test = (
        pipeline_input(part[columns]) for part in (inside.frame.iloc[rows], outside.frame)
    )
    return peers(train, y, test, y_test, metric, bool(whole.schema.classes)) | {
        "ours": get_scorer(metric)(pipeline, test, y_test),
        "kept": len(selection.features),
        "columns": len(columns),
        "rows": len(whole.frame),
        "features": selection.features,
        "model": selection.model.name,
    }


def report(name, results):
    best = results[["linear", "forest", "boosting"]].mean().idxmax()
    lead = results["ours"].mean() - results[best].mean()
    allowed = sem(results[best]) if results["rows"][0] < 500 else 0.01
    print_row(
        name,
        TABLES[name][1],
        f"{results['ours'].mean():.3f}",
        f"{results[best].mean():.3f} ({best})",
        f"{results['recipe'].mean():.3f}",
        f"{lead:+.3f} (-{allowed:.3f})",
        f"{', '.join(map(str, results['kept']))} of {results['columns'][0]}",
        ", ".join(dict.fromkeys(results["model"])),
    )


def notes(name, results):
    if name == "gametes":
        yield f"GAMETES columns: {results['features'].tolist()}"
    if name == "madelon":
        listed = (folder() / "madelon_relevant.txt").read_text().replace(",", " ").split()
        relevant = {f"f{number.lstrip('f')}" for number in listed}
        noise = [len(set(kept) - relevant) for kept in results["features"]]
        yield f"Madelon noise columns: {noise}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--first-split", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    peers = Memory(arguments.cache, verbose=0).cache(peer_scores)
    splits = range(arguments.first_split, arguments.first_split + arguments.splits)
    print_header(
        "Table", "Metric", "wrapsel", "All columns", "Recipe", "Lead (allowed)", "Kept", "Model"
    )
    shares, remarks = [], []
    with Workers(arguments.workers) as workers:
        for name in arguments.tables:
            results = pd.DataFrame(one_split(name, split, workers, peers) for split in splits)
            report(name, results)
            shares.append((results["kept"] / results["columns"]).mean())
            remarks += notes(name, results)
    print(f"\nMedian share of columns kept: {np.median(shares):.2f}", *remarks, sep="\n")


if __name__ == "__main__":
    main()
