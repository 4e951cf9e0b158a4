"""Every selector is a well-behaved scikit-learn estimator."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import wrapsel
from tests.selectors.helpers import WRAPPERS, each, kept, linear_table

X, y = linear_table([0, 3, 0, 2])
QUICK = {"n_features_to_select": 1, "cv": 2}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "selector",
    [
        wrapsel.RFE(LogisticRegression(), step=0.5),
        wrapsel.RFE(Ridge(), step=0.5),
        wrapsel.RFECV(LogisticRegression(), cv=2, step=0.5),
        wrapsel.SequentialFeatureSelector(Ridge(), **QUICK),
        wrapsel.GeneticSelector(Ridge(), cv=2, population_size=2, generations=1),
        wrapsel.ExhaustiveSelector(Ridge(), **QUICK),
        wrapsel.StepwiseSelector(Ridge(), **QUICK),
        wrapsel.ConsensusSelector([wrapsel.RFE(Ridge(), step=0.5)] * 2),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_scikit_learns_estimator_checks_pass(selector):
    results = check_estimator(selector, on_fail=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert not failed


@each(WRAPPERS, "racing", "floating-forward", "floating-backward")
def test_selectors_work_in_a_tuned_and_pickled_pipeline(make):
    steps = [("selector", make(Ridge())), ("model", Ridge())]
    pipeline = Pipeline(steps).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"selector__n_features_to_select": [1, 2]}, cv=2).fit(X, y)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert list(restored[:-1].transform(X)) == ["b", "d"]
    assert cross_val_score(clone(restored), X, y, cv=2).min() > 0.99


@each(WRAPPERS)
def test_sparse_input_stays_sparse(make):
    selector = make(Ridge(), n_features_to_select=2).fit(sparse.coo_array(X.to_numpy()), y)
    chosen = selector.transform(sparse.csr_array(X.to_numpy()))
    np.testing.assert_array_equal(chosen.toarray(), X[["b", "d"]])


def test_routed_metadata_reaches_a_selector_without_a_request():
    groups, counts = np.arange(80) % 4, np.arange(80) < 40
    with config_context(enable_metadata_routing=True):
        selector = wrapsel.RFECV(make_pipeline(Ridge()), n_features_to_select=1, cv=GroupKFold(2))
        pipeline = make_pipeline(selector, Ridge().set_fit_request(sample_weight=True))
        pipeline.fit(X, np.where(counts, X.a, 9 * X.c), groups=groups, sample_weight=counts * 1.0)
    assert kept(selector) == "a"


def test_a_search_needs_no_target_if_its_estimator_does_not():
    clustered = X.assign(c=np.tile([0, 0.1], 40))
    selector = wrapsel.SequentialFeatureSelector(KMeans(2, random_state=0), **QUICK)
    assert kept(selector.fit(clustered)) == "c"
