"""Small problems, and the comparison of a fast scorer with the refit scorer."""

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from wrapsel.records.objective import Fold, Moves
from wrapsel.scoring.choose import choose_scorer
from wrapsel.scoring.problem import Problem
from wrapsel.scoring.refit import RefitScorer

BATCHES = [
    Moves((), [0, 3], adding=True),
    Moves((0, 2), [1, 3, 4], adding=True),
    Moves((0, 1, 3, 4), [0, 3, 4], adding=False),
    [(1, 4), (0, 1, 2, 3, 4)],
]


def logistic(**parameters):
    return LogisticRegression(**{"solver": "newton-cholesky", "tol": 1e-12, **parameters})


def make_table(n_classes=0, n_rows=120, n_columns=5, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns))
    y = X[:, 0] - 0.7 * X[:, 1] + 0.4 * X[:, 3] + random.normal(size=n_rows)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.linspace(0.1, 1, n_classes + 1)[1:-1]), y)
    return X, y


def make_problem(estimator, X, y, cv=None, blocks=None, **fields):
    splits = (cv or KFold(2, shuffle=True, random_state=0)).split(X, y, fields.get("groups"))
    blocks = blocks or [[column] for column in range(X.shape[1])]
    folds, blocks = [Fold(*split) for split in splits], [np.array(block) for block in blocks]
    return Problem(estimator, X, y, folds, blocks, **fields)


def smooth_metric(estimator):
    """One that shows small differences."""
    return "neg_log_loss" if is_classifier(estimator) else "r2"


def assert_agrees(problem, batches=BATCHES, tolerance=1e-6, may_refit=False):
    fast, refit = choose_scorer(problem), RefitScorer(problem)
    assert fast.name != "refit", fast.reason
    for batch in batches:
        expected = refit.score(batch)
        np.testing.assert_allclose(fast.score(batch), expected, rtol=tolerance, atol=tolerance)
        assert may_refit or np.isfinite(expected).all()
    assert may_refit or fast.refits == 0
    return fast
