"""A team's own model through a whole run: it is published as they mean it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer, recall_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import wrapsel
from tests import own_pipelines as own
from tests.tables import published, saved, selected, settings_for
from wrapsel.errors import SettingsError, WrapselError
from wrapsel.flows import retrain
from wrapsel.run import final_fit

X, LABELS = own.table(700)
FRAME = X.assign(y=LABELS)
QUICK = {
    "lightgbm": {
        "n_estimators": 15,
        "num_leaves": 6,
        "learning_rate": 0.3,
        "min_data_per_group": 5,
    },
    "xgboost": {"n_estimators": 10, "max_depth": 3},
    "catboost": {"iterations": 15, "depth": 3, "learning_rate": 0.5},
    "boosting": {"max_iter": 10, "max_leaf_nodes": 6, "learning_rate": 0.4, "max_features": 1.0},
}
LIBRARIES = ["lightgbm", "xgboost", "catboost"]


def family(name, **params):
    return {"name": name, "params": QUICK.get(name, {}) | params}


def live(frame, folder, **settings):
    result = published(frame, folder, **{"target": "y", "workers": 1} | settings)
    assert result.status == "promoted", result.reason
    return wrapsel.load("model", folder / "store", trusted_types=settings.get("trusted_types", ()))


def risk(pipeline, rows=X):
    return pipeline.predict_proba(rows)[:, pipeline.classes_.tolist().index("bad")]


def along(pipeline, column, rows=X):
    """The change of each row's risk at each step up a column."""
    return np.diff(
        [risk(pipeline, rows[:60].assign(**{column: at})) for at in np.linspace(-2, 2, 15)], axis=0
    )


@pytest.mark.parametrize(
    "model",
    [
        *(family(name, scale_pos_weight=18) for name in LIBRARIES),
        *(family(name, class_weight={"bad": 18}) for name in ("lightgbm", "boosting", "linear")),
        family("catboost", class_weights={"good": 1, "bad": 18}),
    ],
    ids=str,
)
def test_the_positive_class_is_the_one_that_is_weighted(tmp_path, model):
    pipeline = live(FRAME, tmp_path, model=model, positive="bad", metric="balanced_accuracy")
    rows, labels = own.table(2000, seed=1)
    flagged = pipeline.predict(rows)
    assert pipeline.classes_.tolist() == ["bad", "good"]
    assert ((flagged == "bad") == (risk(pipeline, rows) > 0.5)).all()
    bad, good = recall_score(labels, flagged, average=None)
    assert bad > good + 0.05  # unweighted, the rarer class is the one that is missed


def test_a_weight_for_no_class_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="class_weight names 1, which is no class"):
        live(FRAME, tmp_path, model=family("linear", class_weight={1: 18}))


class Wary(LogisticRegression):
    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.1).astype(int)]


@pytest.mark.parametrize(
    "model", [FixedThresholdClassifier(LogisticRegression(), threshold=0.1), Wary()]
)
def test_a_models_own_threshold_is_on_the_positive_class(tmp_path, model):
    pipeline = live(FRAME, tmp_path, model=model, trusted_types=[f"{__name__}.Wary"])
    assert ((pipeline.predict(X) == "bad") == (risk(pipeline) > 0.1)).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"model": family("xgboost", monotone_constraints=[0, 1, -1, 0, 1])},
        {"model": family("xgboost", monotone_constraints={"b": 1, "c": -1, "e": 1})},
        {
            "model": family("lightgbm", monotone_constraints=[0, 0, -1, 0, 0]),
            "monotone": {"b": 1, "e": 1},
        },
        *(
            {"model": model, "monotone": {"b": 1, "c": -1, "e": 1}}
            for model in (
                None,
                "tree",
                *map(family, QUICK),
                make_pipeline(
                    make_column_transformer((OneHotEncoder(), ["a", "d"]), remainder="passthrough"),
                    own.lightgbm(),
                ),
            )
        ),
    ],
    ids=lambda settings: str(settings)[:70],
)
def test_a_constraint_stays_with_its_column(tmp_path, settings):
    # An ID, which a guard leaves out, is excluded, and so does not count as a position.
    frame = FRAME.assign(id=range(len(X)))[["id", *FRAME]]
    pipeline = live(frame, tmp_path, include=["c", "e"], exclude=["id"], **settings)
    assert "a" not in pipeline.feature_names_in_ or settings["model"] in (None, "tree")
    assert along(pipeline, "b").min() > -1e-6 < 0.3 < along(pipeline, "b").sum(axis=0).mean()
    assert along(pipeline, "c").max() < 1e-6
    assert along(pipeline, "e").min() > -1e-6


@pytest.mark.parametrize("model", QUICK)
def test_a_category_of_two_levels_rises_in_sorted_order(tmp_path, model):
    frame = FRAME.assign(d=np.where(X["d"].isin(["q", "s"]), "short", "long"))
    for sign in (1, -1):
        training, selection = selected(
            frame,
            tmp_path,
            nested=False,
            target="y",
            model=family(model),
            monotone={"d": sign},
            include=["d"],
        )
        training.check(selection.choice)
        pipeline = training.fit(selection.features, selection.model, training.division.train)
        rise = risk(pipeline, X.assign(d="short")) - risk(pipeline, X.assign(d="long"))
        assert rise.mean() > 0.2 if sign == 1 else rise.max() < 1e-6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "linear", "monotone": {"b": 1}}, "'linear' has no monotone constraints"),
        ({"model": None, "monotone": {"d": 1}}, "'d' has a monotone constraint"),
        ({"model": None, "monotone": {"bb": 1}}, "bb"),
        ({"model": family("xgboost", monotone_constraints=[1, 0])}, "2 values for the 5 columns"),
        ({"model": family("catboost", cat_features=["dd"])}, "Did you mean 'd'"),
        ({"model": make_pipeline(FunctionTransformer(lambda it: it[["c"]]), SVC())}, "lambda"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_the_search(
    tmp_path, monkeypatch, settings, message
):
    monkeypatch.setattr("wrapsel.release.sequence.Schedule", None)
    with pytest.raises(WrapselError, match=message):
        live(FRAME, tmp_path, **settings)


def test_a_new_constraint_replaces_a_better_model_without_it(tmp_path):
    live(FRAME, tmp_path, model=family("lightgbm"))
    pipeline = live(FRAME, tmp_path, model=family("lightgbm"), monotone={"b": -1}, include=["b"])
    assert along(pipeline, "b").max() < 1e-6


def test_a_column_that_the_model_names_may_go(tmp_path):
    model = family("catboost", cat_features=["a", "d"])
    live(FRAME, tmp_path, model=model)
    later = pd.concat([FRAME, own.table(300, 1)[0].assign(y=own.table(300, 1)[1])]).drop(
        columns="a"
    )
    assert live(later, tmp_path, model=model).feature_names_in_.tolist() == ["b", "d"]


@pytest.mark.parametrize("model", QUICK)
def test_many_levels_stay_categories(tmp_path, model):
    random = np.random.default_rng(0)
    town, effects = random.integers(120, size=4000), random.normal(size=120)
    frame = pd.DataFrame({"town": [f"t{at}" for at in town], "size": random.normal(size=4000)})
    frame["y"] = effects[town] + frame["size"] + random.normal(size=4000)
    params = {"n_estimators": 40} if model == "lightgbm" else {}
    pipeline = live(frame, tmp_path, model=family(model, **params), allow=["town"])
    towns = pd.DataFrame({"town": [f"t{at}" for at in range(120)], "size": 0.0})
    assert np.corrcoef(pipeline.predict(towns), effects)[0, 1] > 0.9
    assert np.isfinite(
        pipeline.predict(pd.DataFrame({"town": ["new", None], "size": [np.nan, 1]}))
    ).all()


@pytest.mark.parametrize(
    "model", [family("lightgbm", categorical_feature=["d"]), family("catboost", cat_features=[3])]
)
def test_numbers_that_the_model_calls_categories_are_categories(tmp_path, model):
    frame = FRAME.assign(d=X["d"].cat.codes.astype(int) * 1000 - 1000)
    pipeline = live(frame, tmp_path, model=model)
    unseen = [risk(pipeline, frame.assign(d=code)) for code in (-1001, 2001)]
    assert unseen[0] == pytest.approx(unseen[1])
    assert ((risk(pipeline, frame) > 0.5) == (LABELS == "bad")).mean() > 0.85


def test_lightgbm_is_ranked_by_gain(tmp_path):
    frame = FRAME.assign(d=X["d"].isin(["q", "s"]).astype(int))
    _, selection = selected(
        frame, tmp_path, nested=False, target="y", model="lightgbm", method="rfe", n_features=2
    )
    assert selection.features == ["b", "d"]


@pytest.mark.parametrize("model", ["lightgbm", "xgboost", "catboost"])
def test_any_column_name_and_several_classes_will_do(tmp_path, model):
    names = {"b": "speed [km/h]", "d": "age<30"}
    frame = FRAME.assign(y=LABELS.mask(X["b"] < -0.7, "fine")).rename(columns=names)
    pipeline = live(frame, tmp_path, model=family(model))
    assert pipeline.feature_names_in_.tolist() == list(names.values())
    assert (pipeline.predict(frame) == frame["y"]).mean() > 0.8


@pytest.mark.parametrize(
    "model",
    [own.by_names(), "tests.own_pipelines:PIPELINE", "tests.own_pipelines.by_names"],
    ids=["object", "path", "function"],
)
def test_a_pipeline_that_names_its_columns_is_published(tmp_path, model):
    pipeline = live(FRAME, tmp_path, model=model)
    assert pipeline.feature_names_in_.tolist() == ["b", "d"]
    expected = own.by_names("bd").fit(X, LABELS)
    rows = pd.read_csv(saved(X, tmp_path, "new.csv"))
    assert risk(pipeline, rows) == pytest.approx(risk(expected), abs=1e-4)


@pytest.mark.parametrize("dtype", ["category", object, None])
def test_a_pipeline_gets_text_in_the_type_that_it_asks_for(tmp_path, dtype):
    branch = (
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_include=dtype))
        if dtype
        else (StandardScaler(), ["b"])
    )
    model = make_pipeline(make_column_transformer(branch, remainder="passthrough"), own.lightgbm())
    pipeline = live(FRAME, tmp_path, model=model.set_output(transform="pandas"))
    assert pipeline.feature_names_in_.tolist() == ["b", "d"]
    assert risk(pipeline, X[3:4]) == pytest.approx(risk(pipeline)[3:4])


def test_a_pipeline_that_cannot_take_a_column_stops_the_run(tmp_path):
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["a", "d"]), remainder="passthrough"),
        LogisticRegression(),
    )
    with pytest.raises(SettingsError, match="NaN"):
        live(FRAME, tmp_path, model=model)


@pytest.mark.parametrize(
    "model",
    [
        family("lightgbm", n_estimators=900, early_stopping_rounds=4),
        family("xgboost", n_estimators=900, early_stopping_rounds=4),
        family("catboost", iterations=900, early_stopping_rounds=4),
        family("boosting", max_iter=900, early_stopping=True, n_iter_no_change=4),
    ],
    ids=lambda model: model["name"],
)
def test_early_stopping_cannot_be_fooled_by_a_groups_other_rows(tmp_path, model):
    """Each row comes four times. Stopping on rows at random would go on to learn them by heart."""
    frame = pd.concat([FRAME[:300].assign(who=[f"w{at}" for at in range(300)])] * 4)
    frame["y"] = (frame["y"] == "bad").astype(int)
    pipeline = live(frame, tmp_path, model=model, group="who", n_features=2)
    params = pipeline["model"].get_params()
    assert pipeline.feature_names_in_.tolist() == ["b", "d"]
    assert (
        next(params[key] for key in ("n_estimators", "iterations", "max_iter") if key in params)
        < 40
    )


class Splits(SVC):
    seen = []

    def fit(self, X, y, sample_weight=None):
        self.rows_ = X[:, 0]
        return super().fit(X, y, sample_weight)

    def decision_function(self, X):
        Splits.seen += [(self.rows_, X[:, 0])] * (len(X) != len(self.rows_))
        return super().decision_function(X)


@pytest.mark.parametrize("role", ["group", "time"])
def test_a_calibration_splits_by_the_runs_rule(tmp_path, role):
    frame = FRAME.assign(when=X.index // 10, c=X.index // 10 + 0.5)
    training, selection = selected(
        frame,
        tmp_path,
        nested=False,
        target="y",
        model=Splits(),
        allow=["c"],
        trusted_types=[f"{__name__}.Splits"],
        **{role: "when"},
    )
    Splits.seen = []
    job = final_fit.FinalFit(
        training.table, training.study, training.roles, training.division.rule
    ).job
    pipeline = job(["c", "d"], selection.model, training.division.train, False, 1)()
    assert Splits.seen
    for learnt, judged in Splits.seen:
        assert learnt.max() < judged.min() if role == "time" else not set(learnt) & set(judged)
    assert pipeline.predict_proba(frame).shape == (700, 2)


@pytest.mark.parametrize("model", ["linear", family("boosting"), family("lightgbm"), None], ids=str)
@pytest.mark.parametrize("metric", ["neg_mean_poisson_deviance", "neg_mean_tweedie_deviance"])
def test_a_deviance_scores_counts_with_zeros(tmp_path, metric, model):
    numbers, _ = own.numeric_table()
    counts = np.random.default_rng(0).poisson(np.exp(0.7 * (numbers["b"] - numbers["d"])))
    result = published(
        numbers.assign(y=counts),
        tmp_path,
        target="y",
        task="regression",
        metric=metric,
        model=model,
        n_features=2,
    )
    assert np.isfinite(result.manifest.holdout.score)
    if model != "linear":
        assert (result.status, result.manifest.features) == ("promoted", ("b", "d"))


@pytest.mark.parametrize(
    ("metric", "stock"),
    [
        (make_scorer(fbeta_score, beta=1), "f1"),
        (make_scorer(recall_score, pos_label="bad"), "recall"),
        ("sklearn.metrics.matthews_corrcoef", "matthews_corrcoef"),
        ("sklearn.metrics:log_loss", "neg_log_loss"),
    ],
    ids=str,
)
def test_a_users_scorer_scores_as_the_stock_one(tmp_path, metric, stock):
    ours, theirs = (
        published(FRAME, tmp_path, target="y", metric=one, dry_run=True, n_features=2).manifest
        for one in (metric, stock)
    )
    assert ours.holdout.score == pytest.approx(theirs.holdout.score)


def test_a_scorer_that_prefers_wrong_predictions_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="no higher than wrong ones"):
        live(FRAME, tmp_path, metric=make_scorer(own.loss))


@pytest.mark.parametrize(
    "model",
    [
        {
            "name": "sklearn.neural_network.MLPClassifier",
            "params": {"hidden_layer_sizes": [4], "learning_rate_init": 0.1, "max_iter": 30},
        },
        {
            "name": "sklearn.gaussian_process.GaussianProcessClassifier",
            "params": {"optimizer": None},
        },
        {"name": "sklearn.gaussian_process.GaussianProcessRegressor", "params": {"alpha": 0.5}},
        {"name": "sklearn.linear_model.TweedieRegressor", "params": {"power": 1.5, "alpha": 0.01}},
        {"name": "xgboost:XGBClassifier", "params": QUICK["xgboost"]},
    ],
    ids=lambda model: model["name"],
)
def test_stock_models_need_no_trusted_types(tmp_path, model):
    frame = FRAME[:250]
    if model["name"].endswith("Regressor"):
        frame = frame.assign(y=(frame["y"] == "bad") + frame.index / 1000)
    assert "b" in live(frame, tmp_path, model=model, method="rfe", n_features=2).feature_names_in_


@pytest.mark.parametrize("model", LIBRARIES)
def test_a_stored_booster_loads_without_wrapsel(tmp_path, model):
    expected = risk(live(FRAME, tmp_path, model=family(model)))[:3]
    (path,) = tmp_path.glob("store/**/model.joblib")
    script = (
        "import sys, joblib, pandas; sys.modules['wrapsel'] = None\n"
        f"print(*joblib.load({str(path)!r}).predict_proba(pandas.read_csv('customers.csv'))[:3, 0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
    assert list(map(float, printed)) == pytest.approx(expected)


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(SettingsError, match=r"Install wrapsel\[catboost\]"):
        live(FRAME, tmp_path, model="catboost")


def test_a_pipeline_that_is_not_the_searched_model_is_never_published(tmp_path, monkeypatch):
    # The fault that the check is for: the final fit takes the other class as positive.
    monkeypatch.setattr("wrapsel.run.setup.takes_labels", lambda *_: True)
    with pytest.raises(WrapselError, match="predict differently"):
        live(FRAME, tmp_path, model=family("lightgbm", scale_pos_weight=18))
    assert not list(tmp_path.glob("store/**/manifest.json"))


def test_objects_pass_through_the_flow_and_its_workers(prefect_server, tmp_path):
    metric = make_scorer(lambda truth, predicted: -own.loss(truth, predicted))
    settings = settings_for(
        FRAME, tmp_path, target="y", model=own.by_names(), metric=metric, workers=2
    )
    result = retrain(settings)
    assert (result["status"], result["features"]) == ("promoted", ["b", "d"])
    assert -1 < result["nested_score"] < 0
    assert retrain(settings)["status"] == "unchanged"


def test_bad_loans_are_flagged(real_tables, tmp_path):
    loans = pd.read_parquet(real_tables / "lending_club.parquet")
    model = LGBMClassifier(scale_pos_weight=18, n_estimators=40, num_leaves=4)
    result = published(
        loans,
        tmp_path,
        True,
        target="Class",
        positive="bad",
        model=model,
        metric="balanced_accuracy",
    )
    assert result.manifest.holdout.score > 0.62 < result.manifest.nested.score
    assert result.manifest.ranking[0] in ("int_rate", "sub_grade")
