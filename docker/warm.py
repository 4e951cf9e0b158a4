"""Runs the compiled scorers once, so that Numba's cache is in the image."""

from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from wrapsel import SequentialFeatureSelector

CASES = [
    (LogisticRegression(), 2, "roc_auc"),
    (LogisticRegression(), 3, "neg_log_loss"),
    (KNeighborsClassifier(), 2, "roc_auc"),
    (KNeighborsClassifier(), 3, "neg_log_loss"),
    (KNeighborsRegressor(), 3, "r2"),
    (Ridge(), 3, "r2"),
]

for estimator, classes, scoring in CASES:
    X, y = make_classification(300, 8, n_informative=4, n_classes=classes, random_state=0)
    for direction in ("forward", "backward"):
        SequentialFeatureSelector(
            estimator, n_features_to_select=4, direction=direction, scoring=scoring
        ).fit(X, y)
