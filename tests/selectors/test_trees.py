"""The search for trees, every size from one search, and all-relevant selection."""

import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests import own_pipelines as own
from tests.selectors.helpers import kept
from wrapsel import (
    RFECV,
    AllRelevantSelector,
    AutoSelector,
    GeneticSelector,
    SequentialFeatureSelector,
)
from wrapsel.errors import SettingsError
from wrapsel.scoring.fast.logistic import LogisticScorer
from wrapsel.scoring.trees.trials import Trials
from wrapsel.selectors.base import BudgetWarning

SEEDS = pytest.mark.parametrize("seed", range(3))


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("c"), random


def additive(rows=600, columns=30, seed=0):
    X, random = noise(rows, columns, seed)
    return X, (3 * X["c3"] + 2 * X["c7"] - 2 * X["c11"] + random.logistic(size=rows) > 0).astype(
        int
    )


def racing(size, model=None, **more):
    return SequentialFeatureSelector(
        own.lightgbm() if model is None else model,
        n_features_to_select=size,
        racing=True,
        cv=3,
        **more,
    )


def chosen(selector, X, y, **params):
    return set(selector.fit(X, y, **params).get_feature_names_out())


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    "booster",
    [
        own.lightgbm,
        own.xgboost,
        own.catboost,
        own.histogram,
        lambda: GradientBoostingClassifier(n_estimators=10),
    ],
)
def test_racing_finds_a_boosters_columns_and_scores_them_with_it(booster, direction):
    X, y = additive()
    selector = racing(3, booster(), direction=direction, scoring="roc_auc")
    assert chosen(selector, X, y) == {"c3", "c7", "c11"}
    direct = cross_val_score(booster(), X[["c3", "c7", "c11"]], y, cv=3, scoring="roc_auc")
    assert selector.cv_score_ == pytest.approx(direct.mean(), abs=1e-3)


@SEEDS
@pytest.mark.parametrize("columns", [20, 300])
def test_it_finds_columns_that_matter_only_together(columns, seed):
    X, random = noise(1500, columns, seed)
    y = (X["c4"] > 0) ^ (X["c17"] > 0) ^ (random.random(1500) < 0.1)
    assert chosen(racing(2), X, y) == {"c4", "c17"}


@SEEDS
def test_it_drops_copies_for_a_weaker_column_that_adds_something(seed):
    X, random = noise(1500, 60, seed)
    y = (3 * X["c0"] + X["c59"] + random.logistic(size=1500) > 0).astype(int)
    X.iloc[:, 1:40] = X[["c0"]].to_numpy() + X.iloc[:, 1:40] / 20
    found = chosen(racing(2), X, y)
    assert "c59" in found and int(min(found - {"c59"})[1:]) < 40


@SEEDS
def test_it_prefers_a_flag_with_signal_to_noise_with_many_values(seed):
    X, random = noise(1500, 60, seed)
    X.iloc[:, :4] = random.integers(2, size=(1500, 4))
    X = X.assign(
        **{f"c{at}": pd.Categorical(random.integers(60, size=1500)) for at in range(4, 12)}
    )
    y = 0.8 * (X.iloc[:, :4].sum(axis=1) - 2) + random.logistic(size=1500) > 0
    assert chosen(racing(4), X, y) == {"c0", "c1", "c2", "c3"}


def test_it_is_not_fooled_by_a_column_that_names_the_group():
    X, random = noise(1200, 8)
    groups = np.arange(1200) % 60
    X["c0"] = random.normal(size=60)[groups]
    y = (3 * random.normal(size=60)[groups] + 2 * X["c1"] > 0).astype(int)
    assert chosen(racing(1), X, y) == {"c0"}
    assert chosen(racing(1), X, y, groups=groups) == {"c1"}


def test_it_follows_the_weights():
    X, _ = noise(900, 10)
    weights = (X.index < 300).astype(float)
    assert chosen(racing(1), X, np.where(weights, X["c1"], X["c2"]) > 0, sample_weight=weights) == {
        "c1"
    }


@pytest.mark.parametrize(
    ("size", "limits", "expected"),
    [
        (2, {"include": ["c0"]}, {"c0", "c3"}),
        (2, {"exclude": ["c3"]}, {"c7", "c11"}),
        (1, {"feature_groups": [["c7", "c11", "c3"]]}, {"c3", "c7", "c11"}),
        (
            3,
            {"costs": {f"c{at}": 1 + (at == 3) * 3 for at in range(30)}, "max_cost": 2},
            {"c7", "c11"},
        ),
        ("auto", {"tol": 0.02, "scoring": "roc_auc"}, {"c3", "c7", "c11"}),
        ((1, 3), {}, {"c3", "c7", "c11"}),
    ],
)
def test_it_honours_the_limits_of_every_search(size, limits, expected):
    assert chosen(racing(size, **limits), *additive()) == expected


def test_a_budget_leaves_an_answer_and_a_checkpoint_resumes_it(tmp_path, monkeypatch):
    X, y = additive()
    selector = racing(3, max_evaluations=8, checkpoint=tmp_path / "search.jsonl")
    with pytest.warns(BudgetWarning):
        assert len(chosen(selector, X, y)) == 3
    assert selector.n_evaluations_ <= 8
    whole = chosen(selector.set_params(max_evaluations=None), X, y)
    unbroken = chosen(racing(3), X, y)
    monkeypatch.setattr(Trials, "_boosted", None)
    assert chosen(selector, X, y) == whole == unbroken


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "boosting"},
        {},
        {"model": "linear"},
        {"method": "forward"},
        {"model": "forest", "n_features": 2},
    ],
    ids=str,
)
def test_one_search_gives_every_size(settings):
    auto = AutoSelector(nested=False, **settings).fit(*additive(500, 14))
    front = auto.front_
    assert list(front) == ["n_features", "score", "features"]
    assert front["n_features"].tolist() == list(range(1, 15)) == [*map(len, front["features"])]
    assert front["features"].tolist() == [auto.subset(size) for size in range(1, 15)]
    assert (auto.subset(1), set(auto.subset(3))) == (["c3"], {"c3", "c7", "c11"})
    assert auto.subset(len(auto.features_)) == auto.features_
    assert front["score"][0] < front["score"][1] < front["score"][2] < 1
    with pytest.raises(SettingsError, match="from 1 to 14"):
        auto.subset(15)


def test_the_front_keeps_included_columns_and_groups():
    auto = AutoSelector(
        model="boosting", nested=False, include=["c0"], column_groups={"g": ["c3", "c4"]}
    )
    assert auto.fit(*additive(500, 14)).subset(2) == ["c0", "c3", "c4"]


@parametrize_with_checks(
    [AllRelevantSelector(false_finds=0.25)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "a weight is no count of independent rows"
    },
)
def test_the_all_relevant_selector_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


@SEEDS
def test_it_keeps_redundant_columns_pairs_and_categories(seed):
    X, random = noise(2000, 40, seed)
    X["c5"] = pd.Series(random.choice(list("pqrs"), 2000))
    y = (
        2 * X["c0"]
        + 0.4 * X["c1"]
        + 1.5 * X["c2"] * X["c3"]
        + (X["c5"] == "q")
        + random.normal(size=2000)
    )
    X["c4"] = X["c0"] + X["c4"] / 2
    assert chosen(AllRelevantSelector(), X, y) >= {f"c{at}" for at in range(6)}


@pytest.mark.parametrize("grouped", [False, True])
def test_it_finds_noise_no_more_often_than_it_says(grouped):
    groups, false = np.arange(240) % 30 if grouped else np.arange(240), 0
    for seed in range(60):
        X, random = noise(240, 10, seed)
        selector = AllRelevantSelector(false_finds=0.1, random_state=seed)
        false += selector.fit(
            X.iloc[groups], random.normal(size=240)[groups], groups=groups
        ).support_.any()
    assert false <= 12  # twice the rate, which chance passes once in 200


@SEEDS
def test_the_genetic_search_finds_a_few_among_thousands(seed):
    X, random = noise(300, 3000, seed)
    y = X["c5"] + X["c1500"] - X["c2900"] + random.normal(size=300)
    assert chosen(GeneticSelector(Ridge(), max_features=5, generations=10), X, y) >= {
        "c5",
        "c1500",
        "c2900",
    }


@pytest.mark.parametrize("kept_cells", [10**9, 0])
def test_rfecv_spreads_its_folds_over_threads(monkeypatch, kept_cells):
    threads, importance = set(), LogisticScorer.importance

    def noting(self, subset, fold):
        threads.add(threading.get_ident())
        return importance(self, subset, fold)

    monkeypatch.setattr("wrapsel.scoring.fast.designs._KEPT_CELLS", kept_cells)
    alone = RFECV(LogisticRegression(), scoring="roc_auc").fit(*additive())
    monkeypatch.setattr(LogisticScorer, "importance", noting)
    together = RFECV(LogisticRegression(), scoring="roc_auc", n_jobs=2).fit(*additive())
    assert len(threads) > 1
    assert kept(together) == kept(alone)
    assert together.cv_results_["mean_test_score"] == pytest.approx(
        alone.cv_results_["mean_test_score"]
    )
