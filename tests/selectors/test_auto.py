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

from tests.tables import customers, settings_for
from wrapsel import AutoSelector
from wrapsel.data.reading.reader import read_table
from wrapsel.errors import DataError, SettingsError
from wrapsel.flows import retrain
from wrapsel.records.details import Details
from wrapsel.registry.registry import Registry
from wrapsel.release.inspection import inspect


@parametrize_with_checks(
    [AutoSelector(model="linear", nested=False)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "weights do not make a table less small"
    },
)
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


def test_it_chooses_as_the_flow_does_from_the_same_rows_and_seed(prefect_server, tmp_path):
    frame = customers(520, seed=4).assign(id=[f"c{at}" for at in range(520)])
    settings = settings_for(frame, tmp_path, model=None, seed=7, key="id", outer_folds=2, workers=1)
    version = retrain(settings)["version"]
    registry = Registry(settings.store, "model")
    details = Details.model_validate_json(registry.read_file(version, "details.json"))
    train = inspect(read_table(settings), settings).division.train
    rows = frame.iloc[train].sample(frac=1, random_state=0)
    selector = AutoSelector(random_state=7, nested=False).fit(
        rows.drop(columns="churn"), rows["churn"]
    )
    assert selector.features_ == list(registry.live().ranking)
    assert selector.history_["score"].tolist() == [
        mark.score for trace in details.traces for mark in trace.marks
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
