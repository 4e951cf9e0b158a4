"""Picks the quickest scorer that gives the refit scorer's answers."""

from typing import Literal

from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from wrapsel.scoring.fast.least_squares import LeastSquaresScorer
from wrapsel.scoring.fast.prefix import require_columnwise, split_pipeline
from wrapsel.scoring.fast.support import Unsupported, require
from wrapsel.scoring.problem import Problem, Scorer
from wrapsel.scoring.refit import RefitScorer


def choose_scorer(problem: Problem, engine: Literal["auto", "refit"] = "auto") -> Scorer:
    """A fast scorer if one honours the whole problem, else the refit scorer with the reason."""
    if engine == "refit":
        return RefitScorer(problem, "engine='refit' was asked for")
    try:
        return _fast_scorer(problem)
    except Unsupported as reason:
        return RefitScorer(problem, str(reason))


def _fast_scorer(problem: Problem) -> Scorer:
    steps, model = split_pipeline(problem.estimator)
    kind = type(model)  # exactly: a subclass may fit or predict in its own way
    linear, neighbours = (LinearRegression, Ridge), (KNeighborsClassifier, KNeighborsRegressor)
    covered = kind in (*linear, LogisticRegression, *neighbours)
    require(covered, f"no fast scorer covers {kind.__name__}")
    require(not problem.fit_params, "no fast scorer covers fit parameters")
    require_columnwise(steps)
    if kind in linear:
        return LeastSquaresScorer(problem, steps, model)
    # These two load Numba, which no other search should wait for.
    if kind in neighbours:
        from wrapsel.scoring.fast.neighbours import NeighboursScorer

        return NeighboursScorer(problem, steps, model)
    from wrapsel.scoring.fast.logistic import LogisticScorer

    return LogisticScorer(problem, steps, model)
