"""scikit-learn's histogram boosting."""

from collections.abc import Collection

from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from wrapsel.models.family import SMALL_TABLE, Family, Params, Shape
from wrapsel.models.trees import FOREST

# It grows a tree for each class, so with more of them it races only where no forest can.
_MOST_CLASSES = 10


def _arguments(params: Params, shape: Shape) -> Params:
    defaults = {"early_stopping": False, "min_samples_leaf": min(20, max(2, shape.rows // 15))}
    return defaults | ({"loss": "poisson"} if shape.positive else {}) | params


def _grid(shape: Shape) -> list[Params]:
    shallow = {"max_leaf_nodes": 5, "max_iter": 50, "learning_rate": 0.1}
    middling = {"max_leaf_nodes": 10, "max_iter": 70, "learning_rate": 0.15}
    deep = {"max_leaf_nodes": 31, "max_iter": 80, "learning_rate": 0.15}
    trials = [middling, shallow, deep] if shape.rows < 3_000 else [deep, shallow, middling]
    return [trial | {"max_features": 0.5} for trial in trials]


def _strengthened(params: Params, fixed: Collection[str]) -> Params:
    if "max_iter" in fixed or "learning_rate" in fixed:
        return params
    trees, rate = params.get("max_iter", 100), params.get("learning_rate", 0.1)
    return params | {"max_iter": 4 * trees, "learning_rate": round(rate / 3, 6)}


BOOSTING = Family(
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    arguments=_arguments,
    grid=_grid,
    strengthened=_strengthened,
    cost=lambda shape: (shape.rows + 5_000) * shape.outputs / 2e6,
    suits=lambda shape: (
        (shape.rows >= SMALL_TABLE and shape.classes <= _MOST_CLASSES) or not FOREST.suits(shape)
    ),
    one_hot=False,
    predicts_likeliest=True,
)
