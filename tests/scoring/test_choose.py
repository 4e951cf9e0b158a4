"""A fast scorer runs only where it honours the whole problem; otherwise the reason is given."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from tests.scoring.fast.oracle import make_problem, make_table
from wrapsel.scoring.choose import choose_scorer

X, y = make_table(2)


class OwnRidge(Ridge):
    pass


def with_cell(value, rows=0):
    changed = X.copy()
    changed[rows, 0] = value
    return changed


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (LinearRegression(), "least-squares"),
        (make_pipeline(StandardScaler(), make_pipeline(MinMaxScaler(), Ridge())), "least-squares"),
        (LogisticRegression(), "logistic"),
        (KNeighborsClassifier(), "neighbours"),
    ],
)
def test_covered_estimators_get_their_fast_scorer(estimator, name):
    problem = make_problem(estimator, X, y)
    assert choose_scorer(problem).name == name
    assert choose_scorer(problem, "refit").name == "refit"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"estimator": OwnRidge()}, "OwnRidge"),
        ({"estimator": Ridge(positive=True)}, "positive=True"),
        ({"estimator": Ridge(alpha=-1)}, "alpha"),
        ({"estimator": Ridge(solver="sag")}, "solver='sag'"),
        ({"estimator": LogisticRegression(l1_ratio=1, solver="saga")}, "l1_ratio=1"),
        ({"estimator": LogisticRegression(solver="liblinear")}, "liblinear"),
        ({"estimator": LogisticRegression(max_iter=3)}, "max_iter"),
        ({"estimator": LogisticRegression(class_weight={7: 1})}, "class_weight"),
        ({"estimator": KNeighborsClassifier(p=1)}, "p=1"),
        ({"estimator": make_pipeline(PCA(), Ridge())}, "PCA"),
        ({"estimator": make_pipeline(MinMaxScaler(clip=True), Ridge())}, "clip=True"),
        ({"estimator": make_pipeline(SimpleImputer(add_indicator=True), Ridge())}, "indicator"),
        ({"scoring": "neg_max_error"}, "neg_max_error"),
        ({"scoring": lambda model, X, y: 0.0}, "custom scorer"),
        ({"fit_params": {"sample_weight": y}}, "fit parameters"),
        ({"X": sparse.csr_array(X)}, "dense"),
        ({"X": with_cell(np.nan)}, "no imputer"),
        ({"X": with_cell(np.inf)}, "infinite"),
        ({"y": np.column_stack([y, y])}, "single column"),
        ({"weights": -np.ones(120)}, "weights"),
        ({"blocks": [[0, 1], [1, 2]]}, "share columns"),
        pytest.param(
            {"estimator": make_pipeline(SimpleImputer(), Ridge()), "X": with_cell(np.nan, ...)},
            "empty",
            marks=pytest.mark.filterwarnings("ignore"),
        ),
    ],
)
def test_anything_else_is_refitted_with_the_reason(changes, reason):
    scorer = choose_scorer(make_problem(**{"estimator": Ridge(), "X": X, "y": y, **changes}))
    assert scorer.name == "refit"
    assert reason in scorer.reason


def test_a_sequential_least_squares_search_does_not_load_numba():
    script = """
import sys
import numpy as np
from sklearn.linear_model import Ridge
from wrapsel import SequentialFeatureSelector
X = np.random.default_rng(0).normal(size=(50, 12))
SequentialFeatureSelector(Ridge(), n_features_to_select=3, floating=True).fit(X, X[:, 0])
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
