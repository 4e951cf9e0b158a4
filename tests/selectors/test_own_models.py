"""Users' own models, frames and metrics in the selectors."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import Pool
from lightgbm import LGBMClassifier, early_stopping
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBRanker

from tests import own_pipelines as own
from tests.selectors.helpers import VALIDATED, WRAPPERS, Watched, each, kept, linear_table
from wrapsel import RFE, RFECV, AutoSelector, ConsensusSelector, FilterSelector, selection_stability
from wrapsel import SequentialFeatureSelector as Sequential
from wrapsel.errors import DataError, SettingsError

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.FitFailedWarning")
BOOSTERS = pytest.mark.parametrize(
    "booster", [own.lightgbm, own.xgboost, own.catboost, own.histogram]
)
SOME = {name: VALIDATED[name] for name in ("rfecv", "forward", "backward")}
X, LABELS = own.table()
Y = (LABELS == "bad").astype(int)


def two_of(make, model, X, y, **params):
    return make(model, n_features_to_select=2, cv=2, scoring="roc_auc").fit(X, y, **params)


def test_rfe_keeps_lightgbms_own_importances_unless_told():
    weak = Y ^ (np.random.default_rng(0).random(len(Y)) < 0.15)
    by_splits, by_gain = (
        RFE(
            LGBMClassifier(verbose=-1, n_jobs=1, importance_type=kind, n_estimators=40),
            n_features_to_select=2,
        )
        for kind in ("split", "gain")
    )
    assert "d" not in kept(by_splits.fit(X, weak))
    assert "b" in kept(by_gain.fit(X, weak))


@each(SOME)
@pytest.mark.parametrize("booster", [own.lightgbm, own.xgboost])
def test_any_column_name_will_do(make, booster):
    numbers, y = own.numeric_table()
    names = ["a b", "speed [km/h]", "a_b", "age<30", 'say "x", {y}: z']
    model = booster(
        monotone_constraints={"speed [km/h]": 1} if booster is own.xgboost else [0, 1, 0, 0, 0]
    )
    selector = two_of(make, model, frame := numbers.set_axis(names, axis=1), y)
    assert list(selector.get_feature_names_out()) == ["speed [km/h]", "age<30"]
    if hasattr(selector, "predict"):
        assert selector.score(frame, y) > 0.9


@BOOSTERS
def test_text_with_empty_cells_reaches_a_booster_as_categories(booster):
    texts = X.astype({"a": "str", "d": "str"}).assign(a=lambda it: it["a"].mask(it["c"] > 1))
    selector = pickle.loads(pickle.dumps(two_of(RFECV, booster(), texts, Y)))
    assert kept(selector) == "bd"
    assert selector.predict_proba(texts[5:6]) == pytest.approx(selector.predict_proba(texts)[5:6])
    assert selector.predict(texts.assign(d="new")).shape == Y.shape


@each(SOME)
def test_references_follow_past_a_step_that_moves_the_columns(make):
    def model(columns):
        levels = [name for name in columns if name in own.CATEGORIES]
        moved = levels + [name for name in columns if name not in levels]
        return make_pipeline(
            make_column_transformer((OrdinalEncoder(), levels), remainder="passthrough"),
            own.histogram(
                categorical_features=list(range(len(levels))) or None,
                monotonic_cst=[{"b": 1, "c": -1}.get(name, 0) for name in moved],
            ),
        )

    selector = two_of(make, model("abcde"), X, Y)
    assert kept(selector) == "bd"
    expected = cross_val_score(model("bd"), X[["b", "d"]], Y, cv=2, scoring="roc_auc")
    assert selector.subsets_[2]["cv_scores"] == pytest.approx(expected)


class Keeps(StandardScaler):
    """As other libraries' transformers do, it takes a list of column names."""

    def __init__(self, cols=None):
        super().__init__()
        self.cols = cols

    def fit(self, X, y=None):
        return super().fit(X[self.cols])

    def transform(self, X):
        return super().transform(X[self.cols])


SPELLINGS = {
    "positions": lambda: make_pipeline(
        ColumnTransformer([("n", StandardScaler(), [1, 2, 3])]), LogisticRegression()
    ),
    "slice": lambda: make_pipeline(
        ColumnTransformer([("n", "passthrough", slice("b", "d"))]), LogisticRegression()
    ),
    "dropped": lambda: make_pipeline(
        ColumnTransformer([("n", "drop", "a")], remainder="passthrough"), LogisticRegression()
    ),
    "own list": lambda: make_pipeline(Keeps(list("abcde")), LogisticRegression()),
    "text": lambda: own.xgboost(
        monotone_constraints="(0,1,0,-1,0)", interaction_constraints="[[1, 3]]"
    ),
    "alias": lambda: own.lightgbm(mc="0,1,0,-1,0", interaction_constraints="[1,3],[0]"),
    "pairs": lambda: own.catboost(monotone_constraints="b:1,d:-1", ignored_features=["e"]),
    "nested": lambda: VotingClassifier(
        [("m", own.histogram(monotonic_cst={"b": 1, "d": -1}))], voting="soft"
    ),
    "scaled": lambda: make_pipeline(
        StandardScaler(), own.histogram(monotonic_cst=[0, 1, 0, -1, 0])
    ),
}


@each(SOME)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_reference_is_followed(make, spelling):
    assert kept(two_of(make, SPELLINGS[spelling](), *own.numeric_table())) == "bd"


def test_positions_count_the_excluded_columns_too():
    numbers, y = own.numeric_table()
    model = own.lightgbm(monotone_constraints=[0, 1, 0, -1, 0])
    selector = RFE(model, n_features_to_select=2, exclude=[0]).fit(numbers.to_numpy(), y)
    assert selector.estimator_.get_params()["monotone_constraints"] == [1, -1]


@pytest.mark.parametrize(
    ("model", "params", "message"),
    [
        (own.lightgbm(forcedsplits_filename="splits.json"), {}, "forcedsplits_filename"),
        (own.xgboost(monotone_constraints=(1, 0)), {}, "2 values for the 5 columns"),
        (own.catboost(cat_features=["dd"]), {}, "'dd', which is no column. Did you mean 'd'"),
        (own.catboost(), {"eval_set": Pool([[1] * 5], [1])}, "eval_set"),
        (
            make_pipeline(FunctionTransformer(np.asarray), own.histogram(monotonic_cst=[1] * 5)),
            {},
            "do not name",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(model, params, message):
    with pytest.raises(SettingsError, match=message):
        RFECV(model).fit(*own.numeric_table(), **params)


@each(SOME)
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost", "histogram"])
def test_the_rows_to_stop_on_lose_the_same_columns(make, library):
    rows, labels = own.table(200, seed=1)
    given = [(rows, (labels == "bad").astype(int))]
    model, params = {
        "lightgbm": (
            own.lightgbm(),
            {"eval_set": given, "callbacks": [early_stopping(3, verbose=False)]},
        ),
        "xgboost": (own.xgboost(early_stopping_rounds=3), {"eval_set": given, "verbose": False}),
        "catboost": (own.catboost(early_stopping_rounds=3), {"eval_set": given[0]}),
        "histogram": (own.histogram(early_stopping=True), {"X_val": rows, "y_val": given[0][1]}),
    }[library]
    assert kept(two_of(make, model, X, Y, **params)) == "bd"


class Stops(LGBMClassifier):
    splits = []

    def fit(self, X, y, eval_set=None, **params):
        if eval_set:
            Stops.splits.append((X.index, eval_set[0][0].index))
        return super().fit(X, y, eval_set=eval_set, **params)


def test_early_stopping_finds_its_own_rows_by_group_and_by_time():
    model = Stops(
        n_estimators=500, early_stopping_rounds=3, learning_rate=0.5, verbose=-1, n_jobs=1
    )
    Stops.splits = []
    selector = RFECV(model, cv=2).fit(X, Y, groups=X.index // 10)
    assert Stops.splits
    assert not any(set(train // 10) & set(test // 10) for train, test in Stops.splits)
    assert selector.estimator_.n_estimators < 50
    Stops.splits = []
    RFECV(model, cv=TimeSeriesSplit(2)).fit(X, Y)
    assert Stops.splits
    assert all(train.max() < test.min() for train, test in Stops.splits)


def test_a_calibration_keeps_groups_whole():
    class Seen(LogisticRegression):
        def fit(self, X, y):
            self.groups_ = set(X.index // 10)
            return super().fit(X, y)

        def decision_function(self, X):
            overlaps.append(bool(self.groups_ & set(X.index // 10)))
            return super().decision_function(X)

    overlaps, (numbers, y) = [], own.numeric_table()
    Sequential(CalibratedClassifierCV(Seen()), n_features_to_select=1, cv=2).fit(
        numbers, y, groups=numbers.index // 10
    )
    assert set(overlaps) == {False}


class Picky(Watched):
    def __init__(self, refuses=None, needs=None):
        super().__init__()
        self.refuses, self.needs = refuses, needs

    def fit(self, X, y, sample_weight=None):
        if self.refuses in X or (self.needs and self.needs not in X):
            raise KeyError("no good")
        return super().fit(X, y, sample_weight)


@each(WRAPPERS, "stepwise")
@pytest.mark.parametrize("fault", [{"refuses": "b"}, {"needs": "c"}])
def test_a_failure_that_follows_a_column_is_raised(make, fault):
    (column,) = fault.values()
    with pytest.raises(
        (SettingsError, DataError), match=f"column '{column}'.*no good|Every subset failed.*no good"
    ):
        make(Picky(**fault), n_features_to_select=2).fit(*linear_table([0, 2, 0, 2, 0]))


def test_so_is_one_that_a_single_fold_shows():
    rare = X.assign(d=X["d"].astype("str").mask(X.index == 0, "once"))[["d", "a"]]
    with pytest.raises(SettingsError, match=r"given column 'd'.*unknown categories"):
        two_of(Sequential, make_pipeline(OneHotEncoder(), LogisticRegression()), rare, Y)


@BOOSTERS
def test_an_empty_and_a_constant_column_fail_nothing(booster):
    assert kept(two_of(Sequential, booster(), X.assign(c=np.nan, e=1.0), Y)) == "bd"


@pytest.mark.parametrize(
    "selector",
    [
        *(make(own.lightgbm(), n_features_to_select=2) for make in WRAPPERS.values()),
        RFECV(own.by_names(), n_features_to_select=2),
        RFECV(own.catboost(cat_features=["a", "d"]), n_features_to_select=2, cv=2),
        FilterSelector(n_features_to_select=2),
        ConsensusSelector([RFE(own.xgboost(), n_features_to_select=2)]),
        AutoSelector(model="linear", nested=False),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_a_polars_frame_keeps_its_names_and_types(selector):
    frame = pl.from_pandas(X).cast({"a": pl.String, "d": pl.Enum(["s", "r", "q", "p"])})
    assert kept(selector.fit(frame, pl.Series(Y))) == "bd"
    assert selector.transform(frame).equals(frame["b", "d"])
    assert sorted(getattr(selector, "features_", "bd")) == ["b", "d"]
    if hasattr(selector, "predict"):
        assert (selector.predict(frame) == Y).mean() > 0.8


def test_a_users_own_step_gets_polars_back():
    frame = pl.from_pandas(X)
    codes = FunctionTransformer(lambda it: it.select(pl.all().to_physical().fill_null(0)))
    selector = two_of(RFECV, make_pipeline(codes, own.histogram()), frame, Y)
    assert kept(selector) == "bd"
    assert selector.score(frame, Y) > 0.9
    assert selection_stability(RFE(own.lightgbm()), frame, Y, cv=2).frequency["b"] == 1


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_mean_poisson_deviance",
        "neg_mean_tweedie_deviance",
        "sklearn.metrics:mean_poisson_deviance",
    ],
)
def test_a_deviance_scores_counts_with_zeros(scoring):
    numbers, _ = own.numeric_table()
    counts = np.random.default_rng(0).poisson(np.exp(numbers["b"] - numbers["d"] - 1))
    assert (
        kept(
            RFECV(PoissonRegressor(), scoring=scoring, n_features_to_select=2).fit(numbers, counts)
        )
        == "bd"
    )


@pytest.mark.parametrize("scoring", [own.COST, "tests.own_pipelines:COST"])
def test_a_scorer_is_an_object_or_an_import_path(scoring):
    selector = RFECV(own.by_names(), scoring=scoring, n_features_to_select=2).fit(X, LABELS)
    assert kept(selector) == "bd"
    assert selector.score(X, LABELS) == -own.loss(LABELS, selector.predict(X))


def test_permutation_leaves_a_rankers_query_column_alone():
    numbers, _ = own.numeric_table()
    grades = np.digitize(numbers["b"] - numbers["d"], [-1, 0, 1])
    frame = numbers.assign(qid=numbers.index // 10)
    ranker = XGBRanker(n_estimators=10, max_depth=3, n_jobs=1)
    selector = RFECV(ranker, include="qid", n_features_to_select=3, cv=GroupKFold(2))
    assert kept(selector.fit(frame, grades, groups=frame["qid"])) == "bdqid"


def test_a_training_fold_of_one_class_is_refused_only_if_the_model_does():
    numbers, y = own.numeric_table(120)
    groups = np.where(y == 1, 0, 1 + numbers.index % 2)
    forest = RandomForestClassifier(5, random_state=0)
    selector = RFECV(forest, cv=GroupKFold(3), scoring="accuracy").fit(numbers, y, groups=groups)
    assert np.isfinite(selector.cv_score_)
    with pytest.raises(DataError, match="only one class in its training rows"):
        RFECV(LogisticRegression(), cv=GroupKFold(3)).fit(numbers, y, groups=groups)


def test_included_costs_may_add_up_to_the_limit():
    numbers, y = own.numeric_table()
    limits = {
        "include": ["a", "b"],
        "costs": {"a": 0.1, "b": 0.2, "c": 1, "d": 1, "e": 1},
        "max_cost": 0.3,
    }
    assert kept(RFECV(LogisticRegression(), **limits).fit(numbers, y)) == "ab"
    assert kept(AutoSelector(model="linear", nested=False, **limits).fit(numbers, y)) == "ab"


def test_the_auto_selector_takes_a_pipeline_and_predicts():
    auto = AutoSelector(
        model=own.by_names(), metric=own.COST, n_features=2, nested=False, n_jobs=2
    ).fit(X, LABELS)
    assert kept(auto) == "bd"
    assert list(auto.pipeline_.named_steps) == ["scaler", "selector", "model"]
    direct = own.by_names("bd").fit(X, LABELS)
    assert auto.predict_proba(X[["d", "b"]]) == pytest.approx(direct.predict_proba(X), abs=1e-4)
    assert auto.predict(X).tolist() == direct.predict(X).tolist()
    assert auto.classes_.tolist() == ["bad", "good"]
    assert auto.plot().get_ylabel() == auto.metric_
    with pytest.raises(DataError, match="no column 'd'"):
        auto.predict(X[["b"]])


def test_the_auto_selector_can_be_cross_validated_as_a_model():
    numbers, y = own.numeric_table()
    auto = AutoSelector(model="linear", nested=False)
    assert cross_val_score(auto, numbers.to_numpy(), y, cv=2, scoring="roc_auc").min() > 0.9
    assert not hasattr(
        auto.fit(numbers, pd.Series(numbers["b"] + numbers["d"] + y)), "predict_proba"
    )
