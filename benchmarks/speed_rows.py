"""The speed table's rows: what each side runs, and how their results are compared."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import feature_selection
from sklearn.base import clone, is_classifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import wrapsel

FOREST = RandomForestClassifier(n_estimators=50, random_state=0)
BOOSTING = GradientBoostingClassifier(
    n_estimators=15, learning_rate=0.3, max_depth=2, random_state=0
)
TREE = DecisionTreeClassifier(max_depth=4, random_state=0)


@dataclass(frozen=True)
class Row:
    key: str
    search: str
    model: Any
    shape: tuple[int, int]
    target: float
    """The least ratio of the peer's time to ours."""
    peer: Callable[..., Any]
    kept: int | None = None
    n_classes: int = 0
    scoring: str | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    """Arguments for both sides."""
    own: dict[str, Any] = field(default_factory=dict)
    check: str = "subset"
    """Or the score that is compared: "cross-validated" or "held-out"."""
    margin: float = 0.0
    n_seeds: int = 1

    def ours(self, peer, n_jobs):
        common = {"scoring": self.scoring, "cv": 5, "n_jobs": n_jobs, **self.shared, **self.own}
        if self.peer is scikit_learn_rfecv:
            return wrapsel.RFECV(self.model, **common)
        if self.peer is not sklearn_genetic_opt:
            common.setdefault("n_features_to_select", self.kept)
            return wrapsel.SequentialFeatureSelector(self.model, **common)
        common["generations"] = 10**4  # the evaluations run out first
        budget = {"max_evaluations": len(peer.fitness_cache), "patience": None}
        return wrapsel.GeneticSelector(self.model, random_state=0, **budget, **common)


def scikit_learn(row, n_jobs):
    return feature_selection.SequentialFeatureSelector(
        row.model, n_features_to_select=row.kept, scoring=row.scoring, n_jobs=n_jobs, **row.shared
    )


def scikit_learn_rfecv(row, n_jobs):
    return feature_selection.RFECV(row.model, scoring=row.scoring, n_jobs=n_jobs)


def mlxtend(row, n_jobs):
    from mlxtend.feature_selection import SequentialFeatureSelector

    return SequentialFeatureSelector(row.model, row.kept, n_jobs=n_jobs, **row.shared)


def sklearn_genetic_opt(row, n_jobs):
    from sklearn_genetic import GAFeatureSelectionCV

    random.seed(0)  # it draws from the global generators
    np.random.seed(0)
    return GAFeatureSelectionCV(
        row.model, cv=5, scoring=row.scoring, n_jobs=n_jobs, verbose=False, **row.shared
    )


def abess(row, n_jobs, sizes=None):
    from abess import linear

    kind = linear.LogisticRegression if is_classifier(row.model) else linear.LinearRegression
    return kind(cv=5, thread=max(n_jobs, 0), support_size=sizes)


def abess_as_small(row, n_jobs):
    return abess(row, n_jobs, sizes=range(row.kept + 1))


PEER_NAMES = {
    abess_as_small: "abess, 5-fold search up to that size",
    scikit_learn: "scikit-learn",
    scikit_learn_rfecv: "scikit-learn",
    mlxtend: "mlxtend",
    sklearn_genetic_opt: "sklearn-genetic-opt, equal evaluations",
    abess: "abess, 5-fold size search",
}


def chosen_columns(selector):
    if hasattr(selector, "k_feature_idx_"):
        return sorted(selector.k_feature_idx_)
    return np.flatnonzero(getattr(selector, "support_", getattr(selector, "coef_", None))).tolist()


def converged(model):
    """The same logistic regression, solved to the end."""
    return clone(model).set_params(solver="newton-cholesky", tol=1e-10)


_LOGISTIC, _OLS = LogisticRegression(), LinearRegression()
_AUC = {"n_classes": 2, "scoring": "roc_auc"}
_BACKWARD = {"shared": {"direction": "backward"}}
_GENETIC = {"shared": {"generations": 15}, "check": "cross-validated"}
_NEAR = {"check": "held-out", "margin": 0.005, **_AUC}
# abess chooses its own size, so forward search does too: it stops when the score stops rising.
_OWN_SIZE = {"own": {"n_features_to_select": "auto", "tol": 1e-4}, "check": "held-out"}
_RACING = {"own": {"racing": True}, "n_seeds": 5, **_NEAR}

# fmt: off
ROWS = [
    Row("forward-ols", "forward, least squares", _OLS, (5000, 100), 400, scikit_learn, 10),
    Row("backward-ridge", "backward, ridge", Ridge(), (2000, 60), 1000, scikit_learn, 10,
        **_BACKWARD),
    Row("floating-ridge", "floating forward, ridge", Ridge(), (2000, 60), 300, mlxtend, 10,
        shared={"floating": True}),
    Row("forward-logistic", "forward, logistic, AUC", _LOGISTIC, (2000, 100), 100, scikit_learn, 8,
        **_AUC),
    Row("backward-logistic", "backward, logistic, AUC", _LOGISTIC, (2000, 40), 50, scikit_learn, 10,
        **_AUC, **_BACKWARD),
    Row("forward-logistic-tall", "forward, logistic, AUC", _LOGISTIC, (50000, 40), 15, scikit_learn,
        6, **_AUC),
    Row("rfecv-logistic", "RFECV, logistic, AUC", _LOGISTIC, (2000, 100), 25, scikit_learn_rfecv,
        **_AUC),
    Row("rfecv-logistic-tall", "RFECV, logistic, AUC", _LOGISTIC, (50000, 40), 10,
        scikit_learn_rfecv, **_AUC),
    Row("forward-multinomial", "forward, logistic, 5 classes", _LOGISTIC, (3000, 50), 20,
        scikit_learn, 8, n_classes=5),
    Row("forward-knn", "forward, k-NN", KNeighborsClassifier(), (2000, 100), 25, scikit_learn, 8,
        n_classes=2),
    Row("genetic-ridge", "genetic, ridge", Ridge(), (2000, 60), 100, sklearn_genetic_opt,
        **_GENETIC),
    Row("genetic-logistic", "genetic, logistic, AUC", _LOGISTIC, (2000, 60), 20,
        sklearn_genetic_opt, **_AUC, **_GENETIC),
    Row("rfecv-forest", 'RFECV, forest of 50 trees, `step="auto"`', FOREST, (1000, 100), 10,
        scikit_learn_rfecv, own={"step": "auto"}, **_NEAR),
    Row("racing-boosting", "forward, 15 boosted trees of depth 2, `racing=True`", BOOSTING,
        (2000, 50), 8, scikit_learn, 6, **_RACING),
    Row("racing-svm", "forward, RBF SVM, `racing=True`", SVC(), (2000, 50), 8, scikit_learn, 6,
        **_RACING),
    Row("refit", "forward, tree of depth 4, no shortcuts", TREE, (2000, 30), 1, scikit_learn, 4,
        **_AUC),
    Row("abess-ols-capped", "forward, least squares", _OLS, (5000, 100), 2, abess_as_small, 10,
        check="held-out"),
    Row("abess-logistic-capped", "forward, logistic, AUC", _LOGISTIC, (2000, 100), 2,
        abess_as_small, 8, check="held-out", **_AUC),
    Row("abess-ols", "forward, least squares", _OLS, (5000, 100), 2, abess, 10, check="held-out"),
    Row("abess-ols-sized", "forward while it gains, least squares", _OLS, (5000, 100), 2, abess,
        **_OWN_SIZE),
    Row("abess-logistic", "forward, logistic, AUC", _LOGISTIC, (2000, 100), 2, abess, 8,
        check="held-out", **_AUC),
    Row("abess-logistic-sized", "forward while it gains, logistic, AUC", _LOGISTIC, (2000, 100), 2,
        abess, **_OWN_SIZE, **_AUC),
]
# fmt: on
