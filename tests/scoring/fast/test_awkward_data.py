"""On data made to trip shortcuts, a fast scorer still gives the refit scorer's answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from tests.scoring.fast.oracle import (
    assert_agrees,
    logistic,
    make_problem,
    make_table,
    smooth_metric,
)
from wrapsel.records.objective import Moves
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.refit import RefitScorer

pytestmark = pytest.mark.filterwarnings("ignore")
quickly = settings(max_examples=20, derandomize=True, deadline=None, database=None)


def near_collinear(X, random):
    X[:, 2] = X[:, 0] - X[:, 1] + 10.0 ** -random.integers(1, 12) * random.normal(size=len(X))


def badly_scaled(X, random):
    X *= 10.0 ** random.integers(-4, 5, X.shape[1])


def large_offsets(X, random):
    X += 10.0 ** random.integers(0, 7, X.shape[1])


def few_values(X, random):
    X[:] = (X * random.integers(1, 6, X.shape[1])).round()


def repeated_rows(X, random):
    X[:] = X[random.integers(len(X), size=len(X))]


def outlier(X, random):
    X[random.integers(len(X)), random.integers(X.shape[1])] *= 1e3


def almost_constant(X, random):
    X[:, 3] = 0.3 + (np.arange(len(X)) == 5)


FLAWS = [
    near_collinear,
    badly_scaled,
    large_offsets,
    few_values,
    repeated_rows,
    outlier,
    almost_constant,
]


@st.composite
def awkward_cases(draw, models, n_classes, flaws=FLAWS):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    X, y = make_table(draw(st.sampled_from(n_classes)), 150, seed=random.integers(10**6))
    for flaw in draw(st.lists(st.sampled_from(flaws), min_size=1, max_size=2, unique=True)):
        flaw(X, random)
    steps = draw(st.sampled_from([[], [MinMaxScaler()], [SimpleImputer(), StandardScaler()]]))
    if len(steps) == 2:
        X[random.random(len(X)) < 0.1, 4] = np.nan
    model = make_pipeline(*steps, draw(st.sampled_from(models)))
    weights = random.choice([0, 1, 7.0], len(X)) if draw(st.booleans()) else None
    order = random.permutation(5).tolist()
    batches = [
        Moves(tuple(sorted(order[2 : random.integers(2, 6)])), order[:2], adding=True),
        Moves((0, 1, 2, 3, 4), order[:2], adding=False),
    ]
    return make_problem(model, X, y, scoring=smooth_metric(model), weights=weights), batches


@quickly
@given(awkward_cases([LinearRegression(), Ridge(), Ridge(alpha=1e-4, solver="svd")], [0]))
def test_least_squares_agrees(case):
    assert_agrees(*case, tolerance=1e-5, may_refit=True)


# Far from the origin, scikit-learn's own solvers stop short of the minimum.
@quickly
@given(awkward_cases([logistic(), logistic(C=50)], [2, 3], [*FLAWS[:2], *FLAWS[3:]]))
def test_logistic_regression_agrees(case):
    assert_agrees(*case, tolerance=1e-5, may_refit=True)


NEIGHBOURS = [{"n_neighbors": 3}, {"n_neighbors": 4, "weights": "distance"}, {"algorithm": "brute"}]


@quickly
@given(awkward_cases([KNeighborsClassifier(**each) for each in NEIGHBOURS], [2, 3]))
def test_neighbours_agree_on_classes(case):
    assert_agrees(*case)


@quickly
@given(awkward_cases([KNeighborsRegressor(**each) for each in NEIGHBOURS], [0]))
def test_neighbours_agree_on_numbers(case):
    assert_agrees(*case)


def test_an_offset_does_not_change_a_logistic_score():
    X, y = make_table(2)
    near, far = (make_problem(logistic(), X + by, y, scoring="neg_log_loss") for by in (0, 1e7))
    step = Moves((0,), [1, 2], adding=True)
    np.testing.assert_allclose(choose_scorer(far).score(step), RefitScorer(near).score(step), 1e-6)


@pytest.mark.parametrize("n_separated", [120, 4], ids=["all-rows", "a-rare-level"])
def test_separable_subsets_without_a_penalty_are_refitted(n_separated):
    X, y = make_table(2)
    X[:, 2] = 0
    X[np.argsort(-y)[:n_separated], 2] = np.sort(y)[::-1][:n_separated]
    problem = make_problem(logistic(C=np.inf, solver="lbfgs"), X, y, scoring="neg_log_loss")
    fast = assert_agrees(problem, [Moves((0,), [1, 2], adding=True)], may_refit=True)
    assert fast.refits == 2


def test_separable_subsets_with_a_penalty_need_no_refit():
    X, y = make_table(2)
    X[:, 2] += 20 * y
    problem = make_problem(logistic(), X, y, scoring="neg_log_loss")
    assert_agrees(problem, [Moves((0,), [1, 2], True), Moves((0, 1, 2), [0, 2], False)])


def test_labels_that_rounding_would_decide_are_refitted():
    X, y = make_table(2)
    X[:, 0] = 1
    problem = make_problem(logistic(class_weight="balanced"), X, y, scoring="accuracy")
    assert assert_agrees(problem, [[(0,)]], may_refit=True).refits == 2


def test_a_failing_refit_gives_nan_and_its_error():
    fast = choose_scorer(make_problem(KNeighborsRegressor(80), *make_table()))
    assert np.isnan(fast.score([(0,)])).all()
    assert "n_neighbors" in str(fast.first_error)
