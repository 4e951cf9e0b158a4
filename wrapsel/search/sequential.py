"""Forward and backward search, plain or floating."""

from collections.abc import Callable
from functools import partial

import numpy as np

from wrapsel.records.objective import Moves
from wrapsel.search.archive import Archive, Scored, winner
from wrapsel.search.memory import Memory
from wrapsel.search.method import Method, Search
from wrapsel.search.racing import Racer
from wrapsel.search.space import Space
from wrapsel.search.ties import beats
from wrapsel.search.tracker import Tracker
from wrapsel.search.trees import is_boosted, tree_search

Judge = Callable[[Moves], Scored | None]
"""Finds the best of a step's moves."""


def sequential_search(
    search: Search,
    forward: bool = True,
    floating: bool = False,
    racing: bool = False,
    tol: float | None = None,
) -> Archive:
    """Make the best move until the last size is reached, or a move gains less than `tol`."""
    tracker, space = search.tracker, search.space
    if racing and search.may_stand_in and is_boosted(search.scorer.problem):
        return tree_search(search, forward, tol)
    if floating and search.refits:  # only floating meets a subset twice
        tracker.memory = tracker.memory or Memory()
    judge = Racer(search, forward) if racing and search.refits else partial(_best_move, tracker)
    archive = Archive()
    start = space.required if forward else space.everything
    current = Scored.of(start, np.full(tracker.n_folds, np.nan))
    if start:
        current = Scored.of(start, tracker.score([start])[0])
        archive.step(current)
    while not _has_arrived(current, space, forward):
        moves = Moves(current.subset, space.moves(current.subset, forward), forward)
        found = judge(moves) if len(moves) else None
        if found is None and not forward and len(moves) and not tracker.stopped_by:
            # Several columns may each break the fit, so no single removal mends it.
            found = Scored.of(moves[0], current.fold_scores * np.nan)
        if found is None or _gains_too_little(found, current, tol, space):
            break
        archive.step(found)
        if floating:
            (moved,) = set(found.subset) ^ set(current.subset)
            found = _float(found, moved, not forward, judge, space, archive)
        current = found
    return archive


FORWARD = Method(sequential_search, ("racing",), grows=True, scales=True)
BACKWARD = Method(partial(sequential_search, forward=False), ("racing",), shrinks=True)
FLOATING_FORWARD = Method(partial(FORWARD.search, floating=True), ("racing",), grows=True)
FLOATING_BACKWARD = Method(partial(BACKWARD.search, floating=True), ("racing",), shrinks=True)


def planned_evaluations(space: Space, forward: bool) -> int:
    """How many subsets a search scores if it neither floats nor stops early."""
    n_required = len(space.required)
    if forward:
        moves = (space.n_features - size for size in range(n_required, space.largest))
        return bool(n_required) + sum(moves)
    return 1 + sum(size - n_required for size in range(space.n_features, space.smallest, -1))


def _best_move(tracker: Tracker, moves: Moves) -> Scored | None:
    return winner(moves, tracker.score(moves))


def _has_arrived(current: Scored, space: Space, forward: bool) -> bool:
    if forward:
        return len(current.subset) >= space.largest
    return len(current.subset) <= space.smallest and space.affords(current.subset)


def _gains_too_little(found: Scored, current: Scored, tol: float | None, space: Space) -> bool:
    if tol is None or np.isnan(current.mean) or not space.affords(current.subset):
        return False
    return beats(current.mean + tol, found.mean)


def _float(
    current: Scored, moved: int, adding: bool, judge: Judge, space: Space, archive: Archive
) -> Scored:
    """Undo earlier moves for as long as that beats both the present and the best of that size."""
    while True:
        size = len(current.subset)
        # Two moves from the start, every subset one move back has been scored already.
        if (space.n_features - size if adding else size - len(space.required)) <= 2:
            return current
        features = [other for other in space.moves(current.subset, adding) if other != moved]
        found = judge(Moves(current.subset, features, adding)) if features else None
        if found is None or not beats(found.mean, current.mean) or not archive.improves(found):
            return current
        archive.step(found)
        current = found
