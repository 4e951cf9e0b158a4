"""The same answers as scikit-learn, mlxtend and statsmodels, on seeded random problems."""

import numpy as np
import pytest
import statsmodels.api as sm
from mlxtend import feature_selection as mlxtend
from sklearn import feature_selection as sklearn
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import wrapsel

CASES = [
    (LinearRegression(), "r2", 3, 0),
    (Ridge(3.0), "neg_mean_absolute_error", TimeSeriesSplit(2), 0),
    (Lasso(0.01), None, ShuffleSplit(2, test_size=0.3, random_state=0), 0),
    (LogisticRegression(tol=1e-10, solver="newton-cholesky"), "neg_log_loss", 2, 2),
    (LinearDiscriminantAnalysis(), "neg_log_loss", StratifiedKFold(2), 3),
    (DecisionTreeRegressor(random_state=0), "neg_mean_squared_error", KFold(2), 0),
    (KNeighborsRegressor(3), "r2", KFold(2, shuffle=True, random_state=1), 0),
]


def problem(seed, columns=7):
    model, scoring, cv, classes = CASES[seed]
    if classes:
        X, y = make_classification(
            90, columns, n_informative=4, n_redundant=0, n_classes=classes, random_state=seed
        )
    else:
        X, y = make_regression(90, columns, n_informative=4, noise=40, random_state=seed)
    mixing = np.eye(columns) + 0.6 * np.random.default_rng(seed).normal(size=(columns, columns))
    return model, X @ mixing, y, {"scoring": scoring, "cv": cv}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("size", "step"), [(None, 1), (2, 2), (0.5, 0.3)])
def test_rfe_matches_scikit_learn(seed, size, step):
    model, X, y, _ = problem(seed, 11)
    ours, theirs = (
        library.RFE(model, n_features_to_select=size, step=step).fit(X, y)
        for library in (wrapsel, sklearn)
    )
    np.testing.assert_array_equal(ours.ranking_, theirs.ranking_)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    assert (ours.n_features_, ours.score(X, y)) == pytest.approx(
        (theirs.n_features_, theirs.score(X, y))
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("least", "step"), [(1, 1), (2, 3)])
def test_rfecv_matches_scikit_learn(seed, least, step):
    model, X, y, settings = problem(seed, 10)
    ours, theirs = (
        library.RFECV(model, min_features_to_select=least, step=step, **settings).fit(X, y)
        for library in (wrapsel, sklearn)
    )
    np.testing.assert_array_equal(ours.ranking_, theirs.ranking_)
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        np.testing.assert_allclose(ours.cv_results_[key], expected, rtol=1e-6, atol=1e-7)
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y))


@pytest.mark.parametrize("seed", range(7))
@pytest.mark.parametrize(
    "arguments", [{}, {"direction": "backward"}, {"tol": 0.02}], ids=["forward", "backward", "tol"]
)
def test_sequential_search_matches_scikit_learn(seed, arguments):
    model, X, y, settings = problem(seed)
    ours, theirs = (
        library.SequentialFeatureSelector(model, **arguments, **settings).fit(X, y)
        for library in (wrapsel, sklearn)
    )
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    assert ours.n_features_to_select_ == theirs.n_features_to_select_


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 6])
@pytest.mark.parametrize("forward", [True, False])
def test_floating_search_matches_mlxtend_at_every_size(seed, forward):
    model, X, y, settings = problem(seed, 8)
    size, direction = (6, "forward") if forward else (2, "backward")
    theirs = mlxtend.SequentialFeatureSelector(
        model, k_features=size, forward=forward, floating=True, **settings
    ).fit(X, y)
    ours = wrapsel.SequentialFeatureSelector(
        model, n_features_to_select=size, direction=direction, floating=True, **settings
    ).fit(X, y)
    assert tuple(ours.get_support(indices=True)) == theirs.k_feature_idx_
    for size, expected in theirs.subsets_.items():
        assert ours.subsets_[size]["feature_idx"] == expected["feature_idx"]
        np.testing.assert_allclose(ours.subsets_[size]["cv_scores"], expected["cv_scores"], 1e-6)


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 6])
def test_exhaustive_search_matches_mlxtend(seed):
    model, X, y, settings = problem(seed, 5)
    theirs = mlxtend.ExhaustiveFeatureSelector(model, 2, 4, print_progress=False, **settings).fit(
        X, y
    )
    ours = wrapsel.ExhaustiveSelector(model, n_features_to_select=(2, 4), **settings).fit(X, y)
    assert tuple(ours.get_support(indices=True)) == theirs.best_idx_
    assert ours.cv_score_ == pytest.approx(theirs.best_score_)


def classical(seed, X, y, columns):
    design = np.column_stack([np.ones(len(y)), X[:, sorted(columns)]])
    family = {0: sm.OLS, 2: sm.Logit, 3: sm.MNLogit}[CASES[seed][3]]
    return family(y, design).fit(**{} if family is sm.OLS else {"disp": 0})


@pytest.mark.parametrize("seed", [0, 1, 3, 4])
@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_stepwise_information_matches_a_search_over_statsmodels(seed, criterion, direction):
    model, X, y, _ = problem(seed, 6)

    def information(columns):
        return getattr(classical(seed, X, y, columns), criterion)

    current = set(range(6)) if direction == "backward" else set()
    while True:
        movable = {"forward": set(range(6)) - current, "backward": current}.get(direction, range(6))
        options = [current, *(current ^ {column} for column in movable)]
        following = min(filter(None, options), key=information)  # one column is always kept
        if following == current:
            break
        current = following
    ours = wrapsel.StepwiseSelector(model, criterion=criterion, direction=direction, cv=2).fit(X, y)
    assert set(ours.get_support(indices=True)) == current
    assert ours.history_[criterion].iloc[-1] == pytest.approx(information(current))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_backward_p_values_are_the_t_tests_of_weighted_least_squares(seed):
    model, X, y, _ = problem(seed, 8)
    weights = np.random.default_rng(seed).uniform(100, 500, len(y))
    columns, dropped = list(range(8)), []
    while (p := sm.WLS(y, sm.add_constant(X[:, columns]), weights).fit().pvalues[1:]).max() > 0.1:
        dropped.append(p.max())
        columns.pop(p.argmax())
    ours = wrapsel.StepwiseSelector(model, criterion="p-value", direction="backward")
    ours.fit(X, y, sample_weight=weights)
    assert ours.get_support(indices=True).tolist() == columns
    np.testing.assert_allclose(ours.history_["p_value"][1:], dropped)


def test_logistic_p_values_are_likelihood_ratio_tests():
    model, X, y, _ = problem(3)
    history = wrapsel.StepwiseSelector(model, criterion="p-value").fit(X, y).history_
    first = int(history["added"][0][0].removeprefix("x"))
    assert history["p_value"][0] == pytest.approx(classical(3, X, y, [first]).llr_pvalue)
    assert (history["p_value"][history["added"].map(bool)] < 0.05).all()
