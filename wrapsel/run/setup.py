"""A model made ready for a study: its parameters, constraints and the form of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.features.frames import as_frame
from wrapsel.models.boosters import booster_of
from wrapsel.models.classes import recode, takes_labels
from wrapsel.models.families import build
from wrapsel.models.family import Shape
from wrapsel.models.following import Follower
from wrapsel.models.intake import Intake, declare_categories, intake_of
from wrapsel.models.monotone import constrain, constraints_of, holders, is_constrained
from wrapsel.models.origin import Origin
from wrapsel.records.manifest import ModelSummary
from wrapsel.records.objective import IntArray
from wrapsel.run.study import Study


@dataclass(frozen=True)
class Setup:
    estimator: Any
    """Unfitted. What in it refers to columns still refers to the origin's."""
    intake: Intake
    origin: Origin
    takes_labels: bool
    """It is to be fitted on the user's labels, and not on class numbers."""

    def sources(self, names: Sequence[str]) -> IntArray:
        return np.array([self.origin.positions[name] for name in names], dtype=np.intp)

    def follower(self) -> Follower:
        return Follower(self.estimator, {}, self.origin)


def set_up(
    study: Study,
    model: ModelSummary,
    shape: Shape,
    probabilities: bool = True,
    publish: bool = False,
) -> Setup:
    """The search and the published pipeline both get their estimator here."""
    estimator, origin = build(model, shape, probabilities, study.settings.objects), study.origin
    _add_constraints(study, estimator)
    intake = intake_of(estimator, study.family(model).one_hot, origin)
    categorical = [study.columns[at] for at in np.flatnonzero(study.n_levels)]
    if holders(estimator) == [estimator]:
        intake = replace(intake, ranked=_ranked(study, estimator))
    if booster_of(estimator):
        native = [] if intake.scales else [it for it in categorical if it not in intake.ranked]
        declare_categories(estimator, [origin.positions[name] for name in native])
    elif intake.form == "frame":
        origin = replace(origin, table=as_frame(origin.table, intake), y=study.y)
    labelled = publish and takes_labels(estimator, study.labels)
    if study.labels:
        recode(estimator, study.labels, study.labels if labelled else range(len(study.labels)))
    return Setup(estimator, intake, origin, labelled)


def can_be_constrained(study: Study, model: ModelSummary) -> bool:
    return bool(
        holders(build(model, Shape(study.task, len(study.y)), True, study.settings.objects))
    )


def _add_constraints(study: Study, estimator: Any) -> None:
    origin = study.origin
    signs = {name: sign for name, sign in study.settings.monotone.items() if name in study.columns}
    for holder in holders(estimator) if signs else ():
        if holder is not estimator and is_constrained(holder):
            raise SettingsError(
                "The pipeline's model has monotone constraints, and so has the setting monotone. "
                "Keep one of the two."
            )
        own = {origin.names[at]: sign for at, sign in constraints_of(holder, origin).items()}
        constrain(holder, own | signs)


def _ranked(study: Study, estimator: Any) -> frozenset[str]:
    names = {study.origin.names[at] for at in constraints_of(estimator, study.origin)}
    ranked = set()
    for at in np.flatnonzero(study.n_levels):
        if (name := study.columns[at]) in names:
            if study.n_levels[at] > 3:  # one level stands for an empty cell
                raise SettingsError(
                    f"Column {name!r} has a monotone constraint, and its categories have no "
                    "order. Turn them into numbers, or remove that constraint."
                )
            ranked.add(name)
    return frozenset(ranked)
