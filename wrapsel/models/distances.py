"""Nearest neighbours and kernel machines. Both go by distance, and neither has importances."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

from wrapsel.models.boosting import BOOSTING
from wrapsel.models.family import NARROW, Family, Params, Shape

# A kernel machine is too slow beyond this many rows, and neighbours take its place up to the next.
_KERNEL_ROWS, _NEIGHBOUR_ROWS = 5_000, 50_000


def _cost(shape: Shape) -> float:
    return shape.rows**2 / 1.5e9


def _searches(shape: Shape) -> list[tuple[str, str | None]]:
    """Neighbours can be searched without refitting, but among many features they say little."""
    if shape.features <= NARROW and not shape.weighted:
        return [("backward", "knn")]
    return [("boosted", None) if BOOSTING.suits(shape) else ("rfecv", "linear")]


def _neighbour_arguments(params: Params, shape: Shape) -> Params:
    count = min(params.get("n_neighbors", 10), max(1, shape.rows // 2))
    return {"weights": "distance", **params, "n_neighbors": count}


def _kernel_arguments(params: Params, shape: Shape) -> Params:
    """`sharpness` is a multiple of the usual gamma, so it stays right as the features change."""
    gamma = {"gamma": params["sharpness"] / shape.features} if "sharpness" in params else {}
    return gamma | {name: value for name, value in params.items() if name != "sharpness"}


KNN = Family(
    KNeighborsClassifier,
    KNeighborsRegressor,
    arguments=_neighbour_arguments,
    grid=lambda shape: [{"n_neighbors": 10}, {"n_neighbors": 40, "weights": "uniform"}],
    cost=_cost,
    suits=lambda shape: _KERNEL_ROWS < shape.rows <= _NEIGHBOUR_ROWS and not shape.weighted,
    searches=_searches,
    predicts_likeliest=True,
)
SVM = Family(
    SVC,
    SVR,
    arguments=_kernel_arguments,
    grid=lambda shape: [{"C": 3.0}, {"C": 0.5}, {"C": 20.0}, {"C": 2.0, "sharpness": 6.0}],
    cost=_cost,
    suits=lambda shape: shape.rows <= _KERNEL_ROWS,
    searches=_searches,
)
