"""Tunes a model on a point's subsets, and has a fold's winner predict the fold's test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from wrapsel.models.families import fitting_effort
from wrapsel.models.tuning import strengthened
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice
from wrapsel.run.cross_validator import Bench
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import FINAL, Study, is_late
from wrapsel.settings import SearchSettings


@dataclass(frozen=True)
class TuneJob(Job[Choice]):
    stage = "tune"
    result_type = Choice

    choice: Choice
    rivals: tuple[ModelSummary, ...]

    @property
    def label(self) -> str:
        return f"{self.choice.route}-{self.choice.model.name}"

    @property
    def effort(self) -> float:
        return len(self.rivals) * fitting_effort(self.choice.model)

    def run(self, study: Study) -> Choice:
        return best_model(study, self.part, self.choice, self.rivals, self.deadline)


@dataclass(frozen=True)
class AssessJob(Job[Assessment]):
    stage = "assess"
    result_type = Assessment

    choice: Choice
    rivals: tuple[ModelSummary, ...]

    def run(self, study: Study) -> Assessment:
        choice = best_model(study, self.part, self.choice, self.rivals, self.deadline)
        if self.part == FINAL:
            return Assessment(choice=choice)
        subset = choice.point.subset
        bench = Bench(study, study.outer_folds[self.part], subset, study.seed("model", self.part))
        point, proba = bench.predict(as_published(choice.model, study.settings), subset)
        rows = () if proba is None else proba.tolist()
        return Assessment(choice=choice, point=point.tolist(), proba=rows)


def best_model(
    study: Study, part: int, choice: Choice, rivals: Sequence[ModelSummary], deadline: float | None
) -> Choice:
    """The choice with whichever model scores its subsets best on the inner folds."""
    folds, point = study.inner_folds(part), choice.point
    subsets = point.fold_subsets or [point.subset] * len(folds)
    seed = study.seed("tune", part)
    benches = [
        Bench(study, fold, subset, seed) for fold, subset in zip(folds, subsets, strict=True)
    ]

    def rescored(model: ModelSummary) -> Choice:
        scores = (
            bench.score(model, subset) for bench, subset in zip(benches, subsets, strict=True)
        )
        update = {"model": model, "point": point.model_copy(update={"scores": tuple(scores)})}
        return choice.model_copy(update=update)

    # A named method's own scores come from its own encoding, so they are no measure for a rival.
    tried = [choice if point.fold_subsets or is_late(deadline) else rescored(choice.model)]
    for rival in rivals:
        if all(rival != known.model for known in tried) and not is_late(deadline):
            tried.append(rescored(rival))
    return max(tried, key=lambda known: known.point.mean)


def as_published(model: ModelSummary, settings: SearchSettings) -> ModelSummary:
    """The model at full strength, but for the parameters that the user fixed."""
    named = settings.model or settings.estimator
    return strengthened(model, {*settings.grid, *(named.params if named else ())})
