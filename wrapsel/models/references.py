"""The parameters that refer to columns, and how each is written again for other columns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import LIGHTGBM
from wrapsel.models.origin import Origin, parsed
from wrapsel.models.parts import library_of
from wrapsel.records.objective import IntArray


@dataclass(frozen=True, eq=False)
class View:
    """A table that holds some of the origin's columns, each perhaps as several."""

    origin: Origin
    sources: IntArray
    """Each of its columns' position in the origin."""
    table: Any
    y: Any = None

    @cached_property
    def places(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for place, source in enumerate(self.sources.tolist()):
            places.setdefault(source, []).append(place)
        return places

    def kept(self, positions: list[int]) -> list[int]:
        return [place for at in positions for place in self.places.get(at, ())]

    def spelt_like(self, value: Any, places: list[int]) -> list[Any]:
        """Names stay names, since a parameter may take nothing else."""
        by_name = all(isinstance(one, str) for one in np.atleast_1d(np.array(value, dtype=object)))
        if by_name and isinstance(self.table, pd.DataFrame):
            return list(self.table.columns[places])
        return places


class NothingToRead(Exception):
    """The estimator would use none of these columns."""


Rewrite = Callable[[Any, View, str], Any]


def take_columns(table: Any, columns: Any) -> Any:
    return table.iloc[:, columns] if isinstance(table, pd.DataFrame) else table[:, columns]


def references(
    estimator: Any, params: Mapping[str, Any], origin: Origin
) -> Iterator[tuple[str, Rewrite]]:
    """Those of an estimator's parameters, or of its fit's, that refer to columns."""
    library = library_of(estimator)
    known = _ANY_LIBRARY | _BY_LIBRARY.get(library, {})
    for name, value in params.items():
        # Only boosters spell columns as text. Elsewhere a text is a mode, such as "pairwise".
        is_text = isinstance(value, str)
        is_mode = is_text and (library not in _SPELL_AS_TEXT or value in ("", "auto"))
        if name in known:
            if not is_mode and (np.iterable(value) or known[name] in (_tables, _refused)):
                yield from [(name, known[name])] * (value is not None)
        elif library not in _BY_LIBRARY and _lists_names(value, origin):
            yield name, _names


def _lists_names(value: Any, origin: Origin) -> bool:
    """As `cols` or `variables` do in other libraries' transformers."""
    return (
        isinstance(value, list | tuple)
        and len(value) > 0
        and all(
            isinstance(it, str) and (it in origin.positions or it in origin.unused) for it in value
        )
    )


def _each(neutral: Any, kind: type, value: Any, view: View, what: str) -> Any:
    """A column's value goes with its first place, so a flag of missing values is left free."""
    values = [neutral] * len(view.sources)
    for at, one in view.origin.each(parsed(value), what).items():
        if at in view.places:
            values[view.places[at][0]] = one.item() if isinstance(one, np.generic) else one
    return kind(values)


def _positions(value: Any, view: View, what: str) -> list[int] | None:
    return view.kept(view.origin.listed(parsed(value), what)) or None


def _names(value: Any, view: View, what: str) -> list[Any]:
    return view.spelt_like(value, view.kept(view.origin.listed(value, what)))


def _fit_positions(value: Any, view: View, what: str) -> list[int]:
    return _positions(value, view, what) or []


def _ignored(value: Any, view: View, what: str) -> list[int] | None:
    if len((places := _positions(value, view, what)) or ()) == len(view.sources):
        raise NothingToRead
    return places


def _groups(value: Any, view: View, what: str) -> list[list[int]] | None:
    groups = list(parsed(value))
    if groups and (isinstance(groups[0], str) or not np.iterable(groups[0])):
        groups = [groups]
    return [kept for group in groups if (kept := _positions(list(group), view, what))] or None


def _lightgbm_groups(value: Any, view: View, what: str) -> Any:
    """It never uses a column that is in no group."""
    if (groups := _groups(value, view, what)) is None and len(value):
        raise NothingToRead
    return groups


def _xgboost_groups(value: Any, view: View, what: str) -> str:
    """A column that is in no group stands alone. Positions are taken only as text."""
    return str(_groups(value, view, what) or [[at] for at in range(len(view.sources))])


def _tables(value: Any, view: View, what: str) -> Any:
    """Tables to stop early on, alone or with their targets."""
    if isinstance(value, list | tuple):
        is_pair = what.endswith("eval_set") and hasattr(value[0], "shape")
        if is_pair:
            return (_tables(value[0], view, what), *value[1:])
        return type(value)(_tables(one, view, what) for one in value)
    if not isinstance(value, pd.DataFrame | np.ndarray) and not hasattr(value, "tocsr"):
        return _refused(value, view, what)
    if value.shape[1] != view.origin.width:
        raise SettingsError(
            f"{what} has {value.shape[1]} columns where the model gets {view.origin.width}. "
            "Give it the same columns."
        )
    cut = take_columns(value, view.sources)
    is_bare = isinstance(cut, pd.DataFrame) and isinstance(view.table, np.ndarray)
    return cut.to_numpy() if is_bare else cut


def _refused(value: Any, view: View, what: str) -> Any:
    raise SettingsError(
        f"{what} refers to columns in a form that cannot follow them into a subset. "
        "Remove it, or give plain lists and tables."
    )


def _all(names: str, rewrite: Rewrite) -> dict[str, Rewrite]:
    return dict.fromkeys(names.split(), rewrite)


_ZEROS, _ONES, _STATED = (partial(_each, neutral, list) for neutral in (0, 1.0, None))
_SPELL_AS_TEXT = ("lightgbm", "xgboost", "catboost")
_ANY_LIBRARY: dict[str, Rewrite] = {
    **_all("monotonic_cst monotone_constraints", _ZEROS),
    **_all("categorical_features cat_features", _positions),
    **_all("interaction_cst interaction_constraints", _groups),
    **_all("eval_set eval_X X_val", _tables),
}
_BY_LIBRARY: dict[str, dict[str, Rewrite]] = {
    "sklearn": _all("categories drop n_bins min_categories", _STATED),
    "lightgbm": {
        **dict.fromkeys(LIGHTGBM.monotone, _ZEROS),
        **dict.fromkeys(LIGHTGBM.categorical, _fit_positions),
        **_all("cegb_penalty_feature_lazy cegb_penalty_feature_coupled", _ZEROS),
        **_all("feature_contri feature_contrib feature_penalty fc fp", _ONES),
        **_all("max_bin_by_feature feature_name", _STATED),
        **_all("forcedsplits_filename forced_splits forcedbins_filename init_model", _refused),
        "interaction_constraints": _lightgbm_groups,
    },
    "xgboost": {
        "monotone_constraints": partial(_each, 0, tuple),
        "feature_types": partial(_each, "q", list),
        "feature_weights": _ONES,
        "interaction_constraints": _xgboost_groups,
        "xgb_model": _refused,
    },
    "catboost": {
        **_all("text_features embedding_features", _positions),
        **_all("first_feature_use_penalties per_object_feature_penalties", _ZEROS),
        **_all("per_float_feature_quantization input_borders init_model", _refused),
        "feature_weights": _ONES,
        "ignored_features": _ignored,
    },
}
