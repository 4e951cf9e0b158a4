"""Each kind of model through every search: a subset scores as that model built on those columns."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold

from tests import own_pipelines as own
from tests.selectors.helpers import WRAPPERS, each, kept
from tests.tables import selected
from wrapsel.run.study import FINAL
from wrapsel.settings.catalogue import METHODS

X, LABELS = own.table(360)
Y = (LABELS == "bad").astype(int)
FOLDS = list(StratifiedKFold(2).split(X, Y))
SIGNS = {"b": 1, "c": -1}


def signs(columns):
    return [SIGNS.get(name, 0) for name in columns]


def groups(columns):
    found = [[columns.index(it) for it in group if it in columns] for group in ("bd", "ace")]
    return [group for group in found if group]


# Each builds the model for some columns, with every kind of reference that it can hold.
MODELS = {
    "histogram": lambda columns: own.histogram(
        monotonic_cst=signs(columns),
        categorical_features=[name in own.CATEGORIES for name in columns],
    ),
    "lightgbm": lambda columns: own.lightgbm(
        monotone_constraints=signs(columns),
        interaction_constraints=groups(columns),
        scale_pos_weight=3,
    ),
    "xgboost": lambda columns: own.xgboost(
        monotone_constraints={name: sign for name, sign in SIGNS.items() if name in columns},
        interaction_constraints=[[columns[at] for at in group] for group in groups(columns)],
        enable_categorical=True,
        scale_pos_weight=3,
    ),
    "catboost": lambda columns: own.catboost(
        cat_features=[name for name in columns if name in own.CATEGORIES],
        monotone_constraints=signs(columns),
    ),
    "pipeline": own.by_names,
}
EVERY_MODEL = pytest.mark.parametrize("model", MODELS)


def direct(model, columns, rows=X, y=Y):
    return MODELS[model](list(columns)).fit(rows[list(columns)], y)


def direct_score(model, columns, train, test):
    fitted = direct(model, columns, X.iloc[train], Y.iloc[train])
    return get_scorer("neg_log_loss")(fitted, X[list(columns)].iloc[test], Y.iloc[test])


@cache
def direct_scores(model, columns):
    return [direct_score(model, columns, *fold) for fold in FOLDS]


@EVERY_MODEL
@each(WRAPPERS, "rfe", "rfecv")
def test_a_selectors_subsets_score_as_the_model_built_on_them(make, model):
    selector = make(
        MODELS[model](list(X)), n_features_to_select=2, cv=FOLDS, scoring="neg_log_loss"
    )
    assert (kept(selector.fit(X, Y)), selector.n_failures_) == ("bd", 0)
    for found in selector.subsets_.values():
        if found["feature_names"]:
            assert found["cv_scores"] == pytest.approx(direct_scores(model, found["feature_names"]))


@EVERY_MODEL
@each({name: WRAPPERS[name] for name in ("rfe", "rfecv")})
def test_an_elimination_ends_in_the_model_built_on_its_columns(make, model):
    scored = {} if make is WRAPPERS["rfe"] else {"cv": FOLDS, "scoring": "neg_log_loss"}
    selector = make(MODELS[model](list(X)), n_features_to_select=2, **scored).fit(X, Y)
    columns = list(selector.get_feature_names_out())
    assert selector.predict_proba(X) == pytest.approx(
        direct(model, columns).predict_proba(X[columns])
    )
    for fold in range(len(FOLDS) * bool(scored)):
        results = (selector.cv_results_[f"split{fold}_{it}"] for it in ("support", "test_score"))
        for mask, score in zip(*results, strict=True):
            assert score == pytest.approx(direct_scores(model, tuple(X.columns[mask]))[fold])


@EVERY_MODEL
@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_a_runs_search_and_pipeline_are_the_model_built_on_its_columns(tmp_path, method, model):
    settings = {"target": "y", "metric": "neg_log_loss", "inner_folds": 2, "n_features": 2}
    training, selection = selected(
        X.assign(y=LABELS),
        tmp_path,
        nested=False,
        method=method,
        model=MODELS[model](list(X)),
        **settings,
    )
    assert selection.features == ["b", "d"]
    study, point = training.study, selection.choice.point
    folds = study.inner_folds(FINAL)
    for fold, subset, score in zip(
        folds, point.fold_subsets or [point.subset] * 2, point.scores, strict=True
    ):
        columns = sorted(study.names_of(subset))
        assert score == pytest.approx(
            direct_score(model, columns, *(study.sample[it] for it in fold))
        )
    rows = training.division.train
    pipeline = training.fit(selection.features, selection.model, rows, portable=True)
    expected = direct(model, "bd", X.iloc[rows], Y.iloc[rows]).predict_proba(X[["b", "d"]])
    assert pipeline.classes_.tolist() == ["bad", "good"]
    np.testing.assert_allclose(pipeline.predict_proba(X)[:, ::-1], expected, atol=1e-6)
