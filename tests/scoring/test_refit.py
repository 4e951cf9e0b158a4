"""The refit scorer and its importances."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.selectors.helpers import Watched, linear_table
from wrapsel.records.objective import Fold, Moves
from wrapsel.scoring.fitting import Fitter
from wrapsel.scoring.problem import Problem
from wrapsel.scoring.refit import RefitScorer

X, y = linear_table([0, 3, 1], rows=120)
FOLDS = [Fold(*pair) for pair in KFold(3).split(X)]
PROBLEM = Problem(Ridge(), X, y, FOLDS, list(np.arange(3)[:, None]))


def scorer(**changes):
    return RefitScorer(replace(PROBLEM, **changes))


def test_scores_are_those_of_cross_validation_and_of_a_dummy_without_features():
    expected = [
        cross_val_score(DummyRegressor(), X, y, cv=3),
        cross_val_score(Ridge(), X[["a", "c"]], y, cv=3),
    ]
    np.testing.assert_allclose(scorer(blocks=[np.array([2, 0])]).score([(), (0,)]), expected)


def test_weights_reach_every_step_and_the_score():
    weights, (train, test) = np.random.default_rng(0).random(120), FOLDS[1]
    model = make_pipeline(StandardScaler(), Ridge(50))
    found = scorer(estimator=model, weights=weights).score([(0, 1, 2)], folds=[1])
    params = dict.fromkeys(
        ["standardscaler__sample_weight", "ridge__sample_weight"], weights[train]
    )
    predicted = model.fit(X.iloc[train], y[train], **params).predict(X.iloc[test])
    assert found.item() == pytest.approx(r2_score(y[test], predicted, sample_weight=weights[test]))


def test_importance_then_score_fits_once():
    Watched.reset()
    watched = scorer(estimator=Watched())
    watched.importance((1, 2), 2)
    reused = watched.score([(1, 2)], folds=[2])
    assert len(Watched.tables) == 1
    assert watched.score([(1, 2)])[0, 2] == reused.item()


def test_a_share_of_rows_is_stratified_and_repeatable():
    labels = (np.arange(120) % 10 == 0).astype(int)
    fitter = Fitter(replace(PROBLEM, estimator=LogisticRegression(), y=labels))
    rows = fitter.sample(np.arange(120), 0.25)
    assert np.bincount(labels[rows]).tolist() == [27, 3]
    np.testing.assert_array_equal(rows, fitter.sample(np.arange(120), 0.25))


def test_importances_pass_back_through_encoders_and_indicators():
    frame = X.assign(a=pd.Categorical(np.where(np.arange(120) == 5, "rare", "usual")))
    frame.loc[7, "c"] = np.nan
    encoder = make_column_transformer(
        (SimpleImputer(add_indicator=True), ["c", "b"]), (OneHotEncoder(), ["a"])
    )
    model = make_pipeline(encoder, LinearRegression())
    c, b, c_missing, *a = model.fit(frame, y)[-1].coef_ ** 2
    for getter in ("auto", "named_steps.linearregression.coef_"):
        found = scorer(estimator=model, X=frame, importance_getter=getter).importance(
            (0, 1, 2), None
        )
        np.testing.assert_allclose(found, [sum(a), b, c + c_missing])


@pytest.mark.parametrize("table", [X, X.to_numpy(), sparse.csr_array(X.to_numpy())], ids=type)
@pytest.mark.parametrize("splitter", [KFold(3), TimeSeriesSplit(3)], ids=type)
def test_permutation_importance_never_sees_the_folds_test_rows(table, splitter):
    folds = [Fold(*pair) for pair in splitter.split(X)]
    spoilt = np.where(np.isin(np.arange(120), folds[0].train), y, 99)
    honest, other = (
        scorer(estimator=KNeighborsRegressor(), X=table, y=target, folds=folds).importance(
            (0, 1, 2), 0
        )
        for target in (y, spoilt)
    )
    np.testing.assert_array_equal(honest, other)
    assert honest.argmax() == 1


def test_workers_on_dask_give_the_same_scores():
    from distributed import Client

    moves = Moves((1,), [0, 2], adding=True)
    local = {
        "processes": False,
        "protocol": "tcp://",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with Client(n_workers=1, threads_per_worker=2, **local), joblib.parallel_config("dask"):
        shared = scorer(n_jobs=2).score(moves)
    np.testing.assert_allclose(shared, scorer().score(moves))
