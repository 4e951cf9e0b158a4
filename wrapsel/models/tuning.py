"""The few settings of a model that are tried inside the folds, and the one that is published."""

from dataclasses import replace

from sklearn.model_selection import ParameterGrid

from wrapsel.models.families import family_of
from wrapsel.models.family import Shape
from wrapsel.records.manifest import ModelSummary
from wrapsel.settings import SearchSettings


def variants(model: ModelSummary, shape: Shape, settings: SearchSettings) -> list[ModelSummary]:
    """The model under each setting to try. The user's own parameters always hold."""
    if settings.grid:
        merged = [model.params | trial for trial in ParameterGrid(settings.grid)]
    else:
        grid = family_of(model, settings.objects).grid(
            replace(shape, fixed=frozenset(model.params))
        )
        merged = [trial | model.params for trial in grid]
    distinct = [params for at, params in enumerate(merged) if params not in merged[:at]]
    return [ModelSummary(name=model.name, params=params) for params in distinct]


def as_published(model: ModelSummary, settings: SearchSettings) -> ModelSummary:
    """With more trees than a search can afford, to the same effect."""
    named = settings.model or settings.estimator
    fixed = {*settings.grid, *(named.params if named else ())}
    return ModelSummary(
        name=model.name, params=family_of(model, settings.objects).strengthened(model.params, fixed)
    )
