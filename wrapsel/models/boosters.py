"""What each boosting library calls the things that they all have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from wrapsel.models.parts import library_of, own_params
from wrapsel.models.sklearn_private import split_gains
from wrapsel.records.objective import FloatArray

Params = dict[str, Any]


@dataclass(frozen=True)
class Booster:
    """Where a parameter has several names, the first is the one that is written."""

    monotone: tuple[str, ...]
    categorical: tuple[str, ...]
    trees: tuple[str, ...]
    stopping: Params
    """The parameters that ask for early stopping, each with the value that does not."""
    validation: Callable[[Any, Any, Any], Params]
    """The arguments of `fit` for the rows to stop on, from their table, target and weights."""
    best_trees: Callable[[Any], int]
    gains: Callable[[Any], FloatArray]
    """The loss that the splits on each column removed, in all."""
    threads: tuple[str, ...] = ()
    defaults: Callable[[Params], Params] = lambda given: {}
    """They keep it quiet and repeatable, and leave the model as it is."""


def booster_of(estimator: Any) -> Booster | None:
    if isinstance(estimator, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
        return HISTOGRAM
    return _BY_LIBRARY.get(library_of(estimator)) if hasattr(estimator, "predict") else None


def stated(estimator: Any, names: tuple[str, ...]) -> Params:
    """Those of these parameters that have a value."""
    params = own_params(estimator)
    return {name: params[name] for name in names if params.get(name) is not None}


def assign(estimator: Any, values: Params) -> None:
    """As `set_params`. CatBoost takes no None, so it is made again without that parameter."""
    if library_of(estimator) == "catboost":
        merged = estimator.get_params() | values
        estimator.__init__(**{name: value for name, value in merged.items() if value is not None})
    elif values:
        estimator.set_params(**values)


def _unless(given: Params, names: str, values: Params) -> Params:
    return {} if given.keys() & names.split() else values


def _xgboost_gains(fitted: Any) -> FloatArray:
    booster = fitted.get_booster()
    names = booster.feature_names or [f"f{at}" for at in range(booster.num_features())]
    kind = "weight" if fitted.booster == "gblinear" else "total_gain"
    gains = booster.get_score(importance_type=kind)
    return np.array([np.abs(gains.get(name, 0.0)).sum() for name in names])


HISTOGRAM = Booster(
    monotone=("monotonic_cst",),
    categorical=("categorical_features",),
    trees=("max_iter",),
    stopping={"early_stopping": False},
    validation=lambda X, y, weights: {"X_val": X, "y_val": y, "sample_weight_val": weights},
    best_trees=lambda fitted: max(1, int(np.argmax(fitted.validation_score_))),
    gains=split_gains,
)
LIGHTGBM = Booster(
    monotone=("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc"),
    # Under its first name, LightGBM warns that the parameter is ignored, and then uses it.
    categorical=(
        *("categorical_column", "categorical_feature", "categorical_features"),
        *("cat_feature", "cat_column"),
    ),
    trees=(
        *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"),
        *("num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter"),
    ),
    stopping=dict.fromkeys(
        ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"), 0
    ),
    validation=lambda X, y, weights: {"eval_set": [(X, y)], "eval_sample_weight": [weights]},
    best_trees=lambda fitted: fitted.best_iteration_ or fitted.n_iter_,
    gains=lambda fitted: fitted.booster_.feature_importance("gain"),
    threads=("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"),
    # Left alone, it times two layouts, and sums in an order that follows its threads.
    defaults=lambda given: (
        _unless(given, "verbose verbosity", {"verbose": -1})
        | _unless(given, "force_row_wise force_col_wise", {"force_col_wise": True})
        | _unless(given, "deterministic", {"deterministic": True})
    ),
)
XGBOOST = Booster(
    monotone=("monotone_constraints",),
    categorical=("feature_types",),
    trees=("n_estimators",),
    stopping={"early_stopping_rounds": None},
    validation=lambda X, y, weights: {
        "eval_set": [(X, y)],
        "sample_weight_eval_set": [weights],
        "verbose": False,
    },
    best_trees=lambda fitted: fitted.best_iteration + 1,
    gains=_xgboost_gains,
    threads=("n_jobs", "nthread"),
)
CATBOOST = Booster(
    monotone=("monotone_constraints",),
    categorical=("cat_features",),
    trees=("iterations", "n_estimators", "num_boost_round", "num_trees"),
    stopping=dict.fromkeys(
        ("early_stopping_rounds", "od_wait", "od_type", "od_pval", "use_best_model")
    ),
    validation=lambda X, y, weights: {"eval_set": (X, y)},
    best_trees=lambda fitted: fitted.get_best_iteration() + 1,
    gains=lambda fitted: fitted.feature_importances_,
    threads=("thread_count",),
    defaults=lambda given: (
        _unless(given, "verbose silent logging_level", {"verbose": False})
        | _unless(given, "allow_writing_files train_dir", {"allow_writing_files": False})
    ),
)
_BY_LIBRARY = {"lightgbm": LIGHTGBM, "xgboost": XGBOOST, "catboost": CATBOOST}
