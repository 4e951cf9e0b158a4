"""A single tree, and forests."""

import math
from dataclasses import replace

from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from wrapsel.models.family import Family, Params, Shape

# A forest's leaves grow with the table beyond this many, so that the stored model stays small.
_LEAVES_PER_TREE = 2_000
# Beyond this, those leaves are too coarse, and the final fit takes minutes.
_MOST_ROWS = 100_000


def _forest_arguments(params: Params, shape: Shape) -> Params:
    sizes = {"n_estimators": 60, "min_samples_leaf": math.ceil(shape.rows / _LEAVES_PER_TREE)}
    return sizes | ({"max_features": 0.4} if shape.task == "regression" else {}) | params


TREE = Family(
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    arguments=lambda params, shape: (
        {"min_samples_leaf": max(2, round(math.sqrt(shape.rows) / 2))} | params
    ),
    searches=lambda shape: [("boosted", None)],
    one_hot=False,
    predicts_likeliest=True,
)
FOREST = Family(
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    arguments=_forest_arguments,
    grid=lambda shape: [{}, {"min_samples_leaf": max(5, shape.rows // 200)}],
    strengthened=lambda params, fixed: params | {"n_estimators": params.get("n_estimators", 200)},
    # A classifier's split tries the root of the features, and a regressor's a share of them.
    cost=lambda shape: shape.rows / (2e7 if shape.classes else 1e6),
    suits=lambda shape: shape.rows <= _MOST_ROWS,
    searches=lambda shape: [("boosted", None)],
    one_hot=False,
    predicts_likeliest=True,
)
EXTRA_TREES = replace(
    FOREST, classifier=ensemble.ExtraTreesClassifier, regressor=ensemble.ExtraTreesRegressor
)
