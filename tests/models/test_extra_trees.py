import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier

from wrapsel.models.extra_trees import quickened

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 200, 6))
AMOUNT = X[:, 0] * X[:, 1] + X[:, 2] + RANDOM.normal(size=200)
WEIGHTS = pytest.mark.parametrize("weights", [None, RANDOM.uniform(0.1, 2, 200)])


def both(forest, y, classes, weights):
    quick = quickened(forest, len(y), classes)
    assert quick is not forest
    return forest.fit(X, y, weights), quick.fit(X, y, weights)


@WEIGHTS
def test_the_regressor_is_scikit_learns(weights):
    forest = ExtraTreesRegressor(20, max_features=0.4, min_samples_leaf=2, random_state=3)
    stock, quick = both(forest, AMOUNT, 0, weights)
    assert quick.predict(NEW) == pytest.approx(stock.predict(NEW))
    assert quick.feature_importances_ == pytest.approx(stock.feature_importances_)


@WEIGHTS
@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1]])
def test_the_classifier_is_scikit_learns_but_for_tied_splits(weights, cuts):
    y = np.array(list("wxyz"))[np.digitize(AMOUNT, cuts)]
    forest = ExtraTreesClassifier(40, min_samples_leaf=8, random_state=3)
    stock, quick = both(forest, y, len(cuts) + 1, weights)
    assert np.abs(quick.predict_proba(NEW) - stock.predict_proba(NEW)).mean() < 0.002
    assert (quick.predict(NEW) == stock.predict(NEW)).mean() > 0.98
    assert quick.feature_importances_ == pytest.approx(stock.feature_importances_, abs=0.005)


@pytest.mark.parametrize(
    ("forest", "rows"),
    [
        (ExtraTreesClassifier(class_weight="balanced"), 100),
        (ExtraTreesClassifier(criterion="entropy"), 100),
        (ExtraTreesClassifier(bootstrap=True), 100),
        (RandomForestClassifier(), 100),
        (ExtraTreesClassifier(), 100_000),
    ],
)
def test_anything_else_is_left_alone(forest, rows):
    assert quickened(forest, rows, 2) is forest


def test_a_bad_parameter_is_still_named():
    with pytest.raises(ValueError, match="max_features"):
        quickened(ExtraTreesRegressor(max_features=-1), 200, 0).fit(X, AMOUNT)
