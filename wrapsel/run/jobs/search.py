"""Scores against size for the auto method.

Each inner fold ranks the features without its test rows, so a small subset's score is as honest
as that of all columns, and the two can be compared.
"""

from dataclasses import dataclass
from typing import Literal

from wrapsel.errors import WrapselError
from wrapsel.models.families import fitting_effort
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import Fold
from wrapsel.records.selection import Curve, Point
from wrapsel.run.cross_validator import NO_ROWS, Bench
from wrapsel.run.jobs.base import Job
from wrapsel.run.searching import search
from wrapsel.run.study import Study, is_late

Route = Literal["filters", "elimination", "forward", "backward"]
_FOLDS_WITHIN = 3
# Backward search reorders only this many of the best-screened features.
_BACKWARD_HEAD = 30
# It goes by neighbours, whose cost grows with the square of the rows, so it takes a sample.
_BACKWARD_ROWS = 2_000
_BACKWARD_CLASS_ROWS = 500


@dataclass(frozen=True)
class WalkJob(Job[Curve]):
    """Walks down the sizes along one route."""

    stage = "select"
    result_type = Curve

    route: Route
    estimator: ModelSummary
    """Ranks the features."""
    model: ModelSummary
    """Scores the subsets."""
    orders: tuple[tuple[int, ...], ...]
    """The features to start from, for each inner fold and then for all rows."""
    sizes: tuple[int, ...]
    give_up: float = float("inf")
    """Stop once two sizes in a row score this far below the best."""
    needed: bool = False
    """Score the first size even when the time is up."""

    @property
    def label(self) -> str:
        return f"{self.route}-{self.model.name}"

    @property
    def effort(self) -> float:
        return len(self.sizes) * fitting_effort(self.model)

    def run(self, study: Study) -> Curve:
        if is_late(self.deadline) and not self.needed:
            return Curve(route=self.route, model=self.model, cut_short=True)
        splits = [*study.inner_folds(self.part), Fold(study.rows(self.part), NO_ROWS)]
        seed = study.seed(self.model.name, self.part)
        orders = [
            self._start(study, *start, seed) for start in zip(splits, self.orders, strict=True)
        ]
        sizes = sorted(self.sizes, reverse=self.route != "filters")
        benches = [
            Bench(study, split, study.top(order, max(sizes)), seed)
            for split, order in zip(splits, orders, strict=True)
        ]
        points: list[Point] = []
        late = False
        for size in sizes:
            subsets = [study.top(order, size) for order in orders]
            if self.route == "elimination":
                ranked = zip(benches, subsets, strict=True)
                orders = [tuple(bench.rank(self.estimator, subset)) for bench, subset in ranked]
                subsets = orders
            points.append(self._point(benches, subsets))
            if (late := is_late(self.deadline)) or self._is_hopeless(points):
                break
        return Curve(
            route=self.route,
            model=self.model,
            points=tuple(sorted(points, key=lambda point: point.size)),
            pool=0 if self.route == "filters" else len(self.orders[-1]),
            error=benches[0].error,
            cut_short=late,
        )

    def _start(
        self, study: Study, split: Fold, order: tuple[int, ...], seed: int
    ) -> tuple[int, ...]:
        if (self.route != "forward" and self.route != "backward") or is_late(self.deadline):
            return order
        forced = len(study.forced)
        head = order if self.route == "forward" else order[: forced + _BACKWARD_HEAD]
        size = min(max(self.sizes), len(head)) if self.route == "forward" else max(1, forced)
        rows = split.train
        if self.route == "backward":
            per_class = 2 * _BACKWARD_CLASS_ROWS // max(2, study.metric.n_classes)
            rows = rows[study.rule.take(rows).sample(_BACKWARD_ROWS, seed, per_class)]
        try:
            folds = study.folds_within(rows, _FOLDS_WITHIN, seed)
            found = search(
                study, folds, head, self.estimator, self.route, (size, size), seed, self.deadline
            )
        except WrapselError:  # too few rows or too little time: the filters' order still serves
            return order
        return (*found.order, *order[len(head) :])

    def _point(self, benches: list[Bench], subsets: list[tuple[int, ...]]) -> Point:
        scored = zip(benches[:-1], subsets, strict=False)
        return Point(
            size=len(subsets[-1]),
            scores=tuple(bench.score(self.model, subset) for bench, subset in scored),
            subset=subsets[-1],
            fold_subsets=tuple(subsets[:-1]),
        )

    def _is_hopeless(self, points: list[Point]) -> bool:
        floor = max(point.mean for point in points) - self.give_up
        return all(point.mean < floor for point in points[-2:])


@dataclass(frozen=True)
class RaceJob(WalkJob):
    """A family's first showing: a few sizes of the filters' order."""

    stage = "race"

    @property
    def label(self) -> str:
        return self.model.name
