"""Common tutorials, run with our classes beside scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import feature_selection as sklearn
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

import wrapsel


def both(name, model, X, y, **settings):
    ours, theirs = (getattr(each, name)(model, **settings).fit(X, y) for each in (wrapsel, sklearn))
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    return ours, theirs


def forest(trees=5, seed=0):
    return RandomForestClassifier(trees, max_depth=4, random_state=seed)


@pytest.fixture(scope="module")
def credit():
    random = np.random.default_rng(0)
    score, debt = random.uniform(300, 850, 700), random.uniform(0.1, 0.9, 700)
    late = random.poisson(1.2, 700)
    y = (score < 550) | (debt > 0.65) | (late > 2) | (random.random(700) < 0.05)
    X = np.column_stack([score, debt, late, random.normal(size=(700, 9))])
    return train_test_split(X, y.astype(int), test_size=0.2, stratify=y, random_state=0)


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X), y


def test_credit_default_methods_agree_on_the_real_columns(credit):
    X, y, model = scale(credit[0]), credit[2], LogisticRegression(tol=1e-9)
    auc = {"scoring": "roc_auc", "cv": StratifiedKFold(5, shuffle=True, random_state=0)}
    rfe, _ = both("RFE", model, X, y, n_features_to_select=5)
    rfecv, peer = both("RFECV", model, X, y, **auc)
    forward, _ = both("SequentialFeatureSelector", model, X, y, n_features_to_select=4, **auc)
    curve = peer.cv_results_["mean_test_score"]
    assert rfecv.cv_score_ == pytest.approx(curve.max()) == pytest.approx(0.91, abs=0.03)
    agreed = wrapsel.ConsensusSelector([rfe, rfecv, forward], min_votes="all").fit(X, y)
    np.testing.assert_array_equal(agreed.support_, rfe.support_ & rfecv.support_ & forward.support_)
    assert agreed.support_[:3].all()
    smallest = wrapsel.RFECV(model, share=0.85, **auc).fit(X, y)
    assert smallest.n_features_ == 1 + np.argmax(curve >= 0.85 * curve.max())


def test_credit_default_pipeline_pickles(credit):
    X, X_test, y, _ = credit
    ours, theirs = (
        make_pipeline(
            StandardScaler(), library.RFE(LogisticRegression(), n_features_to_select=4), forest(200)
        ).fit(X, y)
        for library in (wrapsel, sklearn)
    )
    restored = pickle.loads(pickle.dumps(ours))
    np.testing.assert_array_equal(restored.predict_proba(X_test), theirs.predict_proba(X_test))


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_california_housing(real_tables, direction):
    X = pd.read_parquet(real_tables / "california_housing.parquet")
    y, model = X.pop("MedHouseVal"), LinearRegression()
    both("RFE", model, X, y, n_features_to_select=5)
    settings = {"n_features_to_select": 5, "direction": direction, "scoring": "r2"}
    ours, _ = both("SequentialFeatureSelector", model, X, y, **settings)
    for found in ours.subsets_.values():
        expected = cross_val_score(model, X[list(found["feature_names"])], y)
        np.testing.assert_allclose(found["cv_scores"], expected)


def test_breast_cancer_consensus_of_four_models(cancer):
    boosting = GradientBoostingClassifier(n_estimators=4, random_state=0)
    models = [LogisticRegression(tol=1e-9, max_iter=999), forest(), SVC(kernel="linear"), boosting]
    consensus = wrapsel.ConsensusSelector([wrapsel.RFE(m, n_features_to_select=10) for m in models])
    theirs = [sklearn.RFE(m, n_features_to_select=10).fit(*cancer).support_ for m in models]
    np.testing.assert_array_equal(consensus.fit(*cancer).choices_, theirs)
    np.testing.assert_array_equal(consensus.support_, np.sum(theirs, axis=0) >= 3)


def test_breast_cancer_forest_curve(cancer):
    ours, theirs = both("RFECV", forest(), *cancer, step=3, cv=3)
    np.testing.assert_allclose(ours.history_["score"][::-1], theirs.cv_results_["mean_test_score"])


def test_breast_cancer_grid_over_size_and_model(cancer):
    grid = {"selector__n_features_to_select": [5, 10], "model__C": [0.1, 1]}
    model = LogisticRegression(tol=1e-9, solver="newton-cholesky")
    ours, theirs = (
        GridSearchCV(
            Pipeline([("selector", each.RFE(model, step=5)), ("model", model)]), grid, cv=2
        )
        .fit(*cancer)
        .cv_results_["mean_test_score"]
        for each in (wrapsel, sklearn)
    )
    np.testing.assert_allclose(ours, theirs)


def test_breast_cancer_stability_across_seeds(cancer):
    settings = {"n_features_to_select": 10, "step": 5}
    ours = wrapsel.selection_stability(wrapsel.RFE(forest(), **settings), *cancer, seeds=3)
    theirs = [sklearn.RFE(forest(seed=seed), **settings).fit(*cancer).support_ for seed in range(3)]
    np.testing.assert_allclose(ours.frequency, np.mean(theirs, axis=0))
