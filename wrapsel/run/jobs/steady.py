"""Keeps the live version's features unless a change brings a real gain or a smaller set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wrapsel.records.objective import FloatArray
from wrapsel.records.selection import Choice, Point
from wrapsel.run.cross_validator import Bench
from wrapsel.run.jobs.base import Job
from wrapsel.run.significance import paired_error
from wrapsel.run.study import Study, is_late

# In metric units. A gain must also pass two standard errors, unless it is plainly large.
_REAL_GAIN = 0.005
_PLAIN_GAIN = 0.02
# A new subset this much smaller than the live one replaces it if it does as well.
_MUCH_SMALLER = 0.6
_MOST_MOVES = 5
_MOST_TRIED = 8


@dataclass(frozen=True)
class SteadyJob(Job[Choice]):
    """Only for the final part: the live subset has seen the outer folds' test rows."""

    stage = "steady"
    result_type = Choice

    fresh: Choice
    live: tuple[int, ...]
    unit: float
    sizes: tuple[int, int]
    """The smallest and the largest size that the settings allow."""

    def run(self, study: Study) -> Choice:
        trial = _Trial(study, self)
        fresh, subset = self.fresh.point.subset, self.live
        if len(fresh) <= _MUCH_SMALLER * len(subset) and trial.gain(fresh, subset) >= 0:
            return self._noted(self.fresh, "A much smaller subset does as well as the live one.")
        for _ in range(_MOST_MOVES):
            if not trial.clearly_beats(fresh, subset) or is_late(self.deadline):
                break
            missing = [feature for feature in fresh if feature not in subset][:_MOST_TRIED]
            grown = [(*subset, feature) for feature in missing]
            subset = max(grown, key=trial.mean, default=subset)
        if trial.clearly_beats(fresh, subset):
            return self._noted(self.fresh, "A new subset is clearly better than the live one.")
        subset = self._shrunk(trial, study, subset)
        if not self.sizes[0] <= len(subset) <= self.sizes[1] or not study.affords(subset):
            return self._noted(self.fresh, "The live subset does not fit the size settings.")
        point = Point(size=len(subset), scores=tuple(trial.scores(subset)), subset=subset)
        same = set(subset) == set(self.live)
        note = "No change gave a real gain." if same else "The live subset was amended."
        return Choice(route="live subset", model=self.fresh.model, point=point, note=note)

    def _shrunk(self, trial: "_Trial", study: Study, subset: tuple[int, ...]) -> tuple[int, ...]:
        """Drop live features that the fresh search passed over and that add nothing."""
        needed = {*self.fresh.point.subset, *study.forced}
        weakest = [feature for feature in reversed(subset) if feature not in needed]
        amended = subset != self.live
        for feature in weakest[: 2 * _MOST_TRIED]:
            smaller = tuple(other for other in subset if other != feature)
            if len(smaller) < self.sizes[0] or is_late(self.deadline):
                break
            # Chance alone makes half of all idle features look harmful, so an untouched subset
            # shrinks only on every fold's word.
            gains = trial.scores(smaller) - trial.scores(subset)
            if (gains.mean() >= -_REAL_GAIN * self.unit / 5) if amended else (gains >= 0).all():
                subset = smaller
        return subset

    @staticmethod
    def _noted(choice: Choice, note: str) -> Choice:
        return choice.model_copy(update={"note": note})


class _Trial:
    """Scores fixed subsets on the inner folds, each once."""

    def __init__(self, study: Study, job: SteadyJob) -> None:
        features, seed = [*job.live, *job.fresh.point.subset], study.seed("steady")
        self._benches = [Bench(study, fold, features, seed) for fold in study.inner_folds(job.part)]
        self._job = job
        self._known: dict[frozenset[int], FloatArray] = {}

    def scores(self, subset: Sequence[int]) -> FloatArray:
        key = frozenset(subset)
        if key not in self._known:
            scores = [bench.score(self._job.fresh.model, subset) for bench in self._benches]
            self._known[key] = np.nan_to_num(scores, nan=-1e100)
        return self._known[key]

    def mean(self, subset: Sequence[int]) -> float:
        return float(self.scores(subset).mean())

    def gain(self, subset: Sequence[int], over: Sequence[int]) -> float:
        return self.mean(subset) - self.mean(over)

    def clearly_beats(self, subset: Sequence[int], other: Sequence[int]) -> bool:
        noise = 2 * paired_error(self.scores(subset), self.scores(other))
        unit = self._job.unit
        return self.gain(subset, other) > np.clip(noise, _REAL_GAIN * unit, _PLAIN_GAIN * unit)
