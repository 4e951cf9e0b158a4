import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from wrapsel.models.families import build, classify
from wrapsel.models.family import Shape
from wrapsel.records.manifest import ModelSummary
from wrapsel.settings.catalogue import FAMILIES

X, Y = load_wine(return_X_y=True)


def assert_classifies_as_it_predicts(model, y):
    pipeline = make_pipeline(StandardScaler(), model).fit(X[::2, :2], y[::2])
    labels, proba = classify(pipeline, X[:, :2])
    assert labels.tolist() == pipeline.predict(X[:, :2]).ravel().tolist()
    assert proba.tolist() == pipeline.predict_proba(X[:, :2]).tolist()


@pytest.mark.parametrize("y", [Y, Y == 1])
@pytest.mark.parametrize("family", FAMILIES)
def test_one_pass_gives_each_familys_own_labels(family, y):
    model = build(ModelSummary(name=family), Shape("classification", len(y) // 2))
    assert_classifies_as_it_predicts(model, y)


def test_a_users_own_threshold_is_honoured():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    assert_classifies_as_it_predicts(model, Y == 1)
