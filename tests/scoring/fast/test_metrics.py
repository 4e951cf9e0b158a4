"""The batched metrics equal scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from tests.scoring.fast.oracle import assert_agrees, logistic, make_problem, make_table
from wrapsel.records.objective import Moves

STEP = [Moves((1,), [0, 2], adding=True)]
WEIGHTS = np.random.default_rng(2).choice([0, 1, 2.5], 120)
ONE_FOLD = PredefinedSplit(np.arange(120) % 2 - 1)
RATES = ["f1", "precision", "recall"]
FOR_ANY_CLASSES = [
    None,
    "balanced_accuracy",
    "neg_log_loss",
    "neg_brier_score",
    "average_precision",
    "roc_auc_ovr",
    "roc_auc_ovr_weighted",
    *(f"{rate}_{average}" for rate in RATES for average in ("micro", "macro", "weighted")),
]
CLASSIFIERS = pytest.mark.parametrize(
    "model", [logistic(), KNeighborsClassifier(4)], ids=["logistic", "knn"]
)

pytestmark = pytest.mark.filterwarnings("ignore")


def assert_metric_agrees(model, X, y, metric, **options):
    problem = make_problem(model, X, y, ONE_FOLD, scoring=metric, weights=WEIGHTS)
    return assert_agrees(problem, STEP, **options)


@pytest.mark.parametrize("model", [Ridge(), KNeighborsRegressor()], ids=["ridge", "knn"])
@pytest.mark.parametrize(
    "metric",
    [None, "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"],
)
def test_regression_metrics_agree(model, metric):
    assert_metric_agrees(model, *make_table(), metric)


@CLASSIFIERS
@pytest.mark.parametrize("metric", [*FOR_ANY_CLASSES, *RATES, "roc_auc"])
def test_binary_metrics_agree(model, metric):
    assert_metric_agrees(model, *make_table(2), metric)


@CLASSIFIERS
@pytest.mark.parametrize("metric", FOR_ANY_CLASSES)
def test_multiclass_metrics_agree(model, metric):
    assert_metric_agrees(model, *make_table(4), metric)


@CLASSIFIERS
@pytest.mark.parametrize("metric", ["f1", "average_precision", "roc_auc"])
def test_label_one_is_positive_even_when_it_sorts_first(model, metric):
    X, y = make_table(2)
    assert_metric_agrees(model, X, y + 1, metric)


def test_text_labels_agree():
    X, y = make_table(2)
    labels = np.array(["yes", "no"], dtype=object)[y]
    assert_metric_agrees(logistic(class_weight={"yes": 3}), X, labels, "neg_log_loss")


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_tied_predictions_are_taken_together(metric):
    X, y = make_table(2)
    assert_metric_agrees(logistic(), X.round(), y, metric)


@pytest.mark.parametrize("metric", ["f1_macro", "balanced_accuracy", "neg_log_loss"])
@pytest.mark.parametrize("side", [0, 1], ids=["in-training", "in-testing"])
def test_a_class_missing_from_a_fold_is_treated_as_refitting_treats_it(metric, side):
    X, y = make_table(3)
    y[side::2] = np.minimum(y[side::2], 1)
    assert_metric_agrees(logistic(), X, y, metric, may_refit=True)


def test_r2_of_a_constant_test_fold_follows_the_convention():
    X, y = make_table()
    y[1::2] = 0.1
    assert assert_metric_agrees(Ridge(), X, y, "r2", may_refit=True).refits == 2
