import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder

from tests.registry.helpers import (
    NAME,
    ROWS,
    better_than_live,
    constant_pipeline,
    files_of,
    intercept,
    make_manifest,
    publish,
    publish_all,
)
from wrapsel.errors import SettingsError, StoreError
from wrapsel.registry.loading import load
from wrapsel.registry.registry import Registry
from wrapsel.registry.trust import check_storable, dump_skops


class OwnModel(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.level_ = float(np.mean(y))
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


class ForgetfulModel(OwnModel):
    def __getstate__(self):
        return {"level_": 0.0}


OWN_TYPES = [f"{__name__}.OwnModel", f"{__name__}.ForgetfulModel"]
MODELS = [
    linear_model.Ridge(),
    linear_model.LogisticRegression(),
    neighbors.KNeighborsClassifier(algorithm="brute"),
    neighbors.KNeighborsClassifier(algorithm="kd_tree", weights="distance"),
    neighbors.KNeighborsRegressor(algorithm="ball_tree", p=1),
    CalibratedClassifierCV(svm.SVC(), ensemble=False, cv=3),
    TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
    tree.DecisionTreeClassifier(),
    ensemble.RandomForestClassifier(2),
    ensemble.ExtraTreesRegressor(2),
    ensemble.HistGradientBoostingClassifier(max_iter=2, early_stopping=True),
    ensemble.HistGradientBoostingRegressor(max_iter=2),
    ensemble.GradientBoostingClassifier(n_estimators=2),
    ensemble.GradientBoostingRegressor(n_estimators=2),
    ensemble.VotingClassifier(
        [("a", linear_model.LogisticRegression()), ("b", DummyClassifier())], voting="soft"
    ),
    DummyRegressor(),
]


def publish_pipeline(store, pipeline, rows=ROWS, **options):
    gate = better_than_live(1.0)
    return Registry(store, NAME).publish(
        make_manifest(), pipeline, {}, rows, gate, lambda manifest: {}, **options
    )


def assert_survives_the_store(model, folder, labels=None):
    chance = np.random.default_rng(0)
    kinds = pd.Series(chance.choice(np.array(["a", "020", np.nan], object), 60), dtype=object)
    rows = pd.DataFrame({"x": [np.nan, *chance.normal(size=59)], "few": kinds, "many": kinds})
    targets = [chance.normal(size=60)]
    if is_classifier(model):
        targets = [np.resize(classes, 60) for classes in labels or ([False, True], list("abc"))]
    for number, y in enumerate(targets):
        as_array = FunctionTransformer(np.asarray, kw_args={"dtype": "float64"})
        steps = [
            ("number", make_pipeline(as_array, SimpleImputer(), StandardScaler()), ["x"]),
            ("few", OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["few"]),
            ("many", FrozenEstimator(TargetEncoder().fit(rows[["many"]], y)), ["many"]),
        ]
        selector = ColumnTransformer([("kept", "passthrough", slice(0, None))])
        pipeline = Pipeline(
            [("scaler", ColumnTransformer(steps)), ("selector", selector), ("model", model)]
        ).fit(rows, y)
        publish_pipeline(folder / str(number), pipeline, rows[:8])
        loaded = load(NAME, folder / str(number))
        np.testing.assert_array_equal(loaded.predict(rows), pipeline.predict(rows))


def edit_manifest(store, version, **fields):
    files, key = files_of(store), f"versions/{version}/manifest.json"
    files.write(key, json.dumps(json.loads(files.read(key)) | fields).encode())


def replace_model(store, manifest, pipeline):
    """Swap the model and its digest, as anyone who may write to the store can."""
    content = dump_skops(pipeline)
    files_of(store).write(f"versions/{manifest.version}/model.skops", content)
    digests = manifest.files | {"model.skops": hashlib.sha256(content).hexdigest()}
    edit_manifest(store, manifest.version, files=digests)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_every_stock_model_loads_without_extra_trust(model, tmp_path):
    assert_survives_the_store(model, tmp_path)


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
@pytest.mark.parametrize(("library", "prefix"), [("lightgbm", "LGBM"), ("xgboost", "XGB")])
def test_boosting_libraries_load_without_extra_trust(library, prefix, kind, tmp_path):
    model = getattr(pytest.importorskip(library), prefix + kind)(n_estimators=2, n_jobs=1)
    check_storable(model)
    assert_survives_the_store(model, tmp_path, labels=([0, 1], [0, 1, 2]))


def test_the_live_or_a_named_version_loads_without_its_pickle(registry, store):
    first, second = publish_all(registry, 1.0, 2.0)
    files_of(store).delete(f"versions/{second}/model.joblib")
    assert load(NAME, store).predict(ROWS)[0] == 2.0
    assert load(NAME, store, first).predict(ROWS)[0] == 1.0


@pytest.mark.parametrize("damage", [lambda content: content[:-1], lambda content: content[::-1]])
def test_a_changed_or_truncated_file_is_refused(registry, store, damage):
    key = f"versions/{publish(registry, 1.0).manifest.version}/model.skops"
    files = files_of(store)
    files.write(key, damage(files.read(key)))
    with pytest.raises(StoreError, match="changed or truncated"):
        load(NAME, store)


def test_a_reader_follows_when_its_version_is_replaced_and_pruned(registry, store, monkeypatch):
    publish(registry, 1.0)
    scores = [2.0]

    def replace_and_prune(key):
        if key.endswith("model.skops") and scores:
            publish(registry, scores.pop())
            registry.prune(0)

    intercept(monkeypatch.setattr, store, replace_and_prune, methods=["read"])
    assert load(NAME, store).predict(ROWS)[0] == 2.0


def test_an_unknown_type_needs_the_users_word_not_the_stores(tmp_path):
    with pytest.raises(SettingsError, match=r"OwnModel.*trusted_types"):
        check_storable(OwnModel())
    pipeline = make_pipeline(OwnModel()).fit(ROWS, [1.0, 1.0])
    version = publish_pipeline(tmp_path, pipeline, trusted_types=OWN_TYPES).manifest.version
    edit_manifest(tmp_path, version, settings={"trusted_types": OWN_TYPES})
    with pytest.raises(StoreError, match=r"OwnModel.*trusted_types"):
        load(NAME, tmp_path)
    assert load(NAME, tmp_path, trusted_types=OWN_TYPES).predict(ROWS)[0] == 1.0


def test_a_model_that_does_not_survive_saving_is_not_published(tmp_path):
    pipeline = make_pipeline(ForgetfulModel()).fit(ROWS, [1.0, 1.0])
    with pytest.raises(StoreError, match="predicts differently"):
        publish_pipeline(tmp_path, pipeline, trusted_types=OWN_TYPES)
    assert not list(tmp_path.iterdir())


def test_under_another_scikit_learn_the_stored_predictions_decide(tmp_path):
    manifest = publish(Registry(tmp_path, NAME), 1.0, libraries={"scikit-learn": "0.1"}).manifest
    assert load(NAME, tmp_path).predict(ROWS)[0] == 1.0
    replace_model(tmp_path, manifest, constant_pipeline(1.001))
    with pytest.raises(StoreError, match=r"no longer gives.*scikit-learn==0\.1"):
        load(NAME, tmp_path)
    replace_model(tmp_path, manifest, make_pipeline(DummyRegressor()))
    with pytest.raises(StoreError, match=r"cannot be used here.*scikit-learn==0\.1"):
        load(NAME, tmp_path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    version = publish(Registry(tmp_path, NAME), 1.0).manifest.version
    edit_manifest(tmp_path, version, format_version=3, features={"laid out": "otherwise"})
    with pytest.raises(StoreError, match=r"format 3.*Upgrade wrapsel"):
        load(NAME, tmp_path)
