"""Every private name of scikit-learn's that wrapsel needs. A test fails when one of them moves."""

from typing import Any

import numpy as np

from wrapsel.records.objective import FloatArray

STORED_TYPES = (
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.multiclass._ConstantPredictor",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)
"""What fitted estimators hold, by the paths under which skops stores them."""


def check_parameters(estimator: Any) -> None:
    """Raise what `fit` would, for code that stands in for it."""
    estimator._validate_params()


def split_gains(booster: Any) -> FloatArray:
    """Histogram boosting's gain for each column, which scikit-learn keeps but does not sum."""
    nodes = np.concatenate([tree.nodes for step in booster._predictors for tree in step])
    splits = nodes[nodes["is_leaf"] == 0]
    gains = np.bincount(splits["feature_idx"], splits["gain"], booster.n_features_in_).astype(float)
    if booster.is_categorical_ is None:
        return gains
    # Inside, the categorical columns stand first.
    return gains[np.argsort(np.argsort(~booster.is_categorical_, kind="stable"))]
