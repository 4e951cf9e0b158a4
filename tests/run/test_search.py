import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.tables import customers, selected
from wrapsel import RFECV
from wrapsel.errors import SettingsError
from wrapsel.release.publishing import fit_final
from wrapsel.run.cross_validator import CrossValidator
from wrapsel.run.study import FINAL
from wrapsel.settings.catalogue import METHODS

REAL = {"income", "age", "plan"}
EVERY_METHOD = pytest.mark.parametrize("method", ["auto", *METHODS])


@EVERY_METHOD
def test_every_method_finds_the_real_columns_whatever_their_scale(tmp_path, method):
    frame = customers()
    frame["income"] *= 10_000
    _, selection = selected(frame, tmp_path, method=method, nested=False)
    assert set(selection.features) == REAL


@EVERY_METHOD
def test_every_method_honours_size_include_exclude_and_column_groups(tmp_path, method):
    _, selection = selected(
        customers(300),
        tmp_path,
        nested=False,
        method=method,
        n_features=2,
        include="noise_1",
        exclude="age",
        column_groups={"money": ["income", "visits"]},
    )
    assert set(selection.features) == {"noise_1", "income", "visits"}


@EVERY_METHOD
def test_every_method_stays_under_the_cost_limit(tmp_path, method):
    costs = {"income": 5, "age": 2, "plan": 20}
    _, selection = selected(
        customers(300), tmp_path, nested=False, method=method, costs=costs, max_cost=8
    )
    assert set(selection.features) & REAL == {"income", "age"}


@EVERY_METHOD
def test_a_spent_budget_still_ends_with_a_choice(tmp_path, method):
    _, selection = selected(
        customers(300), tmp_path, method=method, model=None, budget=1e-6, n_features=3
    )
    assert len(selection.features) == 3
    assert selection.nested.score > 0.7


@pytest.mark.parametrize("method", ["auto", "rfecv", "forward"])
def test_weights_reach_filters_fits_and_scores(tmp_path, method):
    frame = customers(1200)
    frame["weight"] = np.where(np.arange(1200) < 300, 1.0, 1e-3)
    frame.loc[300:, "churn"] = np.where(frame["visits"][300:] > 0, "yes", "no")
    _, selection = selected(
        frame, tmp_path, nested=False, method=method, weight="weight", n_features=1
    )
    assert set(selection.features) < REAL


def test_methods_and_filters_run_side_by_side(tmp_path):
    methods = ["rfecv", "forward", "genetic"]
    _, selection = selected(customers(), tmp_path, method=methods, filters=["chi2", "mrmr", "l1"])
    assert [curve.route for curve in selection.curves] == methods
    assert set(selection.features) == REAL


@pytest.mark.parametrize("method", ["auto", "forward"])
def test_subsets_are_scored_with_the_model_that_is_published(tmp_path, method):
    grid = {"max_depth": [1, 6]}
    _, selection = selected(
        customers(),
        tmp_path,
        nested=False,
        method=method,
        estimator="linear",
        model="tree",
        grid=grid,
    )
    assert {curve.model.name for curve in selection.curves} == {"tree"}
    assert selection.model.params == {"max_depth": 6}


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ({"share": 0.75}, 1),
        ({"tolerance": 0.02}, 3),
        ({"n_features": "one-se"}, 3),
        ({"n_features": 0.1}, 1),
        ({"n_features": [5, 6]}, 5),
    ],
)
def test_the_size_rules(tmp_path, rule, count):
    _, selection = selected(customers(), tmp_path, nested=False, method="forward", **rule)
    assert len(selection.features) == count


def test_keeping_every_column_is_a_valid_answer(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 4)), columns=list("abcd"))
    frame["y"] = frame.sum(axis=1) + random.normal(0, 0.3, 300)
    assert selected(frame, tmp_path, nested=False, target="y")[1].features == list("abcd")


def test_a_small_effect_is_kept_when_it_is_most_of_the_error_left(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 4)), columns=list("abcd"))
    frame["y"] = 10 * frame["a"] + 0.6 * frame["b"] + random.normal(0, 0.2, 500)
    assert selected(frame, tmp_path, nested=False, target="y")[1].features == ["a", "b"]


def test_the_default_finds_a_pair_that_matters_only_together(tmp_path):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(700, 150)).round(3)).add_prefix("c")
    frame["churn"] = (frame["c17"] > 0) ^ (frame["c90"] > 0) ^ (random.random(700) < 0.05)
    assert selected(frame, tmp_path, nested=False, model=None)[1].features == ["c17", "c90"]


@pytest.mark.parametrize("method", ["auto", "forward"])
def test_the_nested_score_is_not_flattered_by_selection_on_noise(tmp_path, method):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 400)).round(3)).add_prefix("c")
    frame["churn"] = random.permutation(200) % 2
    nested = selected(frame, tmp_path, method=method, n_features=5, outer_folds=3, inner_folds=3)[
        1
    ].nested
    assert nested.low < 0.5 < nested.high


@pytest.mark.parametrize("settings", [{"method": "forward"}, {"model": "boosting"}])
def test_the_holdout_rows_change_neither_the_columns_nor_the_pipeline(tmp_path, settings):
    frame = customers(800).assign(id=[f"c{at}" for at in range(800)])

    def run():
        training, selection = selected(frame, tmp_path, nested=False, key="id", **settings)
        pipeline = fit_final(training, selection).pipeline
        return training.division.holdout, selection.features, joblib.hash(pipeline)

    holdout, *before = run()
    frame.loc[holdout, "income"] *= -50
    frame.loc[holdout, "age"] = np.nan
    frame.loc[holdout, "plan"] = "platinum"
    frame.loc[holdout, "churn"] = frame["churn"].to_numpy()[holdout[::-1]]
    same_holdout, *after = run()
    assert same_holdout.tolist() == holdout.tolist()
    assert after == before


def test_a_reordered_table_gives_the_same_search(tmp_path):
    frame = customers(300)
    first = selected(frame, tmp_path)[1]
    second = selected(frame.sample(frac=1, random_state=0), tmp_path)[1]
    assert (first.curves, first.nested) == (second.curves, second.nested)


@pytest.mark.parametrize("metric", [None, "roc_auc_ovr", "f1_macro"])
def test_a_class_too_rare_for_every_fold_does_not_break_the_run(tmp_path, metric):
    frame = customers(200)
    frame.loc[:4, "churn"] = "maybe"
    assert np.isfinite(selected(frame, tmp_path, metric=metric, outer_folds=3)[1].nested.score)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "forrest"}, "Did you mean 'forest'"),
        ({"model": "os.system"}, "There is no model"),
        (
            {"model": "sklearn.linear_model.Lasso"},
            "not a scikit-learn estimator for classification",
        ),
        ({"model": {"name": "linear", "params": {"C": -1}}}, "'C' parameter"),
        ({"model": {"name": "linear", "params": {"C": -1}}, "method": "forward"}, "'C' parameter"),
        ({"n_features": 40}, "8 usable"),
        ({"method": "exhaustive", "max_subsets": 200}, "255 subsets"),
        ({"positive": "perhaps"}, "not one of the labels"),
        ({"metric": "r2"}, "roc_auc"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, settings, message):
    with pytest.raises(SettingsError, match=message):
        selected(customers(200), tmp_path, **settings)


def test_the_backward_search_of_a_long_table_takes_a_sample_with_the_rare_class(
    tmp_path, monkeypatch
):
    searched = []

    def spy(study, folds, orders, *arguments):
        if len(orders) == 1:
            searched.append(study.y[np.concatenate(folds[0])])
        return CrossValidator(study, folds, orders, *arguments)

    monkeypatch.setattr("wrapsel.run.jobs.search.CrossValidator", spy)
    frame = customers(9000)
    frame = frame[(frame["churn"] == "no") | (frame.index < 900)]
    _, selection = selected(frame, tmp_path, nested=False, model="knn")
    assert set(selection.features) == REAL
    assert max(map(len, searched)) < 2500
    assert searched[-1].sum() == selection.study.y.sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", [{"n_features": "best"}, {"n_features": "one-se"}, {"share": 0.9}])
@pytest.mark.parametrize("amounts", [False, True])
def test_the_rfecv_method_chooses_as_the_selector_does(tmp_path, amounts, rule, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 14)) @ (np.eye(14) + random.normal(0, 0.2, (14, 14)))
    y = X @ (random.normal(size=14) * 0.7 ** np.arange(14)) + random.normal(size=300)
    frame = pd.DataFrame(X).add_prefix("c").assign(churn=y if amounts else y > 0)
    _, selection = selected(frame, tmp_path, nested=False, method="rfecv", **rule)
    study = selection.study
    selector = RFECV(
        make_pipeline(StandardScaler(), Ridge(10.0) if amounts else LogisticRegression(C=0.3)),
        n_features_to_select=rule.get("n_features", "best"),
        share=rule.get("share"),
        scoring=study.metric.name,
        cv=study.inner_folds(FINAL),
    ).fit(pd.DataFrame(study.values, columns=study.columns), study.y)
    assert list(selector.get_feature_names_out()) == selection.features


def test_a_fold_that_a_veto_leaves_fewer_columns_is_still_scored(tmp_path):
    frame = customers(300).assign(rare=np.arange(300) % 150 == 0)
    _, selection = selected(frame, tmp_path, filters=["anova", "variance"], allow="rare")
    assert set(selection.features) == REAL
    assert not any(curve.error for curve in selection.curves)
