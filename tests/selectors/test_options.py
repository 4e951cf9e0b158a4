"""Size rules, costs, ties, results and refusals."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.selectors.helpers import VALIDATED, WRAPPERS, Watched, each, kept, linear_table
from wrapsel import RFE, RFECV, ExhaustiveSelector, SequentialFeatureSelector, StepwiseSelector
from wrapsel.errors import SettingsError

X, y = linear_table([1, 4, 0, 2], rows=200)


@each(VALIDATED)
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"n_features_to_select": (1, 2)}, "bd"),
        ({"tolerance": 0.1}, "bd"),
        ({"share": 0.6}, "b"),
        ({"share": 0.9, "scoring": "neg_mean_squared_error"}, "bd"),
    ],
    ids=["range", "tolerance", "share", "share-of-loss"],
)
def test_size_rules(make, rule, expected):
    assert kept(make(Ridge(), cv=2, **rule).fit(X, y)) == expected


@each(WRAPPERS)
@pytest.mark.parametrize(
    ("costs", "expected"),
    [({"b": 9}, {"ad"}), ([2, 2, 2, 2], {"b"}), ({"b": 2, "d": 2}, {"b", "ab"})],
)
def test_the_cost_limit_wins_over_the_size(make, costs, expected):
    selector = make(Ridge(), n_features_to_select=2, costs=costs, max_cost=3).fit(X, y)
    assert kept(selector) in expected


@each(VALIDATED)
def test_a_copied_column_ties_and_the_lowest_moves_first(make):
    selector = make(LinearRegression(), n_features_to_select=1)
    selector.fit(X[["b"]].assign(c=X.b), y)
    removes = make is RFECV or getattr(selector, "direction", "") == "backward"
    assert kept(selector) == ("c" if removes else "b")


def test_history_keeps_the_order_and_subsets_keep_the_fold_scores():
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=3, engine="refit").fit(X, y)
    assert selector.history_["added"].tolist() == [("b",), ("d",), ("a",)]
    assert selector.subsets_[2]["feature_idx"] == (1, 3)
    assert selector.subsets_[2]["cv_scores"].shape == (5,)
    assert (selector.engine_, selector.n_evaluations_) == ("refit", 4 + 3 + 2)
    assert "asked" in selector.engine_reason_


def test_rfecv_fits_no_more_often_than_scikit_learn():
    Watched.reset()
    selector = RFECV(Watched(), n_features_to_select="one-se", cv=3).fit(X, y)
    assert len(Watched.tables) <= 3 * 4 + (4 - selector.n_features_) + 2
    assert [each["feature_idx"] for each in selector.subsets_.values()][:2] == [(1,), (1, 3)]


def test_banned_columns_rank_last():
    assert RFE(Ridge(), n_features_to_select=1, exclude="b").fit(X, y).ranking_.tolist() == [
        2,
        4,
        3,
        1,
    ]


def test_stepwise_gives_collinear_and_constant_columns_no_credit():
    awkward = X.assign(c=7.1, e=X.b + X.d)
    for criterion in ("p-value", "aic"):
        assert StepwiseSelector(Ridge(), criterion=criterion).fit(awkward, y).support_.sum() == 3


@pytest.mark.parametrize("make", [RFE, RFECV])
def test_plot_draws_awkward_names_as_text(make):
    figure = Figure()
    named = X.rename(columns={"b": r"$\nonsense{$"})
    ax = make(Ridge()).fit(named, y).plot(figure.subplots())
    figure.draw_without_rendering()
    assert len(ax.patches if make is RFE else ax.lines[0].get_xdata()) == 4


@pytest.mark.parametrize(("columns", "count"), [(30, "1,073,741,823"), (20_000, r"3.98e\+6020")])
def test_a_vast_exhaustive_search_is_refused_with_its_count(columns, count):
    with pytest.raises(SettingsError, match=count):
        ExhaustiveSelector(Ridge()).fit(np.zeros((10, columns)), np.zeros(10))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"include": "B"}, "Did you mean 'b'"),
        ({"include": 4}, "has 4 columns"),
        ({"include": "a", "exclude": "b", "feature_groups": [["a", "b"]]}, "both included"),
        ({"feature_groups": [["a", "b"], ["b", "c"]]}, "'b' is in two"),
        ({"exclude": list("abcd")}, "No column is left"),
        ({"include": ["a", "b"], "n_features_to_select": 1}, "at most 1"),
        ({"max_cost": 1}, "needs costs"),
        ({"costs": [1, 2]}, "each of the 4"),
        ({"costs": {"a": 5}, "max_cost": 1, "include": "a"}, "cost 5"),
        ({"n_features_to_select": (3, 2)}, "smallest, largest"),
        ({"n_features_to_select": 0}, "n_features_to_select"),
        ({"n_features_to_select": 2, "share": 0.9}, "Give one of them"),
        ({"scoring": "r_2"}, "Did you mean 'r2'"),
        ({"cv": iter([])}, "no folds"),
    ],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(SettingsError, match=message):
        SequentialFeatureSelector(Ridge(), **settings).fit(X, y)


@each(WRAPPERS)
@pytest.mark.parametrize("dtype", ["str", "category", "boolean"])
def test_labels_may_be_of_any_pandas_type(make, dtype):
    labels = pd.Series(y > 0).astype(dtype)
    settings = {} if make is RFE else {"scoring": "roc_auc", "cv": 2}
    assert (
        kept(make(LogisticRegression(), n_features_to_select=1, **settings).fit(X, labels)) == "b"
    )


def test_elimination_takes_a_model_that_reads_categories_behind_a_pipeline():
    frame = X.assign(c=pd.Categorical(np.tile(["x", "y"], 100)))
    boosting = LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1)
    model = make_pipeline(FunctionTransformer(lambda X: X.iloc[:, ::-1]), boosting)
    assert kept(RFE(model, n_features_to_select=2).fit(frame, y)) == "bd"


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ({"direction": "sideways"}, "'direction' parameter .* 'forward' or 'backward'"),
        ({"max_time": 0}, "a number above 0"),
        ({"engine": "fast"}, "'auto' or 'refit'"),
        ({"n_features_to_select": 1.5}, "a count from 1, or a fraction"),
        ({"floating": "yes"}, "True or False"),
        ({"tol": np.nan}, "Got nan"),
    ],
)
def test_a_bad_argument_is_named_with_what_it_takes(argument, message):
    with pytest.raises(SettingsError, match=message):
        SequentialFeatureSelector(Ridge(), **argument).fit(X, y)
