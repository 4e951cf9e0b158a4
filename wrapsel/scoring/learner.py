"""One fit of an estimator as its owner means it, for the search and the published model alike."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from wrapsel.data.split import SplitRule
from wrapsel.models.boosters import CATBOOST, HISTOGRAM, assign, booster_of, stated
from wrapsel.models.parts import final_step, fresh
from wrapsel.records.objective import FloatArray, Fold, IntArray

Rule = Callable[[], SplitRule]
"""How the rows of a fit may be split again. Few fits ask."""

_STOPPING_PARTS = 5
# Above this, scikit-learn's boosting stops early unasked.
_STOPS_UNASKED = 10_000
_OWN_VALIDATION = ("eval_set", "eval_X", "X_val")


def take_rows(table: Any, rows: IntArray) -> Any:
    if table is None:
        return None
    if isinstance(table, list | tuple):
        return [table[at] for at in rows]
    return table.iloc[rows] if hasattr(table, "iloc") else table[rows]


def rows_of_params(params: Mapping[str, Any], n_rows: int, rows: IntArray) -> dict[str, Any]:
    """A fit parameter that has an entry for each row is cut as the table is."""

    def cut(name: str, value: Any) -> Any:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        is_apart = "eval_" in name or name.endswith("_val")
        return take_rows(value, rows) if shape[:1] == (n_rows,) and not is_apart else value

    return {name: cut(name, value) for name, value in params.items()}


def weight_keys(estimator: Any) -> list[str]:
    """The fit parameters through which row weights reach every step that takes them."""
    if isinstance(estimator, Pipeline):
        return [f"{name}__{key}" for name, step in estimator.steps for key in weight_keys(step)]
    if isinstance(estimator, TransformedTargetRegressor):
        return weight_keys(estimator.regressor) if estimator.regressor else ["sample_weight"]
    if hasattr(estimator, "fit") and has_fit_parameter(estimator, "sample_weight"):
        return ["sample_weight"]
    is_parameter_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return weight_keys(estimator.estimator) if is_parameter_search else []


def routing_for(params: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Weights need no routing requests, so routing stays on only for the user's own metadata."""
    return config_context(
        enable_metadata_routing=bool(params) and get_config()["enable_metadata_routing"]
    )


def learn(
    model: Any, X: Any, y: Any, weights: FloatArray | None, params: Mapping[str, Any], rule: Rule
) -> Any:
    """Fit in place. Where the model splits its rows again, groups and time order hold."""
    last = final_step(model)
    if booster_of(model) is HISTOGRAM:
        X = _without_empty_columns(X)
    if _stops_early(last, X.shape[0], params, rule):
        _count_trees(model, X, y, weights, params, rule().folds(_STOPPING_PARTS, seed=0)[-1])
    if type(last) is CalibratedClassifierCV and isinstance(last.cv, int | None) and rule().binds:
        return _calibrated(model, X, y, weights, params, rule())
    return _fit(model, X, y, weights, params)


def _fit(model: Any, X: Any, y: Any, weights: FloatArray | None, params: Mapping[str, Any]) -> Any:
    with routing_for(params):
        if weights is not None:
            routed = get_config()["enable_metadata_routing"]
            params = {
                **params,
                **dict.fromkeys(["sample_weight"] if routed else weight_keys(model), weights),
            }
        model.fit(X, y, **params)
    return model


def _without_empty_columns(X: Any) -> Any:
    """scikit-learn's boosting fails on a column that has no value. A constant says as little."""
    if isinstance(X, pd.DataFrame):
        numbers = X.select_dtypes("float")
        return X.fillna(dict.fromkeys(numbers.columns[numbers.isna().all()], 0.0))
    if not isinstance(X, np.ndarray) or X.dtype.kind != "f":
        return X
    empty = np.isnan(X).all(axis=0)
    return np.where(empty, 0, X) if empty.any() else X


def _stops_early(last: Any, n_rows: int, params: Mapping[str, Any], rule: Rule) -> bool:
    """Whether it asks for early stopping, and is not given the rows for that."""
    if not (booster := booster_of(last)) or any(key.endswith(_OWN_VALIDATION) for key in params):
        return False
    if booster is HISTOGRAM:  # its own split, at random, serves for independent rows
        asked = n_rows > _STOPS_UNASKED if last.early_stopping == "auto" else last.early_stopping
        return bool(asked) and rule().binds
    return any(stated(last, tuple(booster.stopping)).values())


def _count_trees(
    model: Any, X: Any, y: Any, weights: FloatArray | None, params: Mapping[str, Any], fold: Fold
) -> None:
    """Stop early on the fold, and set the model to that many trees, so that it learns every row."""
    trial, path = fresh(model), ""
    (train, y_train, train_weights), (test, y_test, test_weights) = (
        [take_rows(part, rows) for part in (X, y, weights)] for rows in fold
    )
    while isinstance(trial, Pipeline):
        if len(steps := trial[:-1]):
            train, test = steps.fit_transform(train, y_train), steps.transform(test)
        trial, path = trial[-1], f"{path}{trial.steps[-1][0]}__"
    booster = booster_of(trial)
    assert booster
    own = {key.removeprefix(path): one for key, one in params.items() if key.startswith(path)}
    own = rows_of_params(own, X.shape[0], fold.train) | booster.validation(
        test, y_test, test_weights
    )
    if booster is HISTOGRAM:
        trial.early_stopping, train = True, _without_empty_columns(train)
    with warnings.catch_warnings(action="ignore"):
        _fit(trial, train, y_train, train_weights, own)
    last = final_step(model)
    changes = {name: booster.stopping[name] for name in stated(last, tuple(booster.stopping))}
    changes |= dict.fromkeys(
        stated(last, booster.trees) or booster.trees[:1], booster.best_trees(trial)
    )
    if booster is CATBOOST:  # it would choose another rate for another count
        changes |= {"eta": None, "learning_rate": trial.learning_rate_}
    assign(last, changes)


def _calibrated(
    model: Any, X: Any, y: Any, weights: Any, params: Mapping[str, Any], rule: SplitRule
) -> Any:
    last, y = final_step(model), np.asarray(y)
    count, whole = last.cv, last.ensemble is False
    folds = rule.folds(count or _STOPPING_PARTS, seed=0)
    if any(len(np.unique(y[fold.train])) < len(np.unique(y)) for fold in folds):
        return _fit(model, X, y, weights, params)  # a class that one group holds cannot be split so
    by_period = whole and rule.time is not None
    # Periods leave the first rows untested, so the last one calibrates a model of all rows.
    last.set_params(cv=folds[-1:] if by_period else folds, ensemble=by_period or last.ensemble)
    _fit(model, X, y, weights, params)
    if by_period:
        inputs = model[:-1].transform(X) if last is not model and len(model) > 1 else X
        last.calibrated_classifiers_[0].estimator = _fit(
            fresh(last.estimator), inputs, y, weights, {}
        )
        last.ensemble = False
    last.cv = count  # row numbers have no place in a stored model
    return model
