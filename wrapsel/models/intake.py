"""The form in which a model takes its columns, so that each gets what it does best with."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from wrapsel.models.boosters import CATBOOST, HISTOGRAM, XGBOOST, assign, booster_of, stated
from wrapsel.models.following import refers_to_columns
from wrapsel.models.origin import Origin, parsed
from wrapsel.models.parts import final_step, library_of, own_params, parts

_READERS = (ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


@dataclass(frozen=True)
class Intake:
    """With `dummies` and `ordered` codes, numbers are filled and scaled. Otherwise they are left.

    `codes` are plain level numbers, for a model that is told which columns hold them.
    """

    form: Literal["dummies", "ordered", "codes", "frame"]
    most_levels: int | None = None
    text_dtype: str = "str"
    missing_text: Any = math.nan
    ranked: frozenset[str] = frozenset()
    """Categories of two levels that have a constraint. They become 0 and 1, in sorted order."""

    @property
    def scales(self) -> bool:
        return self.form in ("dummies", "ordered")


def intake_of(estimator: Any, one_hot: bool, origin: Origin) -> Intake:
    booster, every = booster_of(estimator), parts(estimator)
    if booster is CATBOOST:
        return Intake("frame", missing_text="")
    if booster is HISTOGRAM:
        # scikit-learn moves categorical columns first, and leaves these positions behind.
        if isinstance(estimator.interaction_cst, str | None):
            return Intake("codes", estimator.max_bins)
        return Intake("ordered")
    if booster:
        return Intake("codes")
    if len(every) > 1 and (any(map(_reads_raw, every[1:])) or refers_to_columns(estimator, origin)):
        return Intake("frame", text_dtype="category" if _wants_categories(every) else "str")
    has_trees = any(map(booster_of, every)) or stated(estimator, ("monotonic_cst",))
    return Intake("dummies" if one_hot and not has_trees else "ordered")


def declared_categories(estimator: Any, origin: Origin) -> list[int]:
    """The columns that a booster's own parameters call categorical."""
    found = []
    booster = booster_of(estimator)
    for name, value in stated(estimator, booster.categorical if booster else ()).items():
        what = f"{type(estimator).__name__}'s {name}"
        if booster is XGBOOST:
            found += [at for at, kind in origin.each(value, what).items() if kind == "c"]
        elif not (isinstance(value, str) and value in ("", "auto", "from_dtype")):
            found += origin.listed(parsed(value), what)
    return found


def declare_categories(estimator: Any, positions: Collection[int]) -> None:
    """Tell a booster which of the origin's columns are categorical, in place of its own list."""
    if (booster := booster_of(estimator)) is XGBOOST:
        types = dict.fromkeys(positions, "c")
        assign(estimator, {"feature_types": types, "enable_categorical": True} if types else {})
    elif booster:
        others = dict.fromkeys(stated(estimator, booster.categorical))
        assign(estimator, others | ({booster.categorical[0]: list(positions)} if positions else {}))


def _reads_raw(part: Any) -> bool:
    is_foreign = library_of(part) != "sklearn" and hasattr(part, "transform")
    return is_foreign or isinstance(part, _READERS)


def _wants_categories(every: list[Any]) -> bool:
    """Text is `str`, as pandas reads it, unless the pipeline can only mean `category`."""
    transformers = [part for part in every if isinstance(part, ColumnTransformer)]
    branches = [branch for part in transformers for branch in part.transformers]
    dtypes = str([vars(it[2]) for it in branches if isinstance(it[2], make_column_selector)])
    if any(word in dtypes for word in ("category", "object", "str")):
        return "category" in dtypes
    passes = [
        *(branch[1] for branch in branches),
        *(own_params(it)["remainder"] for it in transformers),
    ]
    return "passthrough" in passes and booster_of(final_step(every[0])) is not None
