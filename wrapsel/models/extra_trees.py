"""scikit-learn's extra-trees for a search, which fits hundreds of forests on the same few rows.

On a small table, a stock forest spends four fifths of its time cloning and checking each tree.
These grow the same trees from the same seeds, but for ties, and check once. None is published.
"""

from functools import reduce
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_array

from wrapsel.models.sklearn_private import check_parameters

_TREE_PARAMETERS = ("max_depth", "max_features", "min_samples_leaf", "min_samples_split")
# Beyond this many rows x targets, the trees themselves take the time.
_MOST_CELLS = 3_000


def quickened(forest: Any, rows: int, classes: int) -> Any:
    """A quicker stand-in for an unfitted forest, if there is one. Else the estimator itself."""
    if type(forest) not in (ExtraTreesClassifier, ExtraTreesRegressor):
        return forest
    params = forest.get_params()
    honoured = {key: params[key] for key in (*_TREE_PARAMETERS, "n_estimators", "random_state")}
    is_plain = params == type(forest)(**honoured).get_params()
    if not is_plain or rows * max(1, classes - 1) > _MOST_CELLS:
        return forest
    return _Classifier(forest) if is_classifier(forest) else _Regressor(forest)


class _Trees(BaseEstimator):
    def __init__(self, forest: Any) -> None:
        self.forest = forest

    @property
    def feature_importances_(self) -> np.ndarray:
        total = np.sum([tree.compute_feature_importances() for tree in self.trees_], axis=0)
        return total / (total.sum() or 1)

    def _grow(self, X: Any, targets: np.ndarray, weights: Any) -> Self:
        forest, X = self.forest, check_array(X, dtype=np.float32)
        check_parameters(forest)
        # Seeding a generator again is far quicker than making one.
        random = np.random.RandomState(forest.random_state)
        seeds = [random.randint(np.iinfo(np.int32).max) for _ in range(forest.n_estimators)]
        params = {key: getattr(forest, key) for key in _TREE_PARAMETERS}
        grower = ExtraTreeRegressor(random_state=random, **params)
        self.trees_ = []
        with config_context(skip_parameter_validation=True):
            for seed in seeds:
                random.seed(seed)
                self.trees_.append(grower.fit(X, targets, weights, check_input=False).tree_)
        return self

    def _mean(self, X: Any) -> np.ndarray:
        """Rows x targets."""
        X = check_array(X, dtype=np.float32)
        total = reduce(np.add, (tree.predict(X) for tree in self.trees_))
        return total.reshape(len(X), -1) / len(self.trees_)


class _Regressor(RegressorMixin, _Trees):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._grow(X, y, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self._mean(X).squeeze(axis=1)


class _Classifier(ClassifierMixin, _Trees):
    """Gini impurity is the variance of the classes' indicators, so regression trees serve."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y)
        indicators = (np.asarray(y)[:, None] == self.classes_).astype(float)
        return self._grow(X, indicators[:, len(self.classes_) == 2 :], sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = self._mean(X).clip(0, 1)
        return np.hstack([1 - chances, chances]) if len(self.classes_) == 2 else chances

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
