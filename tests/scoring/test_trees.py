"""The small boosted trees, against LightGBM and against what their figures promise."""

import lightgbm
import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error

from wrapsel.data.split import SplitRule
from wrapsel.records.objective import Fold
from wrapsel.scoring.trees.bins import Binned
from wrapsel.scoring.trees.boosting import Boosted, Recipe

FOLD = Fold(np.arange(2000), np.arange(2000, 3000))
RECIPE = Recipe(trees=60, rate=0.2, leaves=8)


def fitted(X, y, classes=0, weights=None, signs=None, counts=False, fold=FOLD):
    """Column 2 is categorical."""
    rule = SplitRule(np.arange(len(y), dtype=np.uint64))
    table = Binned.of(
        ((column, at == 2) for at, column in enumerate(X.T)), y, classes, weights, rule, signs
    )
    model = Boosted(table, fold, counts=counts)
    model.fit(np.arange(X.shape[1]), RECIPE, scores := model.start())
    return model.predictions(scores)


def table(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(3000, 4))
    X[:, 2], X[random.random(3000) < 0.2, 1] = random.integers(12, size=3000), np.nan
    signal = np.sin(2 * X[:, 0]) + np.nan_to_num(X[:, 1], nan=2) / 2 + (X[:, 2] % 3 == 1)
    return X, signal, random


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("task", ["amounts", "counts", 2, 4])
def test_they_predict_about_as_well_as_lightgbm(task, seed):
    X, signal, random = table(seed)
    y, classes = signal + random.normal(size=3000) / 2, task if isinstance(task, int) else 0
    y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)) if classes else y
    y = random.poisson(np.exp(signal / 2)) if task == "counts" else y
    make = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    peer = make(
        n_estimators=60,
        learning_rate=0.2,
        num_leaves=8,
        n_jobs=1,
        verbose=-1,
        objective="poisson" if task == "counts" else None,
    )
    peer.fit(X[:2000], y[:2000], categorical_feature=[2])
    ours = fitted(X, y, classes, counts=task == "counts")
    loss = (
        log_loss if classes else mean_poisson_deviance if task == "counts" else mean_squared_error
    )
    theirs = peer.predict_proba(X[2000:]) if classes else peer.predict(X[2000:])
    assert loss(y[2000:], ours.proba if classes else ours.point) < 1.08 * loss(y[2000:], theirs)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_test_rows_targets_are_never_read(classes):
    X, signal, _ = table(0)
    y = np.digitize(signal, [0.5, 1.5][: classes - 1]) if classes else signal
    other = np.r_[y[:2000], y[2000:][::-1]]
    assert np.array_equal(fitted(X, y, classes).point, fitted(X, other, classes).point)


def test_weights_decide_which_rows_are_learnt():
    X, _, _ = table(0)
    weights = (np.arange(3000) % 2).astype(float)
    predicted = fitted(X, np.where(weights, X[:, 0], 5 * X[:, 3]), weights=weights).point
    assert np.corrcoef(predicted, X[2000:, 0])[0, 1] > 0.98


def test_a_constraint_forbids_the_other_direction():
    X, _, _ = table(0)
    free, bound = (fitted(X[:, :1], X[:, 0], signs={0: sign}).point for sign in (1, -1))
    assert free.std() > 0.9 > 1e-9 > bound.std()


def test_bins_keep_the_order_and_give_a_common_value_one_of_its_own():
    values = np.r_[np.zeros(900), np.arange(1.0, 101), np.nan]
    rule = SplitRule(np.arange(1001, dtype=np.uint64))
    (cells,) = Binned.of([(values, False)], values, 0, None, rule).cells
    assert (np.diff(cells[:-1].astype(int)) >= 0).all()
    assert (cells[-1], np.count_nonzero(cells == cells[0])) == (0, 900)
    assert len(set(cells)) > 20
