"""The few settings of each family that are tried inside the folds."""

from typing import Any

from sklearn.model_selection import ParameterGrid

from wrapsel.models.families import Params, Shape
from wrapsel.records.manifest import ModelSummary

_MANY_ROWS = 3_000


def variants(model: ModelSummary, shape: Shape, grid: dict[str, list[Any]]) -> list[ModelSummary]:
    """The model under each setting to try. The user's own parameters always hold."""
    trials = list(ParameterGrid(grid)) if grid else _built_in(model.name, shape)
    merged = [model.params | trial if grid else trial | model.params for trial in trials]
    distinct = [params for at, params in enumerate(merged) if params not in merged[:at]]
    return [ModelSummary(name=model.name, params=params) for params in distinct]


def strengthened(model: ModelSummary, fixed: set[str]) -> ModelSummary:
    """The model as it is published: more trees than a search can afford, to the same effect."""
    params = dict(model.params)
    if model.name in ("forest", "extra-trees"):
        params.setdefault("n_estimators", 200)
    elif model.name == "boosting" and not fixed & {"max_iter", "learning_rate"}:
        params["max_iter"] = 4 * params.get("max_iter", 100)
        params["learning_rate"] = round(params.get("learning_rate", 0.1) / 3, 6)
    return ModelSummary(name=model.name, params=params)


def _built_in(family: str, shape: Shape) -> list[Params]:
    if family == "linear" and shape.task == "classification":
        return [{"C": strength} for strength in (0.3, 0.03, 3.0)]
    if family == "linear":
        return [{"alpha": strength} for strength in (10.0, 0.1, 300.0)]
    if family == "knn":
        return [{"n_neighbors": 10}, {"n_neighbors": 40, "weights": "uniform"}]
    if family == "svm":
        return [{"C": 3.0}, {"C": 0.5}, {"C": 20.0}, {"C": 2.0, "sharpness": 6.0}]
    if family == "boosting":
        shallow = {"max_leaf_nodes": 5, "max_iter": 50, "learning_rate": 0.1}
        middling = {"max_leaf_nodes": 10, "max_iter": 70, "learning_rate": 0.15}
        deep = {"max_leaf_nodes": 31, "max_iter": 80, "learning_rate": 0.15}
        trials = [middling, shallow, deep] if shape.rows < _MANY_ROWS else [deep, shallow, middling]
        return [trial | {"max_features": 0.5} for trial in trials]
    if family in ("forest", "extra-trees"):
        return [{}, {"min_samples_leaf": max(5, shape.rows // 200)}]
    return [{}]
