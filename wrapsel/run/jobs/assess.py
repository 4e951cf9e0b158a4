"""Tunes a model on a point's subsets, and has a fold's winner predict the fold's test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from wrapsel.models.families import family_of
from wrapsel.models.tuning import as_published
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice
from wrapsel.run.cross_validator import EncodedFold
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import FINAL, Study, is_late


@dataclass(frozen=True)
class TuneJob(Job[Choice]):
    stage = "tune"
    result_type = Choice

    choice: Choice
    rivals: tuple[ModelSummary, ...]

    @property
    def label(self) -> str:
        return f"{self.choice.route}-{self.choice.model.name}"

    def effort(self, study: Study) -> float:
        cost = family_of(self.choice.model).cost(study.shape(study.rows(self.part)))
        return cost * len(self.rivals) * self.choice.point.size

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
        fold = EncodedFold(
            study, study.outer_folds[self.part], subset, study.seed("model", self.part)
        )
        point, proba = fold.predict(as_published(choice.model, study.settings))
        rows = () if proba is None else proba.tolist()
        return Assessment(choice=choice, point=point.tolist(), proba=rows)


def best_model(
    study: Study, part: int, choice: Choice, rivals: Sequence[ModelSummary], deadline: float | None
) -> Choice:
    """The choice with whichever model scores its subsets best on the inner folds."""
    folds, point = study.inner_folds(part), choice.point
    subsets = point.fold_subsets or [point.subset] * len(folds)
    seed = study.seed("tune", part)
    encoded = [EncodedFold(study, *each, seed) for each in zip(folds, subsets, strict=True)]

    def rescored(model: ModelSummary) -> Choice:
        scores = (fold.score(model) for fold in encoded)
        update = {"model": model, "point": point.model_copy(update={"scores": tuple(scores)})}
        return choice.model_copy(update=update)

    tried = [choice]
    for rival in rivals:
        if all(rival != known.model for known in tried) and not is_late(deadline):
            tried.append(rescored(rival))
    return max(tried, key=lambda known: known.point.mean)
