import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.tables import customers, selected
from wrapsel import AutoSelector
from wrapsel.errors import DataError, SettingsError


@parametrize_with_checks(
    [AutoSelector(model="linear", nested=False)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "weights do not make a table less small"
    },
)
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


def test_it_chooses_as_the_flow_does_from_the_same_rows_and_seed(tmp_path):
    frame = customers(520, seed=4).assign(id=[f"c{at}" for at in range(520)])
    training, selection = selected(frame, tmp_path, nested=False, model=None, seed=7, key="id")
    rows = frame.iloc[training.division.train].sample(frac=1, random_state=0)
    selector = AutoSelector(random_state=7, nested=False).fit(
        rows.drop(columns="churn"), rows["churn"]
    )
    assert selector.features_ == selection.ranking
    assert selector.history_["score"].tolist() == [
        point.mean for curve in selection.curves for point in curve.points
    ]
    assert list(selector.excluded_) == ["id"]


def test_it_keeps_frames_and_survives_clone_and_pickle():
    frame = customers()
    X, y = frame.drop(columns="churn"), frame["churn"]
    selector = pickle.loads(pickle.dumps(clone(AutoSelector(model=LogisticRegression())).fit(X, y)))
    assert list(selector.transform(X)) == ["income", "age", "plan"]
    assert selector.nested_interval_[0] < selector.nested_score_ < selector.nested_interval_[1]
    assert selector.p_value_ < 1e-6
    assert "income" in selector._repr_mimebundle_()["text/html"]


def test_it_works_on_arrays_inside_cross_validation():
    pipeline = make_pipeline(
        AutoSelector(model="linear", nested=False), StandardScaler(), LogisticRegression()
    )
    assert cross_val_score(pipeline, *load_wine(return_X_y=True), cv=2).mean() > 0.85


def test_groups_and_weights_come_beside_the_table():
    frame = customers(900)
    frame.loc[300:, "churn"] = np.where(frame["visits"][300:] > 0, "yes", "no")
    selector = AutoSelector(model="linear", nested=False).fit(
        frame.drop(columns="churn"),
        frame["churn"],
        groups=np.arange(900) % 20,
        sample_weight=np.arange(900) < 300,
    )
    assert set(selector.features_) == {"income", "age", "plan"}


def test_a_leak_and_a_misspelt_column_are_refused():
    frame = customers()
    with pytest.raises(DataError, match="churn"):
        AutoSelector().fit(frame, frame["churn"])
    with pytest.raises(SettingsError, match="Did you mean 'churn'"):
        AutoSelector(exclude=["chrun"]).fit(frame, frame["churn"])
