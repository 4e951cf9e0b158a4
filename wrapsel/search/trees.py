"""The search for trees as a method: small trees find the subsets, and the estimator scores them."""

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import booster_of
from wrapsel.records.selection import Front
from wrapsel.scoring.problem import Problem
from wrapsel.search.archive import Archive, Scored
from wrapsel.search.elimination import schedule
from wrapsel.search.method import Method, Search
from wrapsel.search.space import Space
from wrapsel.search.table import ProblemTable, is_readable
from wrapsel.search.ties import beats

_MOST_SCORED = 32


def is_boosted(problem: Problem) -> bool:
    """Whether small boosted trees can stand in for its estimator while subsets are sought."""
    estimator = problem.estimator
    is_stock = isinstance(estimator, GradientBoostingClassifier | GradientBoostingRegressor)
    return (is_stock or booster_of(estimator) is not None) and is_readable(problem)


def tree_search(search: Search, forward: bool = True, tol: float | None = None) -> Archive:
    """The estimator scores only the sizes that may be returned."""
    tracker, space = search.tracker, search.space
    front = _front(search)
    least, allowed = max(1, len(space.required)), _allowed(front, space, every=tol is not None)
    passed = range(least, allowed[0]) if forward else range(space.n_features, space.largest, -1)
    subsets = [tuple(sorted(front.subset(size))) for size in passed[-_MOST_SCORED:]]
    archive = Archive.of(subsets, [np.empty(0)] * len(subsets))
    last = None
    for size in allowed if forward else allowed[::-1]:
        subset = tuple(sorted(front.subset(size)))
        if last is None and tracker.stopped_by:  # a spent budget must still leave an answer
            tracker.spend(1)
            found = Scored.of(subset, search.scorer.score([subset])[0])
        else:
            found = Scored.of(subset, tracker.score([subset])[0])
        if last and (
            (np.isnan(found.mean) and tracker.stopped_by)
            or (tol is not None and beats(last.mean + tol, found.mean))
        ):
            break
        archive.step(last := found)
    return archive


BOOSTED = Method(
    lambda search: tree_search(search, forward=False), shrinks=True, scales=True, model="boosting"
)


def _allowed(front: Front, space: Space, every: bool) -> list[int]:
    """The sizes to score, ascending. The cost limit wins over the size."""
    sizes = list(range(space.smallest, space.largest + 1))
    if len(sizes) > _MOST_SCORED and not every:
        sizes = schedule(space.largest, space.smallest, "auto")[::-1]
    smaller = [size for size in range(1, space.smallest) if space.affords(front.subset(size))]
    return [size for size in sizes if space.affords(front.subset(size))] or smaller[-1:]


def _front(search: Search) -> Front:
    # These load Numba, which no other search should wait for.
    from wrapsel.scoring.trees.trials import Trials
    from wrapsel.search.boosted import POOL, BoostedSearch

    problem, tracker, space = search.scorer.problem, search.tracker, search.space
    if not is_readable(problem):
        raise SettingsError("The search for trees needs a dense table and one target.")
    table = ProblemTable(problem, search.seed)

    def may_refit() -> bool:
        # One evaluation is kept back for the estimator's own score.
        if tracker.grant(2) < 2:
            tracker.stopped_by = tracker.stopped_by or "max_evaluations"
            return False
        tracker.spend(1)
        return True

    trials = Trials(table.binned(), problem.blocks, table.folds(), search.seed)
    order = (
        table.order() if space.n_features > POOL and not search.is_screened else space.everything
    )
    return BoostedSearch(trials, space, may_refit, tracker.memory).front(order)
