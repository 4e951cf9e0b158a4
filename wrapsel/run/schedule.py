"""Runs the same search in every outer fold and on all training rows, stage by stage."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice, Curve
from wrapsel.run import plan
from wrapsel.run.choice import best_of, scored, winner
from wrapsel.run.jobs.assess import AssessJob, TuneJob
from wrapsel.run.jobs.base import Job
from wrapsel.run.jobs.screen import Screen, ScreenJob, merge
from wrapsel.run.jobs.search import RaceJob, WalkJob
from wrapsel.run.jobs.steady import SteadyJob
from wrapsel.run.jobs.wrappers import WrapperJob
from wrapsel.run.selection import Selection
from wrapsel.run.significance import null_score, tested_fold
from wrapsel.run.stoppable import own_models
from wrapsel.run.study import FINAL, Study
from wrapsel.scoring.metric import Predictions

RunJobs = Callable[[Sequence[Job[Any]]], Sequence[Any]]
"""Runs one stage's jobs, anywhere and in any order, and returns their results in order."""

# The share of the budget that may be spent by the end of each stage.
_BUDGET_SHARES = {"screen": 0.15, "race": 0.4, "tune": 0.5, "select": 0.75, "assess": 0.8}
# In metric units: how far behind the leader a family may be and still go on, after the race and
# after tuning; and how far below its best a walk may fall before it stops.
_RACE_MARGIN = 0.04
_TUNED_MARGIN = 0.015
_GIVE_UP = 0.03
_MOST_TUNED = 3
_MOST_WALKED = 2


@dataclass
class _Part:
    """What is known so far about one outer fold, or about all training rows."""

    number: int
    null_score: float
    screen: Screen
    curves: list[Curve] = field(default_factory=list)
    leaders: list[Choice] = field(default_factory=list)


class Schedule:
    """One run's jobs. `live` names the columns of the live version, if there is one."""

    def __init__(self, study: Study, run_jobs: RunJobs, live: Sequence[str] = ()) -> None:
        self._study = study
        self._run_jobs = run_jobs
        self._live = live
        self._entrants = {entrant.name: entrant for entrant in plan.entrants(study)}
        self._sizes = plan.size_limits(study)
        self._is_auto = study.settings.method == ("auto",)
        self._started = time.time()
        self._seconds: dict[str, float] = {}

    def run(self, nested: bool = True) -> Selection:
        study = self._study
        parts = self._screen([FINAL, *range(len(study.outer_folds) if nested else 0)])
        if self._is_auto:
            self._race(parts)
            self._tune(parts)
        self._select(parts)
        if len(study.settings.method) > 1:
            self._compare_methods(parts)
        final, *outer = self._assess(parts)
        return Selection(
            study=study,
            screen=parts[0].screen,
            curves=parts[0].curves,
            fresh=final.choice,
            choice=self._steadied(parts[0], final.choice),
            baseline=self._baseline(parts[0], final.choice),
            null_score=parts[0].null_score,
            fold_choices=[assessment.choice for assessment in outer],
            tested=[
                tested_fold(study, fold, _predictions(assessment))
                for fold, assessment in zip(study.outer_folds, outer, strict=False)
            ],
            seconds=self._seconds,
            cut_short=any(curve.cut_short for part in parts for curve in part.curves),
        )

    def _screen(self, numbers: list[int]) -> list[_Part]:
        study = self._study
        jobs = [
            ScreenJob(part, name, self._is_auto, deadline=self._deadline("screen", needed=at == 0))
            for part in numbers
            for at, name in enumerate(plan.filters(study))
        ]
        results = self._by_part(jobs)
        return [
            _Part(part, null_score(study, part), merge(study, results[part])) for part in numbers
        ]

    def _race(self, parts: list[_Part]) -> None:
        # The first family always finishes, but a user's own model may be too slow for that.
        finishes = not own_models(self._study.settings)
        jobs = [
            RaceJob(
                part.number,
                "filters",
                entrant.variants[0],
                entrant.variants[0],
                tuple(order[: max(entrant.widest, self._sizes[0])] for order in part.screen.orders),
                plan.race_sizes(self._study, part.screen.significant, entrant.widest),
                needed=at == 0,
                deadline=self._deadline("race", needed=at == 0 and finishes),
            )
            for part in parts
            for at, entrant in enumerate(self._entrants.values())
        ]
        results = self._by_part(jobs)
        for part in parts:
            part.curves = results[part.number]
            bests = [best_of(points) for curve in part.curves if (points := scored([curve]))]
            part.leaders = self._leading(part, bests, _RACE_MARGIN)[:_MOST_TUNED]

    def _tuned(self, parts: list[_Part], deadline: float | None) -> dict[int, list[Choice]]:
        return self._by_part(
            [
                TuneJob(part.number, leader, self._variants(leader), deadline=deadline)
                for part in parts
                for leader in part.leaders
            ]
        )

    def _compare_methods(self, parts: list[_Part]) -> None:
        """Each method picks a size on its own curve; the picks then meet on equal terms."""
        for part in parts:
            part.leaders = [self._winner(part, [curve]) for curve in part.curves]
        results = self._tuned(parts, self._deadline("assess"))
        for part in parts:
            part.leaders = results[part.number]

    def _tune(self, parts: list[_Part]) -> None:
        results = self._tuned(parts, self._deadline("tune"))
        for part in parts:
            tuned = results.get(part.number, [])
            part.curves += [_lone(choice) for choice in tuned if choice not in part.leaders]
            part.leaders = self._leading(part, tuned, _TUNED_MARGIN)[:_MOST_WALKED]

    def _select(self, parts: list[_Part]) -> None:
        planned = self._walks if self._is_auto else self._wrappers
        results = self._by_part([job for part in parts for job in planned(part)])
        for part in parts:
            part.curves += results.get(part.number, [])

    def _walks(self, part: _Part) -> list[Job[Curve]]:
        jobs: list[Job[Curve]] = []
        for leader in part.leaders:
            start, unit = self._start_size(part, leader), self._unit(part, leader)
            for route, estimator in plan.routes(self._study, leader.model.name, start):
                pool, largest = plan.reach(route, start, self._sizes[0])
                orders = tuple(order[:pool] for order in part.screen.orders)
                sizes = plan.walk_sizes(self._study, min(largest, len(orders[-1])))
                models = (estimator or leader.model, leader.model)
                walk = WalkJob(part.number, route, *models, orders, sizes, _GIVE_UP * unit)
                jobs.append(replace(walk, deadline=self._deadline("select")))
        return jobs

    def _start_size(self, part: _Part, leader: Choice) -> int:
        """The screen's size: as wide as the family does well on, and twice its best size."""
        raced = scored(
            [curve for curve in part.curves if curve.model.name == leader.model.name][:1]
        )
        floor = best_of(raced).point.mean - _TUNED_MARGIN * self._unit(part, leader)
        sound = max(choice.point.size for choice in raced if choice.point.mean >= floor)
        return min(max(sound, 2 * leader.point.size), max(choice.point.size for choice in raced))

    def _wrappers(self, part: _Part) -> list[Job[Curve]]:
        study, (entrant,) = self._study, self._entrants.values()
        named, model = study.settings.estimator, entrant.variants[0]
        estimator = plan.summary(named) if named and study.settings.model else model
        return [
            WrapperJob(
                part.number,
                method,
                estimator,
                model,
                part.screen.order[: plan.screen_size(study, method, part.screen.significant)],
                plan.named_sizes(method, self._sizes, len(study.features)),
                deadline=self._deadline("select"),
            )
            for method in dict.fromkeys(study.settings.method)
        ]

    def _assess(self, parts: list[_Part]) -> list[Assessment]:
        jobs = []
        for part in parts:
            picks = [] if self._is_auto else [_lone(leader) for leader in part.leaders]
            choice = self._winner(part, picks or part.curves)
            others = () if self._study.is_small else (leader.model for leader in part.leaders)
            rivals = (*self._variants(choice), *others)
            jobs.append(AssessJob(part.number, choice, rivals, deadline=self._deadline("assess")))
        return [assessment for (assessment,) in self._by_part(jobs).values()]

    def _steadied(self, part: _Part, fresh: Choice) -> Choice:
        study = self._study
        owner = {name: at for at in range(len(study.features)) for name in study.names_of([at])}
        live = [owner[name] for name in self._live if name in owner]
        subset = tuple(dict.fromkeys([*study.forced, *live]))
        if not live or set(subset) == set(fresh.point.subset):
            return fresh
        unit, deadline = self._unit(part, fresh), self._deadline("assess")
        job = SteadyJob(FINAL, fresh, subset, unit, self._sizes, deadline=deadline)
        choice: Choice = self._by_part([job])[FINAL][0]
        return choice

    def _baseline(self, part: _Part, final: Choice) -> ModelSummary:
        """The model that does best on every feature; for a named method, the published one."""
        choices = scored(part.curves) if self._is_auto else [final]
        widest = max(choice.point.size for choice in choices)
        return best_of([choice for choice in choices if choice.point.size == widest]).model

    def _winner(self, part: _Part, curves: Sequence[Curve]) -> Choice:
        significant = part.screen.order[: part.screen.significant]
        return winner(self._study, curves, part.null_score, significant)

    def _leading(self, part: _Part, choices: Sequence[Choice], margin: float) -> list[Choice]:
        ranked = sorted(choices, key=lambda choice: -choice.point.mean)
        return [
            choice
            for choice in ranked
            if choice.point.mean >= ranked[0].point.mean - margin * self._unit(part, ranked[0])
        ]

    def _variants(self, choice: Choice) -> tuple[ModelSummary, ...]:
        return self._entrants[choice.model.name].variants

    def _unit(self, part: _Part, choice: Choice) -> float:
        return self._study.metric.unit(choice.point.mean, part.null_score)

    def _deadline(self, stage: str, needed: bool = False) -> float | None:
        """A job that the run cannot do without has none."""
        budget = self._study.settings.budget
        return None if needed or not budget else self._started + budget * _BUDGET_SHARES[stage]

    def _by_part(self, jobs: Sequence[Job[Any]]) -> dict[int, list[Any]]:
        started, order = time.time(), list(range(len(jobs)))
        # Long jobs start first, so that short ones fill the stage's end and no worker idles.
        # Under a budget the plan's own order holds, in which what matters most comes first.
        if not self._study.settings.budget:
            order.sort(key=lambda at: -jobs[at].effort * len(self._study.rows(jobs[at].part)))
        done = dict(
            zip(order, self._run_jobs([jobs[at] for at in order]) if jobs else [], strict=True)
        )
        results: dict[int, list[Any]] = {}
        for at, job in enumerate(jobs):
            results.setdefault(job.part, []).append(done[at])
            self._seconds[job.stage] = time.time() - started
        return results


def _lone(choice: Choice) -> Curve:
    return Curve(route=choice.route, model=choice.model, points=(choice.point,))


def _predictions(assessment: Assessment) -> Predictions:
    if not assessment.proba:
        return Predictions(np.array(assessment.point))
    return Predictions(np.array(assessment.point, dtype=np.intp), np.array(assessment.proba))
