"""A user's frame as the estimator can take it: from polars, under safe names, with categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from wrapsel.models.boosters import CATBOOST, XGBOOST, assign, booster_of, stated
from wrapsel.models.intake import declare_categories, declared_categories
from wrapsel.models.origin import Origin, parsed, safe_name
from wrapsel.models.parts import fresh, library_of, parts


def is_polars(X: Any) -> bool:
    return library_of(X) == "polars" and hasattr(X, "columns")


def as_pandas(X: Any) -> Any:
    return X.to_pandas() if is_polars(X) else X


def text_columns(frame: pd.DataFrame) -> list[Any]:
    """The names of the columns that are not numbers."""
    others = {dtype for dtype in set(frame.dtypes) if not pd.api.types.is_numeric_dtype(dtype)}
    return [name for name, dtype in frame.dtypes.items() if dtype in others] if others else []


@dataclass(frozen=True)
class Presenter:
    """Learnt once from the whole table, so that folds and later rows all get the same."""

    renamed: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[Any, pd.CategoricalDtype] = field(default_factory=dict)
    texts: tuple[Any, ...] = ()
    """CatBoost takes a category as text, and no missing one."""
    polars_types: Mapping[str, Any] | None = None
    """Set where the user's own code is in the estimator, and so may speak polars."""

    @classmethod
    def of(cls, estimator: Any, X: Any, polars_types: Mapping[str, Any] | None) -> "Presenter":
        if not isinstance(X, pd.DataFrame):
            return cls()
        every, booster = parts(estimator), booster_of(estimator)
        libraries = set(map(library_of, every))
        renamed = _safe_names(X.columns) if libraries & {"lightgbm", "xgboost"} else {}
        texts = [name for name in text_columns(X) if X[name].dtype.kind == "O"] if booster else []
        if booster is CATBOOST:
            return cls(texts=tuple(texts))
        is_own = libraries - {"sklearn", "lightgbm", "xgboost", "catboost"} or any(
            isinstance(part, FunctionTransformer) for part in every
        )
        types = {renamed.get(name, name): kind for name, kind in (polars_types or {}).items()}
        categories = {name: X[name].astype("category").dtype for name in texts}
        return cls(renamed, categories, polars_types=types if is_own and types else None)

    def table(self, X: Any) -> Any:
        """For any of the columns, as a pandas frame. Lists of tables, as `eval_set` is, too."""
        if isinstance(X, list | tuple):
            return type(X)(map(self.table, X))
        if not isinstance(X := as_pandas(X), pd.DataFrame):
            return X
        if self.categories or self.texts:
            X = X.copy(deep=False)
        for name in X.columns.intersection(list(self.categories)):
            known = self.categories[name]
            X[name] = pd.Categorical.from_codes(known.categories.get_indexer(X[name]), dtype=known)
        for name in X.columns.intersection(list(self.texts)):
            X[name] = X[name].astype("str").fillna("")
        return X.rename(columns=self.renamed) if self.renamed else X

    def hand_over(self, table: Any) -> Any:
        """The last step before the estimator."""
        if self.polars_types is None or not isinstance(table, pd.DataFrame):
            return table
        import polars

        return polars.from_pandas(table).cast({name: self.polars_types[name] for name in table})

    def told(self, estimator: Any, params: Mapping[str, Any], origin: Origin) -> Any:
        """The estimator, knowing of the categories that it would otherwise refuse."""
        if self.categories and booster_of(estimator) is XGBOOST:
            assign(estimator := fresh(estimator), {"enable_categorical": True})
        if self.texts and not params.keys() & {"cat_features", "text_features"}:
            others = stated(estimator, ("text_features", "embedding_features")).items()
            taken = {at for name, value in others for at in origin.listed(parsed(value), name)}
            found = {
                *declared_categories(estimator, origin),
                *(origin.positions[name] for name in self.texts),
            }
            declare_categories(estimator := fresh(estimator), sorted(found - taken))
        return estimator


def _safe_names(names: pd.Index) -> dict[str, str]:
    """LightGBM also takes a space for an underscore."""
    renamed, taken = dict[str, str](), set[str]()
    for name in sorted(
        (it for it in names if isinstance(it, str)), key=lambda it: safe_name(it) != it
    ):
        safe = safe_name(name)
        while safe.replace(" ", "_") in taken:
            safe += "_"
        taken.add(safe.replace(" ", "_"))
        renamed |= {} if safe == name else {name: safe}
    return renamed
