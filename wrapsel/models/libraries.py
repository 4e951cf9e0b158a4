"""LightGBM, XGBoost and CatBoost, with their own defaults. Each is imported when it is used."""

from collections.abc import Callable, Collection
from pkgutil import resolve_name
from typing import Any

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import CATBOOST as CATBOOST_NAMES
from wrapsel.models.boosting import BOOSTING
from wrapsel.models.family import Family, Params, Shape

# CatBoost suits its learning rate to the count, so few trees rank subsets as its 1,000 do.
_SEARCH_TREES = {"iterations": 100}


def _maker(path: str) -> Callable[..., Any]:
    def make(**params: Any) -> Any:
        try:
            kind = resolve_name(path)
        except (ImportError, OSError) as error:
            library = path.partition(":")[0]
            raise SettingsError(
                f"The model {library!r} cannot be imported: {error}. Install wrapsel[{library}]."
            ) from None
        return kind(**params)

    return make


def _family(prefix: str, loss: str, poisson: str, **more: Any) -> Family:
    def arguments(params: Params, shape: Shape) -> Params:
        return ({loss: poisson} if shape.positive and "objective" not in params else {}) | params

    makers = _maker(f"{prefix}Classifier"), _maker(f"{prefix}Regressor")
    return Family(*makers, arguments=arguments, cost=BOOSTING.cost, **more)


def _catboost_grid(shape: Shape) -> list[Params]:
    sets_length = shape.fixed & {*CATBOOST_NAMES.trees, *CATBOOST_NAMES.stopping, "learning_rate"}
    return [{} if sets_length else _SEARCH_TREES]


def _all_trees(params: Params, fixed: Collection[str]) -> Params:
    return {key: value for key, value in params.items() if key in fixed or key != "iterations"}


LIGHTGBM = _family("lightgbm:LGBM", "objective", "poisson")
XGBOOST = _family("xgboost:XGB", "objective", "count:poisson")
CATBOOST = _family(
    "catboost:CatBoost",
    "loss_function",
    "Poisson",
    grid=_catboost_grid,
    strengthened=_all_trees,
)
