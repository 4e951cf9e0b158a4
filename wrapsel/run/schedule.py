"""Runs the same search in every outer fold and on all training rows, stage by stage."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice, Curve, Screen, Searched, SearchedPart
from wrapsel.run import plan
from wrapsel.run.choice import best_at, best_of, scored, winner
from wrapsel.run.jobs.assess import AssessJob, TuneJob
from wrapsel.run.jobs.base import Job
from wrapsel.run.jobs.screen import ScreenJob, merge
from wrapsel.run.jobs.search import NestedSearchJob, RaceJob, SearchJob, SizeJob
from wrapsel.run.jobs.steady import SteadyJob
from wrapsel.run.jobs.trees import TreeSearchJob
from wrapsel.run.selection import Selection
from wrapsel.run.significance import margin_for, tested_fold
from wrapsel.run.study import FINAL, Study
from wrapsel.scoring.metric import Predictions
from wrapsel.search.margin import FAR, FAR_WHEN_TUNED, Margin

RunJobs = Callable[[Sequence[Job[Any]]], Sequence[Any]]
"""Runs one stage's jobs, anywhere and in any order, and returns their results in order."""

# The share of the budget that may be spent by the end of each stage.
_BUDGET_SHARES = {"screen": 0.15, "race": 0.4, "tune": 0.5, "select": 0.75}
_LAST_SHARE = 0.8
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
        self._started = time.time()
        self._seconds: dict[str, float] = {}

    def run(self, nested: bool = True, earlier: Searched | None = None) -> Selection:
        """`earlier` is the search of a run that differed only in the size that it asked for."""
        study, searched = self._study, None
        numbers = [FINAL, *range(len(study.outer_folds) if nested else 0)]
        if study.settings.is_auto:
            parts = self._resumed(earlier, numbers) or self._searched(self._screen(numbers))
            records = (
                SearchedPart(
                    number=it.number, screen=it.screen, curves=(*it.curves,), leaders=(*it.leaders,)
                )
                for it in parts
            )
            searched, choices = Searched(parts=tuple(records)), self._sized(parts)
        else:
            choices = self._select_named(parts := self._screen(numbers))
        final, *outer = self._assess(parts, choices)
        cut_short = any(curve.cut_short for part in parts for curve in part.curves)
        return Selection(
            study=study,
            screen=parts[0].screen,
            curves=parts[0].curves,
            fresh=final.choice,
            choice=self._steadied(parts[0], final.choice),
            baseline=self._baseline(parts[0], final.choice),
            margin=parts[0].margin,
            fold_choices=[assessment.choice for assessment in outer],
            tested=[
                tested_fold(study, fold, _predictions(assessment))
                for fold, assessment in zip(study.outer_folds, outer, strict=False)
            ],
            seconds=self._seconds,
            cut_short=cut_short,
            searched=None if cut_short else searched,
        )

    def _screen(self, numbers: list[int]) -> list[_Part]:
        study = self._study
        results = self._by_part(
            ScreenJob(part, name, study.settings.is_auto, needed=at == 0)
            for part in numbers
            for at, name in enumerate(plan.filters(study))
        )
        return [_Part(at, margin_for(study, at), merge(study, results[at])) for at in numbers]

    def _resumed(self, earlier: Searched | None, numbers: list[int]) -> list[_Part]:
        known = {part.number: part for part in earlier.parts} if earlier else {}
        models = [it.model for part in known.values() for it in part.curves]
        models += [it.model for part in known.values() for it in part.leaders]
        # What a store names is used only if this run would have tried it too.
        allowed = [
            model.model_dump_json() for it in self._entrants.values() for model in it.variants
        ]
        if not known.keys() >= set(numbers) or any(
            it.model_dump_json() not in allowed for it in models
        ):
            return []
        found = (known[number] for number in numbers)
        return [
            _Part(
                it.number,
                margin_for(self._study, it.number),
                it.screen,
                [*it.curves],
                [*it.leaders],
            )
            for it in found
        ]

    def _searched(self, parts: list[_Part]) -> list[_Part]:
        """Race the families, tune the leaders, and search with the best of them."""
        if plan.needs_no_race(self._study):
            self._draw(parts, self._lone_search)
            return parts
        self._draw(parts, self._races)
        for part in parts:
            bests = [best_of(points) for curve in part.curves if (points := scored([curve]))]
            part.leaders = _contenders(bests, part.margin, FAR)[:_MOST_TUNED]
        for part, tuned in zip(parts, self._tuned(parts, "tune"), strict=True):
            part.curves += [_lone(choice) for choice in tuned if choice not in part.leaders]
            part.leaders = _contenders(tuned, part.margin, FAR_WHEN_TUNED)[:_MOST_SEARCHED]
        self._draw(parts, self._nested_searches)
        return parts

    def _sized(self, parts: list[_Part]) -> list[Choice]:
        """Score the sizes that the user asked for, if any, and name each part's winner."""
        jobs = []
        for part in parts:
            families = {leader.model.name for leader in part.leaders} or self._entrants.keys()
            open_curves = [
                it for it in part.curves if it.fronts and it.points and it.model.name in families
            ]
            for curve in open_curves[::-1]:
                if sizes := plan.asked_sizes(self._study, curve.points[-1].size):
                    jobs.append(
                        SizeJob(
                            part.number,
                            curve,
                            part.screen.orders,
                            sizes,
                            needed=curve is open_curves[-1],
                        )
                    )
        results = self._by_part(jobs)
        for part in parts:
            asked = (job.curve for job in jobs if job.part == part.number)
            longer = dict(zip(map(id, asked), results[part.number], strict=True))
            part.curves = [longer.get(id(curve), curve) for curve in part.curves]
        return [winner(self._study, part.curves, part.margin) for part in parts]

    def _select_named(self, parts: list[_Part]) -> list[Choice]:
        """Each method picks a size on its own curve; several picks are then tuned, and meet."""
        study = self._study
        self._draw(parts, self._named_searches)
        for part in parts:
            part.leaders = [winner(study, [curve], part.margin) for curve in part.curves]
        if len(parts[0].leaders) == 1:
            return [part.leaders[0] for part in parts]
        picks = zip(parts, self._tuned(parts, "assess"), strict=True)
        return [winner(study, [*map(_lone, tuned)], part.margin) for part, tuned in picks]

    def _draw(self, parts: list[_Part], plan_jobs: Callable[[_Part], Iterator[Job[Curve]]]) -> None:
        results = self._by_part(job for part in parts for job in plan_jobs(part))
        for part in parts:
            part.curves += results[part.number]

    def _races(self, part: _Part) -> Iterator[Job[Curve]]:
        for at, entrant in enumerate(self._entrants.values()):
            model, orders = entrant.variants[0], part.screen.orders
            sizes = plan.race_sizes(self._study, part.screen.significant, entrant.widest)
            yield RaceJob(part.number, "filters", model, model, orders, sizes, needed=at == 0)

    def _nested_searches(self, part: _Part) -> Iterator[Job[Curve]]:
        for leader in part.leaders:
            yield from self._searches(
                part, leader.model, _start_size(part, leader), leader.point.scores
            )

    def _lone_search(self, part: _Part) -> Iterator[Job[Curve]]:
        (entrant,) = self._entrants.values()
        for job in self._searches(part, entrant.variants[0], entrant.widest):
            yield replace(job, needed=True)

    def _searches(
        self, part: _Part, model: ModelSummary, start: int, bar: tuple[float, ...] = ()
    ) -> Iterator[Job[Curve]]:
        for method, estimator in plan.searches(self._study, model, start):
            pool, sizes = plan.reach(self._study, method, start)
            if method == "boosted":
                orders = tuple(order[: self._study.settings.screen] for order in part.screen.orders)
                yield TreeSearchJob(part.number, method, estimator, model, orders, sizes, bar)
            else:
                orders = tuple(order[:pool] for order in part.screen.orders)
                yield NestedSearchJob(part.number, method, estimator, model, orders, sizes)

    def _named_searches(self, part: _Part) -> Iterator[Job[Curve]]:
        study, (entrant,) = self._study, self._entrants.values()
        for method in dict.fromkeys(study.settings.method):
            pool, sizes = plan.named_reach(study, method, part.screen.significant)
            model, orders = entrant.variants[0], (part.screen.order[:pool],)
            yield SearchJob(part.number, method, plan.guide(study) or model, model, orders, sizes)

    def _tuned(self, parts: list[_Part], within: str) -> list[list[Choice]]:
        jobs = (TuneJob(p.number, it, self._variants(it)) for p in parts for it in p.leaders)
        results = self._by_part(jobs, within)
        return [[tuned.choice for tuned in results[part.number]] for part in parts]

    def _assess(self, parts: list[_Part], choices: list[Choice]) -> list[Assessment]:
        jobs = []
        for part, choice in zip(parts, choices, strict=True):
            others = () if self._study.is_small else (leader.model for leader in part.leaders)
            jobs.append(AssessJob(part.number, choice, (*self._variants(choice), *others)))
        return [assessment for (assessment,) in self._by_part(jobs).values()]

    def _steadied(self, part: _Part, fresh: Choice) -> Choice:
        study = self._study
        owner = {name: at for at in range(len(study.features)) for name in study.names_of([at])}
        live = [owner[name] for name in self._live if name in owner]
        subset = tuple(dict.fromkeys([*study.forced, *live]))
        is_judged = any(
            plan.method_named(it).judges_all for it in study.settings.method if it != "auto"
        )
        if not live or is_judged or set(subset) == set(fresh.point.subset):
            return fresh
        choice: Choice = self._by_part([SteadyJob(FINAL, fresh, subset, part.margin)])[FINAL][0]
        return choice

    def _baseline(self, part: _Part, final: Choice) -> ModelSummary:
        """The model that does best on every feature; for a named method, the published one."""
        choices = scored(part.curves) if self._study.settings.is_auto else [final]
        return best_at(choices, max(choice.point.size for choice in choices)).model

    def _variants(self, choice: Choice) -> tuple[ModelSummary, ...]:
        return self._entrants[choice.model.name].variants

    def _by_part(self, planned: Iterable[Job[Any]], within: str = "") -> dict[int, list[Any]]:
        """Run one stage's jobs, within its own share of the budget unless another is named."""
        started, jobs = time.time(), list(planned)
        results: dict[int, list[Any]] = defaultdict(list)
        if not jobs:
            return results
        order, stage = list(range(len(jobs))), jobs[0].stage
        if budget := self._study.settings.budget:
            # The plan's own order holds, in which what matters most comes first.
            deadline = self._started + budget * _BUDGET_SHARES.get(within or stage, _LAST_SHARE)
            jobs = [replace(job, deadline=deadline) for job in jobs]
        else:
            # Long jobs start first, so that short ones fill the stage's end and no worker idles.
            order.sort(key=lambda at: -jobs[at].effort(self._study))
        done = dict(zip(order, self._run_jobs([jobs[at] for at in order]), strict=True))
        for at, job in enumerate(jobs):
            results[job.part].append(done[at])
        self._seconds[stage] = time.time() - started
        return results


def _contenders(choices: Sequence[Choice], margin: Margin, far: float) -> list[Choice]:
    """Those that are not far behind, best first."""
    ranked = sorted(choices, key=lambda choice: -choice.point.mean)
    means = [choice.point.mean for choice in ranked]
    return ranked[: sum(not margin.is_far_behind(mean, means[0], far) for mean in means)]


def _start_size(part: _Part, leader: Choice) -> int:
    """The screen's size: as wide as the family does well on, and well above its best size."""
    raced = scored([curve for curve in part.curves if curve.model.name == leader.model.name][:1])
    sound = max(choice.point.size for choice in _contenders(raced, part.margin, FAR_WHEN_TUNED))
    return min(max(sound, plan.HEADROOM * leader.point.size), raced[-1].point.size)


def _lone(choice: Choice) -> Curve:
    return Curve(route=choice.route, model=choice.model, points=(choice.point,))


def _predictions(assessment: Assessment) -> Predictions:
    if not assessment.proba:
        return Predictions(np.array(assessment.point))
    return Predictions(np.array(assessment.point, dtype=np.intp), np.array(assessment.proba))
