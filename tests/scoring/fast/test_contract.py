"""Every fast scorer gives the refit scorer's answers, and on ordinary tables does so unaided."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from tests.scoring.fast.oracle import (
    BATCHES,
    assert_agrees,
    logistic,
    make_problem,
    make_table,
    smooth_metric,
)
from wrapsel.records.objective import Moves
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.fast import designs, least_squares
from wrapsel.scoring.refit import RefitScorer

MODELS = {
    "least-squares": (LinearRegression(), 0),
    "ridge": (Ridge(alpha=5.0), 0),
    "binary": (logistic(C=0.3), 2),
    "multinomial": (logistic(), 3),
    "knn-classes": (KNeighborsClassifier(), 3),
    "knn-numbers": (KNeighborsRegressor(4, weights="distance"), 0),
}
LINEAR = ["least-squares", "ridge", "binary", "multinomial"]
STEPS = BATCHES[1:3]


class Case:
    def __init__(self, name, **table):
        model, n_classes = MODELS[name]
        self.model = clone(model)
        self.X, self.y = make_table(n_classes, **table)

    def problem(self, *steps, **fields):
        estimator = make_pipeline(*steps, self.model) if steps else self.model
        fields.setdefault("scoring", smooth_metric(self.model))
        return make_problem(estimator, self.X, self.y, **fields)

    def add_one_hot(self):
        """Features 1 and 4 become full one-hot blocks, whose columns come last."""
        levels = [np.digitize(self.X[:, 1], [-0.5, 0.5]), np.digitize(self.X[:, 4], [0])]
        self.X = np.hstack([self.X[:, [0, 2, 3]], np.eye(3)[levels[0]], np.eye(2)[levels[1]]])
        return [[0], [3, 4, 5], [1], [2], [6, 7]]


@pytest.fixture(params=MODELS)
def case(request):
    return Case(request.param)


def some_weights(n_rows):
    return np.random.default_rng(1).choice([0, 0.5, 1, 3], n_rows)


def test_additions_removals_and_lists_agree(case):
    assert_agrees(case.problem())


def test_a_long_list_of_unrelated_subsets_agrees(case):
    assert_agrees(case.problem(), [[(2,), *combinations(range(5), 3)]])


def test_the_retraining_flow_s_problem_agrees(case):
    blocks = case.add_one_hot()
    case.X[::7, 0] = case.X[3::11, 2] = np.nan
    steps = SimpleImputer(keep_empty_features=True), StandardScaler()
    fields = {"blocks": blocks, "cv": TimeSeriesSplit(2, gap=3), "weights": some_weights(120)}
    assert_agrees(case.problem(*steps, **fields), [Moves((), [0, 1], True), *STEPS])


def test_weights_and_grouped_folds_agree(case):
    fields = {"cv": GroupKFold(3), "groups": np.arange(120) % 10, "weights": some_weights(120)}
    assert_agrees(case.problem(**fields), STEPS)


def test_overlapping_folds_agree(case):
    assert_agrees(case.problem(cv=ShuffleSplit(2, test_size=0.4, random_state=0)), STEPS[:1])


def test_duplicate_and_constant_columns_agree(case):
    case.X[:, 3], case.X[:, 4] = case.X[:, 0], 0.1
    assert_agrees(case.problem(), STEPS)


@pytest.mark.parametrize("name", ["ridge", "binary", "knn-numbers"])
@pytest.mark.parametrize(
    "steps",
    [
        [SimpleImputer(strategy="median"), RobustScaler()],
        [MinMaxScaler((-1, 2)), SimpleImputer(strategy="constant", fill_value=0.3), MaxAbsScaler()],
        [SimpleImputer(), "passthrough", StandardScaler(with_mean=False)],
    ],
    ids=["robust", "imputer-between-scalers", "uncentred"],
)
def test_column_wise_steps_are_fitted_on_each_training_fold(name, steps):
    case = Case(name)
    case.X = case.X * [1, 10, 0.1, 5, 2] + 3
    case.X[::5, 1] = np.nan
    if name != "knn-numbers":
        case.model.set_params(fit_intercept=False)  # so that a wrong shift shows
    assert_agrees(case.problem(*steps), [Moves((0,), [1, 2], True)])


@pytest.mark.parametrize("form", ["float32", "integer", "frame"])
def test_other_forms_of_table_agree(case, form):
    if form == "frame":
        case.X = pd.DataFrame(case.X, columns=list("abcde")).assign(c=case.X[:, 2] > 0)
        case.y = pd.Series(case.y, index=np.arange(120)[::-1])
    else:
        case.X = case.X.astype(np.float32) if form == "float32" else (3 * case.X).astype(int)
    if "tol" in case.model.get_params() and form == "float32":
        case.model.set_params(tol=1e-6)
    assert_agrees(case.problem(), STEPS[:1], tolerance=1e-4 if form == "float32" else 1e-6)


def test_the_empty_subset_agrees(case):
    fast = assert_agrees(case.problem(), [[(), (1,)], Moves((2,), [2], False)], may_refit=True)
    assert fast.refits == 4


def test_chosen_folds_and_threads_give_the_same_scores(case, monkeypatch):
    monkeypatch.setattr(designs, "_LEAST_THREADED_CELLS", 0)
    alone, threaded = (choose_scorer(case.problem(n_jobs=n_jobs)) for n_jobs in (1, 2))
    expected = alone.score(STEPS[0])
    np.testing.assert_array_equal(threaded.score(STEPS[0]), expected)
    np.testing.assert_allclose(alone.score(STEPS[0], [1], row_share=0.5), expected[:, [1]])
    assert alone.score([]).shape == (0, 2)


def test_a_table_too_large_to_keep_agrees(case, monkeypatch):
    monkeypatch.setattr(designs, "_KEPT_CELLS", 0)
    monkeypatch.setattr(designs, "WORK_CELLS", 100)
    monkeypatch.setattr(least_squares, "_GRAM_CELLS", 50)
    monkeypatch.setattr(least_squares, "_CANDIDATE_COLUMNS", 2)
    case.X = np.hstack([case.X, case.X**2])
    assert_agrees(case.problem(), BATCHES[1:])


@pytest.mark.parametrize("name", LINEAR)
def test_more_columns_than_rows_agree(name):
    case = Case(name, n_rows=30, n_columns=60)
    most = tuple(range(50))
    batches = [Moves(most, [1, 7], False), Moves(most, [55], True), Moves((0, 1), [9, 59], True)]
    assert_agrees(case.problem(weights=1 + np.arange(30) % 3), batches)


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize("shape", ["blocks", "wide"])
def test_importances_and_scores_agree_down_an_elimination_path(name, shape):
    case = Case(name) if shape == "blocks" else Case(name, n_rows=30, n_columns=40)
    problem = case.problem(
        StandardScaler(), blocks=case.add_one_hot() if shape == "blocks" else None
    )
    fast, refit = choose_scorer(problem), RefitScorer(problem)
    for fold in (1, None):
        subset = tuple(range(len(problem.blocks)))
        for n_dropped in (1, 1, 1, 1) if shape == "blocks" else (1, 30, 1, 1):
            importance = fast.importance(subset, fold)
            np.testing.assert_allclose(importance, refit.importance(subset, fold), 1e-5, 1e-7)
            if fold is not None:
                expected = refit.score([subset], [fold])
                np.testing.assert_allclose(fast.score([subset], [fold]), expected, 1e-6)
            subset = tuple(sorted(np.take(subset, importance.argsort()[n_dropped:]).tolist()))
    assert fast.refits == 0


def test_importances_need_neither_folds_nor_a_covered_metric():
    problem = replace(Case("binary").problem(scoring="matthews_corrcoef"), folds=[])
    fast = choose_scorer(problem)
    expected = RefitScorer(problem).importance((0, 2), None)
    np.testing.assert_allclose(fast.importance((0, 2), None), expected, 1e-5)
    assert fast.refits == 0


def test_a_custom_importance_getter_is_honoured():
    problem = Case("ridge").problem(importance_getter=lambda model: np.array([1.0, 2.0]))
    assert choose_scorer(problem).importance((0, 2), 0).tolist() == [1, 4]


@pytest.mark.parametrize("name", ["binary", "multinomial"])
@pytest.mark.parametrize(
    "parameters",
    [{"class_weight": "balanced"}, {"class_weight": {1: 4.0}, "C": 0.01}, {"C": np.inf}],
    ids=["balanced", "by-label", "no-penalty"],
)
def test_logistic_parameters_are_honoured(name, parameters):
    case = Case(name)
    case.model.set_params(**parameters)
    assert_agrees(case.problem(weights=some_weights(120)), STEPS[:1])


@pytest.mark.filterwarnings("ignore")
def test_full_one_hot_blocks_need_no_refit_without_a_penalty():
    case = Case("binary", n_rows=300)
    case.model.set_params(C=np.inf, solver="lbfgs")
    assert_agrees(case.problem(blocks=case.add_one_hot()), STEPS)


@pytest.mark.parametrize("metric", ["r2", "neg_mean_absolute_error"])
def test_a_level_unseen_in_training_gets_the_minimum_norm_prediction(metric):
    case = Case("least-squares")
    blocks = case.add_one_hot()
    case.X[:, 6:] = [1, 0]
    case.X[0, 6:] = [0, 1]
    case.X[:, 3:5] += case.X[:, [5]] * [1, 0]
    case.X[:, 5] = 0
    case.X[1, 3:6] = [0, 0, 1]
    assert_agrees(case.problem(blocks=blocks, scoring=metric))
