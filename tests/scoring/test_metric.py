import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, log_loss, roc_auc_score

from wrapsel.errors import SettingsError
from wrapsel.scoring.metric import Metric, choose_metric
from wrapsel.scoring.uncertainty import jackknife_error


def classes(count):
    X, y = make_classification(300, 8, n_informative=5, n_classes=count, random_state=0)
    return X, y, LogisticRegression().fit(X, y)


@pytest.mark.parametrize(
    ("name", "count"),
    [("roc_auc", 2), ("f1", 2), ("average_precision", 2), ("neg_log_loss", 4), ("f1_macro", 4)],
)
def test_stored_predictions_score_as_scikit_learn_scores_the_model(name, count):
    X, y, model = classes(count)
    weights = np.random.default_rng(0).random(300)
    expected = get_scorer(name)(model, X, y, sample_weight=weights)
    assert Metric(name, count)(model, X, y, weights) == pytest.approx(expected)


def test_rows_that_lack_a_class_still_have_a_score():
    X, y, model = classes(3)
    X, y = X[y > 0], y[y > 0]
    proba = model.predict_proba(X)
    assert Metric("neg_log_loss", 3)(model, X, y) == pytest.approx(
        -log_loss(y, proba, labels=[0, 1, 2])
    )
    odds = proba[:, 2] / proba[:, 1]
    assert Metric("roc_auc_ovr", 3)(model, X, y) == pytest.approx(roc_auc_score(y, odds))


@pytest.mark.parametrize(
    ("name", "count", "remedy"),
    [
        ("roc_auc", 3, "roc_auc_ovr"),
        ("r2", 2, "roc_auc"),
        ("accuracy", 0, "r2"),
        ("auc", 2, "roc_auc"),
    ],
)
def test_an_unsuitable_metric_is_refused_with_one_that_works(name, count, remedy):
    with pytest.raises(SettingsError, match=remedy):
        choose_metric(name, count, np.arange(12) % (count or 12), weighted=False)


def test_the_jackknife_gives_the_standard_error_of_a_mean():
    values = np.random.default_rng(0).normal(size=40)
    error = jackknife_error(lambda rows: values[rows].mean(), np.arange(40))
    assert error == pytest.approx(values.std(ddof=1) / np.sqrt(40))
