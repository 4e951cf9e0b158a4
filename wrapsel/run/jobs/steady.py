"""Keeps the live version's features unless they are clearly worse than a new search's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wrapsel.records.objective import FloatArray
from wrapsel.records.selection import Choice, Point
from wrapsel.run import plan
from wrapsel.run.cross_validator import EncodedFold
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import Study, is_late
from wrapsel.search.margin import Margin

Features = tuple[int, ...]
Scores = Callable[[Features], FloatArray]


@dataclass(frozen=True)
class SteadyJob(Job[Choice]):
    """Only for the final part: the live subset has seen the outer folds' test rows."""

    stage = "steady"
    result_type = Choice

    fresh: Choice
    live: Features
    margin: Margin

    def run(self, study: Study) -> Choice:
        fresh, (low, high) = self.fresh.point.subset, plan.size_limits(study)
        features, seed = sorted({*self.live, *fresh}), study.seed("steady")
        folds = [EncodedFold(study, fold, features, seed) for fold in study.inner_folds(self.part)]

        @cache
        def scores(subset: Features) -> FloatArray:
            return np.nan_to_num(
                [fold.score(self.fresh.model, subset) for fold in folds], nan=-1e100
            )

        is_smaller = plan.HEADROOM * len(fresh) <= len(self.live)
        if is_smaller and scores(fresh).mean() >= scores(self.live).mean():
            return self._noted("A much smaller subset does as well as the live one.")
        subset = self._grown(scores)
        if self.margin.is_clearly_worse(scores(subset), scores(fresh)):
            return self._noted("A new subset is clearly better than the live one.")
        subset = self._shrunk(subset, scores, [*fresh, *study.forced], low)
        if not low <= len(subset) <= high or set(study.affordable(subset)) != set(subset):
            return self._noted("The live subset does not fit the size settings.")
        point = Point(size=len(subset), scores=tuple(scores(subset)), subset=subset)
        note = (
            "No change gave a real gain." if subset == self.live else "The live subset was amended."
        )
        return Choice(route="live subset", model=self.fresh.model, point=point, note=note)

    def _grown(self, scores: Scores) -> Features:
        """Add the new search's features, the most helpful first, until the gap closes."""
        fresh, subset = self.fresh.point.subset, self.live

        def lags() -> bool:
            late = is_late(self.deadline)
            return not late and self.margin.is_clearly_worse(scores(subset), scores(fresh))

        missing = [feature for feature in fresh if feature not in subset][: plan.DEPTH]
        gains = {feature: scores((*subset, feature)).mean() for feature in missing if lags()}
        for feature in sorted(gains, key=lambda feature: -gains[feature]):
            subset = (*subset, feature) if lags() else subset
        return subset

    def _shrunk(
        self, subset: Features, scores: Scores, needed: Sequence[int], low: int
    ) -> Features:
        """Drop live features that the new search passed over and that add nothing."""
        amended, start = subset != self.live, scores(subset).mean()
        for feature in [feature for feature in subset[::-1] if feature not in needed][: plan.DEPTH]:
            smaller = tuple(other for other in subset if other != feature)
            if len(smaller) < low or is_late(self.deadline):
                break
            # Chance alone makes half of all idle features look harmful, so an untouched subset
            # shrinks only on every fold's word.
            unmissed = (scores(smaller) >= scores(subset)).all()
            if unmissed or (amended and self.margin.is_as_good(scores(smaller).mean(), start)):
                subset = smaller
        return subset

    def _noted(self, note: str) -> Choice:
        return self.fresh.model_copy(update={"note": note})
