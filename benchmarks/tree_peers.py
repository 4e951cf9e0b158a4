"""The tables, the judge and the peers of the boosted-tree benchmark. Each runs on one core."""

import math
import time
from dataclasses import dataclass
from functools import lru_cache

import lightgbm
import numpy as np
import pandas as pd
from sklearn import ensemble, feature_selection
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit

from benchmarks.choices import divided
from benchmarks.default_run import rows_of
from wrapsel.release.inspection import inspect

SIZES = (4, 8, 16)
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Task:
    """The same rows and columns for every side. With a time column, the rows are in its order."""

    X: pd.DataFrame
    y: np.ndarray
    X_outside: pd.DataFrame
    y_outside: np.ndarray
    classes: int
    groups: np.ndarray | None
    time: np.ndarray | None

    @property
    def kind(self):
        return "Classifier" if self.classes else "Regressor"

    @property
    def metric(self):
        return {0: "r2", 2: "roc_auc"}.get(self.classes, "roc_auc_ovr")

    @property
    def wider_sizes(self):
        """SelectArena's five."""
        count = self.X.shape[1]
        return [math.ceil(count * i / 6 if count <= 100 else count ** (i / 6)) for i in range(1, 6)]

    def folds(self, count=5):
        splitter = (StratifiedKFold if self.classes else KFold)(count, shuffle=True, random_state=0)
        if self.time is not None:
            splitter = TimeSeriesSplit(count)
        elif self.groups is not None:
            splitter = GroupKFold(count)
        return list(splitter.split(self.X, self.y, self.groups))

    def numbers(self):
        return self.X.apply(lambda it: it.cat.codes if it.dtype == "category" else it)


@lru_cache(maxsize=1)
def task_of(name, split):
    settings, inside, outside = divided(name, split)
    excluded = inspect(inside, settings).excluded
    columns = [column for column in inside.frame if column not in excluded]
    rows = np.random.default_rng(split).permutation(len(inside.frame))[:MOST_ROWS]
    if settings.time:
        rows = rows[np.argsort(inside.frame[settings.time].to_numpy()[rows], kind="stable")]
    inside, classes = rows_of(inside, rows), len(inside.schema.classes)
    X, X_outside = (
        it.frame[columns].set_axis(range(len(columns)), axis=1).add_prefix("c")
        for it in (inside, outside)
    )
    y, y_outside = (
        (it.target.cat.codes if classes else it.target).to_numpy() for it in (inside, outside)
    )
    groups, when = (
        pd.factorize(inside.frame[it])[0] if it else None for it in (settings.group, settings.time)
    )
    return Task(X, y, X_outside, y_outside, classes, groups, when)


def booster(task, trees=200, rate=0.05):
    return getattr(lightgbm, f"LGBM{task.kind}")(
        n_estimators=trees,
        learning_rate=rate,
        num_leaves=15,
        min_child_samples=min(20, len(task.y) // 15),
        importance_type="gain",
        n_jobs=1,
        verbose=-1,
    )


def judge(task, columns):
    """One fixed LightGBM on the outside rows."""
    model = booster(task).fit(task.X[columns], task.y)
    return get_scorer(task.metric)(model, task.X_outside[columns], task.y_outside)


def top(task, importances):
    order = list(task.X.columns[np.argsort(-np.asarray(importances), kind="stable")])
    return {size: order[:size] for size in (*SIZES, *task.wider_sizes)}


def forest(task):
    model = getattr(ensemble, f"RandomForest{task.kind}")(random_state=0)
    return top(task, model.fit(task.numbers(), task.y).feature_importances_)


def gain(task):
    return top(task, booster(task).fit(task.X, task.y).feature_importances_)


def catboost(task):
    """One elimination down to the smallest size gives them all."""
    import catboost

    X, (train, test) = task.numbers(), task.folds()[-1]
    model = getattr(catboost, f"CatBoost{task.kind}")(
        iterations=300,
        cat_features=list(task.X.select_dtypes("category")),
        max_ctr_complexity=1,
        thread_count=1,
        allow_writing_files=False,
    )
    test = test[np.isin(task.y[test], task.y[train])] if task.classes else test
    found = model.select_features(
        X.iloc[train],
        task.y[train],
        eval_set=(X.iloc[test], task.y[test]),
        features_for_select=list(range(X.shape[1])),
        num_features_to_select=min(SIZES),
        steps=6,
        algorithm="RecursiveByShapValues",
        train_final_model=False,
        logging_level="Silent",
    )
    return top(task, np.argsort([*found["eliminated_features"], *found["selected_features"]]))


def probatus(task):
    from probatus.feature_elimination import ShapRFECV

    search = ShapRFECV(
        booster(task), step=0.2, cv=task.folds(), scoring=task.metric, n_jobs=1, random_state=0
    )
    sets = search.fit_compute(task.X, pd.Series(task.y), check_additivity=False)["features_set"]
    return top(task, [sum(name in kept for kept in sets) for name in task.X])


def forward(task):
    X = task.numbers()
    search = feature_selection.SequentialFeatureSelector(
        booster(task, 100, 0.1), n_features_to_select=8, scoring=task.metric, cv=task.folds()
    )
    return {8: list(X.columns[search.fit(X, task.y).support_])}


def timed(side, task):
    """The columns at each size, and the CPU seconds for them all."""
    started = time.process_time()
    return side(task), time.process_time() - started
