"""Inputs on which feature selectors are known to go wrong."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tests.selectors.helpers import VALIDATED, WRAPPERS, Watched, each, kept, linear_table
from wrapsel import RFE, RFECV, GeneticSelector, SequentialFeatureSelector
from wrapsel.errors import DataError, SettingsError


def rare_class_table():
    X, _ = linear_table([0] * 4, rows=60)
    y = (np.arange(60) < 3).astype(int)
    return X.assign(d=X.d + 8 * y), y


def by_dtype(model):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    categories = make_column_selector(dtype_include="category")
    return make_pipeline(
        make_column_transformer((encoder, categories), remainder="passthrough"), model
    )


class Fragile(Watched):
    def fit(self, X, y, sample_weight=None):
        if "a" in X and X.shape[1] < 4:
            raise ArithmeticError("column a is poison")
        return super().fit(X, y, sample_weight)


@each(VALIDATED)
def test_our_folds_hold_both_classes_however_rare_one_is(make):
    selector = make(LogisticRegression(), n_features_to_select=1, scoring="roc_auc", cv=5)
    assert kept(selector.fit(*rare_class_table())) == "d"
    assert selector.n_failures_ == 0


@each(VALIDATED)
def test_a_given_fold_with_one_class_is_refused_by_number(make):
    X, y = rare_class_table()
    rows = np.arange(60)
    folds = [(rows[::2], rows[1::2]), (rows[:40], rows[40:])]
    with pytest.raises(DataError, match=r"Fold 1 .* no test row of class 1"):
        make(LogisticRegression(), scoring="roc_auc", cv=folds).fit(X, y)


@each(VALIDATED)
@pytest.mark.parametrize(("metric", "remedy"), [("roc_auc", "roc_auc_ovr"), ("f1", "f1_macro")])
def test_a_binary_metric_on_three_classes_names_one_that_works(make, metric, remedy):
    X, _ = linear_table([0] * 3, rows=30)
    cannot_fit = LogisticRegression(C=-1)
    with pytest.raises(SettingsError, match=remedy):
        make(cannot_fit, scoring=metric).fit(X, np.arange(30) % 3)


@each(VALIDATED, "rfecv", "stepwise")
def test_subsets_that_fail_rank_last_and_are_counted(make):
    with pytest.warns(FitFailedWarning, match="poison"):
        selector = make(Fragile(), n_features_to_select=2, cv=2).fit(
            *linear_table([3, 0, 2, 2], 300)
        )
    assert kept(selector) == "cd"
    assert selector.n_failures_ > 0


def test_elimination_passes_over_sizes_that_fail():
    with pytest.warns(FitFailedWarning):
        selector = RFECV(Fragile(), cv=2).fit(*linear_table([5, 0, 2, 1, 0]))
    assert (kept(selector).replace("b", "").replace("e", ""), selector.n_failures_) == ("acd", 3)


@each(WRAPPERS)
def test_failing_everywhere_is_an_error_with_the_cause(make):
    with pytest.raises(DataError, match="alpha") as caught:
        make(Ridge(alpha=-1)).fit(*linear_table([1, 1, 1]))
    assert caught.value.__cause__ is not None


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("floating", [False, True])
def test_tol_may_keep_every_column(direction, floating):
    selector = SequentialFeatureSelector(Ridge(), tol=0.001, direction=direction, floating=floating)
    assert kept(selector.fit(*linear_table([1, 1, 1], noise=0))) == "abc"


@each(WRAPPERS)
@pytest.mark.parametrize(
    "model",
    [LinearRegression(), make_pipeline(StandardScaler(), Ridge()), KNeighborsRegressor(2)],
    ids=["plain", "pipeline", "unweighted-model"],
)
def test_weights_reach_fits_and_scores(make, model):
    X, _ = linear_table([0, 0], rows=100)
    counts = np.arange(100) < 20
    selector = make(model, n_features_to_select=1)
    assert kept(selector.fit(X, np.where(counts, X.a, X.b), sample_weight=counts * 1.0)) == "a"


@each(VALIDATED)
def test_groups_stay_whole_with_a_number_of_folds(make):
    X, y = linear_table([1, 1], rows=60)
    groups = np.arange(60) % 6
    Watched.reset()
    make(Watched(), cv=3).fit(X, y, groups=groups)
    assert {rows for seen in Watched.tables for rows in np.bincount(groups[seen.index])} == {0, 10}


def test_a_splitter_that_ignores_the_groups_is_refused():
    with pytest.raises(DataError, match="one group on both sides"):
        RFECV(Ridge(), cv=KFold(3)).fit(*linear_table([1, 1]), groups=np.arange(80) % 8)


@each(WRAPPERS)
def test_a_category_is_one_feature_and_its_dtype_reaches_the_estimator(make):
    X, y = linear_table([0, 2, 0])
    X["c"] = pd.Categorical(np.tile(["x", "y", "z", "x"], 20))
    y = y + X.c.cat.codes
    cv = {} if make is RFE else {"cv": 2}
    selector = make(by_dtype(LinearRegression()), n_features_to_select=2, **cv).fit(X, y)
    pd.testing.assert_frame_equal(selector.transform(X), X[["b", "c"]])
    assert selector.n_failures_ == 0
    if hasattr(selector, "predict"):
        assert selector.score(X, y) > 0.99


@each(WRAPPERS)
def test_dummies_in_a_group_stay_together(make):
    X, y = linear_table([2, 0])
    X[["c", "d", "e"]] = np.eye(3)[np.arange(80) % 3]
    selector = make(Ridge(), n_features_to_select=2, feature_groups=[["c", 3, "e"]])
    assert kept(selector.fit(X, y + 3 * X.c)) == "acde"


@each(VALIDATED)
def test_an_unseeded_shuffle_makes_its_folds_once(make):
    Watched.reset()
    make(Watched(), cv=KFold(3, shuffle=True)).fit(*linear_table([1, 1, 1]))
    assert len({tuple(seen.index) for seen in Watched.tables if len(seen) < 80}) == 3


SEEDED_SEARCH = """
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from wrapsel import GeneticSelector
X, y = make_regression(60, 20, noise=30, random_state=0)
search = GeneticSelector(Ridge(), population_size=6, generations=2, cv=2, random_state=7,
                         engine="refit", checkpoint=checkpoint).fit(X, y)
"""


def test_a_seed_gives_the_same_subset_in_another_process_and_with_workers(tmp_path):
    here = {"checkpoint": None}
    exec(SEEDED_SEARCH, here)
    search, X, y = here["search"], here["X"], here["y"]
    expected = search.get_support(indices=True).tolist()
    file = tmp_path / "search.jsonl"
    script = f"checkpoint = {str(file)!r}{SEEDED_SEARCH}print(search.get_support(True).tolist())"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert printed.decode().strip() == str(expected)
    assert search.set_params(n_jobs=2).fit(X, y).get_support(True).tolist() == expected
    written = file.read_bytes()
    search.set_params(checkpoint=file).fit(X, y)
    assert file.read_bytes() == written  # the other process's checkpoint answered everything
    other = GeneticSelector(Ridge(), population_size=6, generations=2, cv=2, random_state=8)
    assert other.fit(X, y).get_support(True).tolist() != expected


@each(VALIDATED)
def test_one_standard_error_keeps_the_one_real_column(make):
    X, y = linear_table([0, 0, 1, 0, 0], rows=100, noise=1)
    assert kept(make(Ridge(), n_features_to_select="one-se").fit(X, y)) == "c"


@each(WRAPPERS)
@pytest.mark.parametrize(
    "model",
    [make_pipeline(SimpleImputer(), Ridge()), HistGradientBoostingRegressor(max_iter=3)],
    ids=["imputes", "accepts"],
)
def test_a_missing_value_passes_fit_and_transform(make, model):
    X, y = linear_table([0, 3])
    X.iloc[4, 1] = np.nan
    for table in (X, X.to_numpy()):
        selector = make(model, n_features_to_select=1, **{} if make is RFE else {"cv": 2})
        np.testing.assert_array_equal(selector.fit(table, y).transform(table), X[["b"]])


def test_a_missing_value_that_the_estimator_cannot_take_is_refused():
    X, y = linear_table([0, 3])
    X.iloc[4, 1] = np.nan
    with pytest.raises(DataError, match=r"column 'b'.*imputer"):
        SequentialFeatureSelector(Ridge()).fit(X, y)
    assert SequentialFeatureSelector(Ridge(), exclude="b").fit_transform(X, y).shape == (80, 1)


@pytest.mark.parametrize("make", [RFE, RFECV])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), Ridge()),
        KNeighborsRegressor(),
        HistGradientBoostingRegressor(max_iter=8, min_samples_leaf=5),
        make_pipeline(FunctionTransformer(lambda X: np.asarray(X)[:, ::-1]), Ridge()),
        make_pipeline(FunctionTransformer(lambda X: np.repeat(np.asarray(X), 3, 1)), Ridge()),
        make_pipeline(PCA(), Ridge()),
    ],
    ids=["pipeline", "knn", "boosting", "reorders", "expands", "blends"],
)
def test_elimination_finds_the_source_columns_behind_any_estimator(make, model):
    X, y = linear_table([3, 0, 2, 0, 0], rows=120)
    assert kept(make(model, n_features_to_select=2).fit(X, y)) == "ac"


@each(WRAPPERS)
@pytest.mark.parametrize("labels", [list("abc"), [0, 1, 2]], ids=["text", "numbers"])
def test_reordered_columns_are_refused(make, labels):
    X, y = linear_table([3, 0, 0])
    X.columns = labels
    selector = make(Ridge(), n_features_to_select=1).fit(X, y)
    with pytest.raises(ValueError, match="order"):
        selector.transform(X[labels[::-1]])


@each(WRAPPERS)
def test_include_and_exclude_hold_in_every_subset(make):
    selector = make(Ridge(), n_features_to_select=2, include=["b"], exclude=[0])
    assert kept(selector.fit(*linear_table([3, 0, 0, 2, 0], 300))) == "bd"
    assert all("b" in names and "a" not in names for names in selector.history_["features"])


def test_floating_still_floats_with_a_forced_column():
    X, y = linear_table([0, 1, 1, 0, 0, 0], rows=200, noise=0.3, seed=1)
    X["d"] = X.b + X.c + 0.5 * X.d  # the best single column, but nearly useless beside b and c
    selector = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=(3, 4), floating=True, include="a"
    ).fit(X, y)
    assert selector.history_["added"][1] == ("d",)
    assert selector.subsets_[3]["feature_names"] == ("a", "b", "c")


@each(WRAPPERS)
def test_a_small_fraction_keeps_one_column(make):
    assert kept(make(Ridge(), n_features_to_select=0.1).fit(*linear_table([0, 0, 1, 0]))) == "c"
