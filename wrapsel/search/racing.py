"""Finds a step's best move with few fits, by spending them on the likely winners."""

import math

import numpy as np

from wrapsel.records.objective import FloatArray, IntArray, Moves, Subset
from wrapsel.search.archive import Scored
from wrapsel.search.memory import Memory
from wrapsel.search.method import Search
from wrapsel.search.ties import beats, best_first

_SHORTLIST = 8
_SURVIVORS = (3, 2)  # after the first fold and the second; then the leader goes on alone
_DEMOTION = 1.5
_SCREEN_ROWS = 400
_WIDEST_MODEL = 200


class Racer:
    """A `Judge` for sequential search.

    The first step tries every move on one fold and a share of its rows. Each step then races a
    shortlist, fold by fold. Half of it holds the moves that gained most when last tried. The
    other half follows the importances of one wide model, which sees features that work only
    together. When the winner gains nothing, the moves left out get a second pass.
    """

    def __init__(self, search: Search, forward: bool) -> None:
        n_features, n_rows = search.space.n_features, len(search.scorer.problem.folds[0].train)
        self._tracker, self._scorer = search.tracker, search.scorer
        self._forward = forward
        self._screen_share = min(1.0, max(0.25, _SCREEN_ROWS / n_rows))
        self._gains = np.full(n_features, np.nan)
        self._places = np.full(n_features, np.inf)
        self._ranked_among = 0
        self._steps = 0
        self._second_pass_due = 0
        self._scores: dict[Subset, FloatArray] = {}

    def __call__(self, moves: Moves) -> Scored | None:
        features = np.asarray(moves.features)
        folds = np.roll(np.arange(self._tracker.n_folds), -self._steps).tolist()
        if moves.adding != self._forward:
            return self._race(moves, features, folds)
        self._steps += 1
        shortlist = self._shortlist(moves, features, folds[-1])
        found = self._race(moves, shortlist, folds)
        others = np.setdiff1d(features, shortlist)
        if found is None and self._tracker.stopped_by:
            return None if moves.parent else self._last_resort(moves)
        if found is None:
            return self._race(moves, others, folds)
        if len(others) and self._has_stalled(moves, found):
            rival = self._race(moves, self._second_pass(moves, others, folds[-1]), folds)
            if rival is not None and beats(rival.mean, found.mean):
                return rival
            self._second_pass_due = 2 * self._steps
        return found

    def _shortlist(self, moves: Moves, features: IntArray, fold: int) -> IntArray:
        if len(features) <= _SHORTLIST:
            return features
        is_first = not self._ranked_among
        if is_first:
            scores = self._tracker.score(moves, [fold], self._screen_share)[:, 0]
            # Most moves do nothing, so the median stands in for the parent's score.
            known = scores[~np.isnan(scores)]
            self._gains[features] = scores - (np.median(known) if len(known) else 0)
        by_gain = features[best_first(self._gains[features])]
        if is_first or 2 * len(features) <= self._ranked_among:
            self._rank(moves, by_gain, fold)
        by_place = features[np.argsort(self._places[features], kind="stable")]
        alternating = np.column_stack([by_place, by_gain]).ravel()[: 2 * _SHORTLIST]
        width = _SURVIVORS[0] if is_first else _SHORTLIST  # the screen was this step's first heat
        return np.sort(list(dict.fromkeys(alternating.tolist()))[:width])

    def _rank(self, moves: Moves, by_gain: IntArray, fold: int) -> None:
        self._ranked_among = len(by_gain)
        if self._tracker.stopped_by:
            return
        wide = np.union1d(moves.parent, by_gain[:_WIDEST_MODEL]).astype(np.intp)
        subset, memory = tuple(wide.tolist()), self._tracker.memory or Memory()
        question = ("importance", subset, fold)
        (values,) = memory.recall([question], lambda _: [self._scorer.importance(subset, fold)])
        self._places[wide[best_first(values if moves.adding else -values)]] = np.arange(len(wide))

    def _race(self, moves: Moves, features: IntArray, folds: list[int]) -> Scored | None:
        if not len(features):
            return None
        runners = Moves(moves.parent, features.tolist(), moves.adding)
        scores = np.full((len(features), len(folds)), np.nan)
        order, heats_run = self._heats(runners, folds, scores)
        for leader in order:  # the runner-up steps in if the leader fails on a later fold
            run, left = folds[: heats_run[leader]], folds[heats_run[leader] :]
            if left and not np.isnan(scores[leader, run]).any():
                scores[leader, left] = self._tracker.score(runners.pick([leader]), left)
            if not np.isnan(scores[leader]).any():
                self._learn(moves, features, scores)
                self._scores[runners[leader]] = scores[leader]
                return Scored.of(runners[leader], scores[leader])
        return None

    def _heats(
        self, runners: Moves, folds: list[int], scores: FloatArray
    ) -> tuple[IntArray, IntArray]:
        """Fills `scores` fold by fold. Returns the finishing order, and the folds that each ran."""
        order = alive = np.arange(len(runners))
        heats_run = np.zeros(len(runners), dtype=np.intp)
        for heat, (fold, survivors) in enumerate(zip(folds, (*_SURVIVORS, 1), strict=False), 1):
            scores[alive, fold] = self._tracker.score(runners.pick(alive.tolist()), [fold])[:, 0]
            heats_run[alive] = heat
            ranked = alive[best_first(scores[alive][:, folds[:heat]].mean(axis=1))]
            order = np.concatenate([ranked, order[len(ranked) :]])
            alive = np.sort(ranked[:survivors])
        return order, heats_run

    def _last_resort(self, moves: Moves) -> Scored:
        """A budget spent in the first step would leave no answer, so its favourite is finished."""
        favourite = moves[best_first(self._gains[moves.features])[0]]
        self._tracker.spend(1)
        return Scored.of(favourite, self._tracker.objective.score([favourite])[0])

    def _learn(self, moves: Moves, features: IntArray, scores: FloatArray) -> None:
        if moves.adding != self._forward or moves.parent not in self._scores:
            return
        gains = np.ma.masked_invalid(scores - self._scores[moves.parent]).mean(axis=1)
        self._gains[features] = gains.filled(np.nan)
        # Else a copy of a chosen feature would hold its place on the shortlist for good.
        self._places[features[~(self._gains[features] > 0)]] += _DEMOTION

    def _has_stalled(self, moves: Moves, found: Scored) -> bool:
        if moves.parent not in self._scores or self._steps < self._second_pass_due:
            return False
        return not beats(found.mean, float(self._scores[moves.parent].mean()))

    def _second_pass(self, moves: Moves, others: IntArray, fold: int) -> IntArray:
        """The most promising of the moves left out. Additions are tried a handful to a fit."""
        if not moves.adding:
            removals = Moves(moves.parent, others.tolist(), adding=False)
            scores = self._tracker.score(removals, [fold], self._screen_share)[:, 0]
            return np.sort(others[best_first(scores)[:_SHORTLIST]])
        handfuls = np.array_split(others, math.ceil(len(others) / _SHORTLIST))
        subsets = [tuple(sorted((*moves.parent, *handful.tolist()))) for handful in handfuls]
        return handfuls[best_first(self._tracker.score(subsets, [fold])[:, 0])[0]]


def planned_racing_evaluations(n_features: int, n_steps: int, n_folds: int) -> int:
    return math.ceil((n_features + n_steps * (_SHORTLIST + sum(_SURVIVORS) + n_folds)) / n_folds)
