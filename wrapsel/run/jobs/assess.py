"""Tunes a model on a point's subsets, and has a fold's winner predict the fold's test rows."""

from dataclasses import dataclass

from wrapsel.models.tuning import as_published
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.selection import Assessment, Choice
from wrapsel.run.cross_validator import EncodedFold
from wrapsel.run.jobs.base import Job
from wrapsel.run.study import FINAL, Study, is_late


@dataclass(frozen=True)
class TuneJob(Job[Assessment]):
    """Gives the choice with whichever model scores its subsets best on the inner folds."""

    stage = "tune"
    result_type = Assessment

    choice: Choice
    rivals: tuple[ModelSummary, ...]

    @property
    def label(self) -> str:
        return f"{self.choice.route}-{self.choice.model.name}"

    def effort(self, study: Study) -> float:
        cost = study.family(self.choice.model).cost(study.shape(study.rows(self.part)))
        return cost * len(self.rivals) * self.choice.point.size

    def run(self, study: Study) -> Assessment:
        folds, point, tried = study.inner_folds(self.part), self.choice.point, [self.choice]
        subsets, seed = (
            point.fold_subsets or [point.subset] * len(folds),
            study.seed("tune", self.part),
        )
        encoded = [EncodedFold(study, *each, seed) for each in zip(folds, subsets, strict=True)]
        for rival in self.rivals:
            if all(rival != known.model for known in tried) and not is_late(self.deadline):
                scored = point.model_copy(
                    update={"scores": tuple(it.score(rival) for it in encoded)}
                )
                tried.append(Choice(route=self.choice.route, model=rival, point=scored))
        return Assessment(choice=max(tried, key=lambda known: known.point.mean))


class AssessJob(TuneJob):
    """In an outer fold, the tuned winner also predicts the test rows."""

    stage = "assess"

    def run(self, study: Study) -> Assessment:
        choice, seed = super().run(study).choice, study.seed("model", self.part)
        if self.part == FINAL:
            return Assessment(choice=choice)
        fold = EncodedFold(study, study.outer_folds[self.part], choice.point.subset, seed)
        point, proba = fold.predict(as_published(choice.model, study.settings))
        rows = () if proba is None else proba.tolist()
        return Assessment(choice=choice, point=point.tolist(), proba=rows)
