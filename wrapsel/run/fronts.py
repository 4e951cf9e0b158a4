"""Subsets of every size: scoring them, and the best of each size that a run found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Choice, Curve, Front, Point
from wrapsel.run.cross_validator import EncodedFold
from wrapsel.run.study import Study
from wrapsel.search.method import WIDE


class FrontRow(NamedTuple):
    subset: tuple[int, ...]
    score: float
    is_measured: bool


def score_fronts(
    study: Study, part: int, model: ModelSummary, fronts: Sequence[Front], size: int
) -> Point:
    """Each inner fold scores its own front's subset. The last front is that of all rows."""
    *subsets, subset = (front.subset(size) for front in fronts)
    seed = study.seed(model.name, part)
    folds = zip(study.inner_folds(part), subsets, strict=True)
    scores = tuple(EncodedFold(study, fold, own, seed).score(model) for fold, own in folds)
    return Point(size=len(subset), scores=scores, subset=subset, fold_subsets=tuple(subsets))


class BestFront:
    """At each size, the subset of whichever search scores best there."""

    def __init__(
        self,
        curves: Sequence[Curve],
        chosen: Choice,
        order: Sequence[int],
        baseline: float,
        least: int,
    ) -> None:
        drawn = [curve for curve in curves if curve.points]
        # The race only tried the filters' order, and a tuned model only one subset.
        searched = [curve for curve in drawn if curve.pool] or drawn
        self._curves = [(curve, _front_of(curve, order)) for curve in searched]
        self._raced = {it.model.name: it.points for it in reversed(drawn) if not it.pool}
        self._chosen, self._baseline = chosen.point, baseline
        self.smallest, self.largest = least, max(len(front.order) for _, front in self._curves)

    def sizes(self) -> list[int]:
        """Every size up to `WIDE`, and beyond that those that were scored."""
        scored = {self._chosen.size}.union(*(self._shape(curve) for curve, _ in self._curves)) - {0}
        return sorted(scored.union(range(self.smallest, min(WIDE, max(scored)) + 1)))

    def at(self, size: int) -> FrontRow:
        if size == self._chosen.size:
            return FrontRow(self._chosen.subset, self._chosen.mean, True)
        rows = [
            FrontRow(front.subset(size), *self._score(curve, size)) for curve, front in self._curves
        ]
        return max(rows, key=lambda row: (len(row.subset), row.score))

    def filled(self, curve: Curve) -> Curve:
        """For showing: with a point at each estimated size, as spread as the nearest real one."""
        points = {point.size: point for point in curve.points}
        for size in curve.estimates.keys() - points.keys() if points else ():
            nearest = min(curve.points, key=lambda point: abs(point.size - size))
            scores = np.array(nearest.scores) + self._score(curve, size)[0] - nearest.mean
            *subsets, subset = (front.subset(size) for front in curve.fronts)
            points[size] = Point(
                size=size, scores=tuple(scores), subset=subset, fold_subsets=tuple(subsets)
            )
        return curve.model_copy(update={"points": tuple(points[size] for size in sorted(points))})

    def _score(self, curve: Curve, size: int) -> tuple[float, bool]:
        """Between two measured sizes it follows the estimates, or else a straight line."""
        measured = {point.size: point.mean for point in curve.points}
        if size in measured:
            return measured[size], True
        shape = self._shape(curve)
        offsets = {0: 0.0} | {at: mean - _between(shape, at) for at, mean in measured.items()}
        return _between(shape, size) + _between(offsets, size), False

    def _shape(self, curve: Curve) -> dict[int, float]:
        """Beyond the search's own sizes, the race shows how its model fares."""
        own = {point.size: point.mean for point in curve.points} | curve.estimates
        raced = self._raced.get(curve.model.name, ())
        return {0: self._baseline} | own | {it.size: it.mean for it in raced if it.size > max(own)}


def _front_of(curve: Curve, order: Sequence[int]) -> Front:
    known = curve.fronts[-1] if curve.fronts else Front.of([it.subset for it in curve.points], [])
    return known.followed_by(order)


def _between(values: dict[int, float], size: int) -> float:
    sizes = sorted(values)
    return float(np.interp(np.log1p(size), np.log1p(sizes), [values[at] for at in sizes]))
