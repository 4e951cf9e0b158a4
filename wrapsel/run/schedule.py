"""Runs the same search in every outer fold and on all training rows, stage by stage."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice, Curve
from wrapsel.run import plan
from wrapsel.run.choice import best_at, best_of, scored, winner
from wrapsel.run.jobs.assess import AssessJob, TuneJob
from wrapsel.run.jobs.base import Job
from wrapsel.run.jobs.screen import Screen, ScreenJob, merge
from wrapsel.run.jobs.search import NestedSearchJob, RaceJob, SearchJob
from wrapsel.run.jobs.steady import SteadyJob
from wrapsel.run.selection import Selection
from wrapsel.run.significance import margin_for, tested_fold
from wrapsel.run.stoppable import own_models
from wrapsel.run.study import FINAL, Study
from wrapsel.scoring.metric import Predictions
from wrapsel.search.margin import Margin

RunJobs = Callable[[Sequence[Job[Any]]], Sequence[Any]]
"""Runs one stage's jobs, anywhere and in any order, and returns their results in order."""

# The share of the budget that may be spent by the end of each stage.
_BUDGET_SHARES = {"screen": 0.15, "race": 0.4, "tune": 0.5, "select": 0.75, "assess": 0.8}
# A race's sizes are coarse and its models untuned, so a family this many margins behind goes on.
_RACE_SLACK = 8
# Tuning and searching cost more with each family, and the winner is seldom placed lower.
_MOST_TUNED = 3
_MOST_SEARCHED = 2


@dataclass
class _Part:
    """What is known so far about one outer fold, or about all training rows."""

    number: int
    margin: Margin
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
        self._started = time.time()
        self._seconds: dict[str, float] = {}

    def run(self, nested: bool = True) -> Selection:
        study = self._study
        parts = self._screen([FINAL, *range(len(study.outer_folds) if nested else 0)])
        select = self._select_auto if study.settings.is_auto else self._select_named
        final, *outer = self._assess(parts, select(parts))
        return Selection(
            study=study,
            screen=parts[0].screen,
            curves=parts[0].curves,
            fresh=final.choice,
            choice=self._steadied(parts[0], final.choice),
            baseline=self._baseline(parts[0], final.choice),
            null_score=parts[0].margin.baseline,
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
            ScreenJob(
                part,
                name,
                study.settings.is_auto,
                deadline=self._deadline("screen", needed=at == 0),
            )
            for part in numbers
            for at, name in enumerate(plan.filters(study))
        ]
        results = self._by_part(jobs)
        return [
            _Part(part, margin_for(study, part), merge(study, results[part])) for part in numbers
        ]

    def _select_auto(self, parts: list[_Part]) -> list[Choice]:
        """Race the families, tune the leaders, and search with the best of them."""
        self._race(parts)
        results = self._tuned(parts, self._deadline("tune"))
        for part in parts:
            tuned = results.get(part.number, [])
            part.curves += [_lone(choice) for choice in tuned if choice not in part.leaders]
            part.leaders = _contenders(tuned, part.margin)[:_MOST_SEARCHED]
        self._draw(parts, self._nested_searches)
        return [winner(self._study, part.curves, part.margin) for part in parts]

    def _select_named(self, parts: list[_Part]) -> list[Choice]:
        """Each method picks a size on its own curve; several picks then meet on equal terms."""
        study = self._study
        self._draw(parts, self._named_searches)
        for part in parts:
            part.leaders = [winner(study, [curve], part.margin) for curve in part.curves]
        if len(parts[0].leaders) == 1:
            return [part.leaders[0] for part in parts]
        tuned = self._tuned(parts, self._deadline("assess"))
        return [winner(study, [*map(_lone, tuned[part.number])], part.margin) for part in parts]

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
            top = max((choice.point.mean for choice in bests), default=0.0)
            floor = top - _RACE_SLACK * part.margin.at(top)
            part.leaders = [it for it in _ranked(bests) if it.point.mean >= floor][:_MOST_TUNED]

    def _tuned(self, parts: list[_Part], deadline: float | None) -> dict[int, list[Choice]]:
        return self._by_part(
            [
                TuneJob(part.number, leader, self._variants(leader), deadline=deadline)
                for part in parts
                for leader in part.leaders
            ]
        )

    def _draw(self, parts: list[_Part], plan_jobs: Callable[[_Part], Iterator[Job[Curve]]]) -> None:
        results = self._by_part([job for part in parts for job in plan_jobs(part)])
        for part in parts:
            part.curves += results.get(part.number, [])

    def _nested_searches(self, part: _Part) -> Iterator[Job[Curve]]:
        study, deadline = self._study, self._deadline("select")
        for leader in part.leaders:
            start, model = _start_size(part, leader), leader.model
            for method, estimator in plan.searches(study, model, start):
                pool, sizes = plan.reach(study, method, start)
                orders = tuple(order[:pool] for order in part.screen.orders)
                yield NestedSearchJob(
                    part.number, method, estimator, model, orders, sizes, deadline=deadline
                )

    def _named_searches(self, part: _Part) -> Iterator[Job[Curve]]:
        study, (entrant,) = self._study, self._entrants.values()
        model, deadline = entrant.variants[0], self._deadline("select")
        for method in dict.fromkeys(study.settings.method):
            pool, sizes = plan.named_reach(study, method, part.screen.significant)
            estimator, orders = plan.guide(study) or model, (part.screen.order[:pool],)
            yield SearchJob(part.number, method, estimator, model, orders, sizes, deadline=deadline)

    def _assess(self, parts: list[_Part], choices: list[Choice]) -> list[Assessment]:
        jobs = []
        for part, choice in zip(parts, choices, strict=True):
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
        job = SteadyJob(FINAL, fresh, subset, part.margin, deadline=self._deadline("assess"))
        choice: Choice = self._by_part([job])[FINAL][0]
        return choice

    def _baseline(self, part: _Part, final: Choice) -> ModelSummary:
        """The model that does best on every feature; for a named method, the published one."""
        choices = scored(part.curves) if self._study.settings.is_auto else [final]
        return best_at(choices, max(choice.point.size for choice in choices)).model

    def _variants(self, choice: Choice) -> tuple[ModelSummary, ...]:
        return self._entrants[choice.model.name].variants

    def _deadline(self, stage: str, needed: bool = False) -> float | None:
        """A job that the run cannot do without has none."""
        budget = self._study.settings.budget
        return None if needed or not budget else self._started + budget * _BUDGET_SHARES[stage]

    def _by_part(self, jobs: Sequence[Job[Any]]) -> dict[int, list[Any]]:
        started, order = time.time(), list(range(len(jobs)))
        # Long jobs start first, so that short ones fill the stage's end and no worker idles.
        # Under a budget the plan's own order holds, in which what matters most comes first.
        if not self._study.settings.budget:
            order.sort(key=lambda at: -jobs[at].effort(self._study))
        done = dict(
            zip(order, self._run_jobs([jobs[at] for at in order]) if jobs else [], strict=True)
        )
        results: dict[int, list[Any]] = {}
        for at, job in enumerate(jobs):
            results.setdefault(job.part, []).append(done[at])
            self._seconds[job.stage] = time.time() - started
        return results


def _ranked(choices: Sequence[Choice]) -> list[Choice]:
    return sorted(choices, key=lambda choice: -choice.point.mean)


def _contenders(choices: Sequence[Choice], margin: Margin) -> list[Choice]:
    """Those that are not clearly worse than the best, best first."""
    ranked = _ranked(choices)
    return [
        it for it in ranked if not margin.is_clearly_worse(it.point.scores, ranked[0].point.scores)
    ]


def _start_size(part: _Part, leader: Choice) -> int:
    """The screen's size: as wide as the family does well on, and well above its best size."""
    raced = scored([curve for curve in part.curves if curve.model.name == leader.model.name][:1])
    sound = max(choice.point.size for choice in _contenders(raced, part.margin))
    return min(max(sound, plan.HEADROOM * leader.point.size), raced[-1].point.size)


def _lone(choice: Choice) -> Curve:
    return Curve(route=choice.route, model=choice.model, points=(choice.point,))


def _predictions(assessment: Assessment) -> Predictions:
    if not assessment.proba:
        return Predictions(np.array(assessment.point))
    return Predictions(np.array(assessment.point, dtype=np.intp), np.array(assessment.proba))
