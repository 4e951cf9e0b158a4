"""A table whose signal is in `b` and `d`, and a team's own models and metric for it."""

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

CATEGORIES = ("a", "d")


def table(rows=500, seed=0, gaps=True):
    """`a` and `d` are categories. The rarer label sorts first."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)).round(3), columns=list("abcde"))
    X["a"] = pd.Categorical(random.choice(["x", "y", "z"], rows))
    X["d"] = pd.Categorical(random.choice(["p", "q", "r", "s"], rows))
    odds = 3 * X["b"] + 5 * X["d"].isin(["q", "s"]) - 4.5
    y = pd.Series(np.where(odds + random.logistic(size=rows) > 0, "bad", "good"), name="y")
    if gaps:
        X.loc[random.random(rows) < 0.03, "b"] = np.nan
    return X, y


def numeric_table(rows=400, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 5)).round(3), columns=list("abcde"))
    return X, (3 * X["b"] - 3 * X["d"] + random.logistic(size=rows) > 0).astype(int).rename("y")


def lightgbm(**params):
    # By default it splits no category in so few rows, and ranks by the count of splits.
    small = {"n_estimators": 15, "num_leaves": 6, "learning_rate": 0.3, "min_data_per_group": 5}
    return LGBMClassifier(
        **small | {"importance_type": "gain", "verbose": -1, "n_jobs": 1} | params
    )


def xgboost(**params):
    return XGBClassifier(**{"n_estimators": 10, "max_depth": 3, "n_jobs": 1} | params)


def catboost(**params):
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return CatBoostClassifier(
        **{"iterations": 12, "depth": 3, "learning_rate": 0.5} | quiet | params
    )


def histogram(**params):
    return HistGradientBoostingClassifier(
        **{"max_iter": 8, "max_depth": 3, "learning_rate": 0.4} | params
    )


def by_names(columns="abcde"):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    branches = [
        (
            "levels",
            OneHotEncoder(handle_unknown="ignore"),
            [it for it in columns if it in CATEGORIES],
        ),
        ("numbers", numbers, [it for it in columns if it not in CATEGORIES]),
    ]
    return make_pipeline(ColumnTransformer(branches), LogisticRegression())


def loss(truth, predicted):
    """A missed bad loan costs five times what a refused good one does."""
    missed, refused = (
        (truth == "bad") & (predicted == "good"),
        (truth == "good") & (predicted == "bad"),
    )
    return (5 * missed + refused).mean()


PIPELINE = by_names()
COST = make_scorer(loss, greater_is_better=False)
