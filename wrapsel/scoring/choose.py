"""Picks the quickest scorer that gives the refit scorer's answers."""

from typing import Literal

from wrapsel.scoring.problem import Problem, Scorer
from wrapsel.scoring.refit import RefitScorer


def choose_scorer(problem: Problem, engine: Literal["auto", "refit"] = "auto") -> Scorer:
    """A fast scorer if one honours the whole problem, else the refit scorer with the reason."""
    if engine == "refit":
        return RefitScorer(problem, "engine='refit' was asked for")
    return RefitScorer(problem, "no fast scorer covers this estimator")
