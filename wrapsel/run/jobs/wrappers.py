"""Scores against size for a named method."""

from dataclasses import dataclass

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import Fold
from wrapsel.records.selection import Curve, Point
from wrapsel.run.cross_validator import (
    Bench,
)
from wrapsel.run.jobs.base import Job
from wrapsel.run.searching import Found, search
from wrapsel.run.study import Study, is_late

_MOST_VERIFIED = 16


@dataclass(frozen=True)
class WrapperJob(Job[Curve]):
    """One named method. Its subsets are scored again if the published model is another."""

    stage = "select"
    result_type = Curve

    method: str
    estimator: ModelSummary
    model: ModelSummary
    features: tuple[int, ...]
    sizes: tuple[int, int]

    @property
    def label(self) -> str:
        return self.method

    def run(self, study: Study) -> Curve:
        folds, seed = study.inner_folds(self.part), study.seed(self.method, self.part)
        low, high = (min(size, len(self.features)) for size in self.sizes)
        try:
            found = search(
                study,
                folds,
                self.features,
                self.estimator,
                self.method,
                (low, high),
                seed,
                self.deadline,
            )
        except SettingsError:
            if not is_late(self.deadline):
                raise
            found = Found(self.features, {}, high, "", stopped=True)
        points = [point for size, point in found.points.items() if low <= size <= high]
        if found.stopped:
            points = [point for point in points if not np.isnan(point.scores).any()]
        if self.method == "stepwise" and not study.settings.has_size_rule:
            points = [found.points[found.own_size]] if points else []
        if not points:
            subset = study.top(found.order, int(np.clip(found.own_size, low, high)))
            points = [Point(size=len(subset), scores=(), subset=subset)]
        if self.estimator != self.model or not points[0].scores:
            points = self._verified(study, folds, _thinned(points, found.own_size), seed)
        return Curve(
            route=self.method,
            model=self.model,
            points=tuple(points),
            pool=len(self.features),
            scorer=found.scorer,
            cut_short=found.stopped,
        )

    def _verified(
        self, study: Study, folds: list[Fold], points: list[Point], seed: int
    ) -> list[Point]:
        benches = [Bench(study, fold, self.features, seed) for fold in folds]
        verified = []
        for point in reversed(points):
            scores = tuple(bench.score(self.model, point.subset) for bench in benches)
            verified.append(point.model_copy(update={"scores": scores}))
            if is_late(self.deadline):
                break
        if not any(np.isfinite(point.mean) for point in verified):
            raise SettingsError(
                f"The model {self.model.name!r} failed on every subset ({benches[0].error}). "
                "Check its parameters."
            )
        return verified[::-1]


def _thinned(points: list[Point], own_size: int) -> list[Point]:
    """Sizes spread evenly on a log scale, with the search's own."""
    places = set(np.geomspace(1, len(points), _MOST_VERIFIED).round().astype(int) - 1)
    keep = range(len(points)) if len(points) <= _MOST_VERIFIED else places
    return [point for at, point in enumerate(points) if at in keep or point.size == own_size]
