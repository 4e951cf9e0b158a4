"""Makes whatever refers to a column, anywhere in an estimator, follow it into a subset."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from wrapsel.errors import SettingsError
from wrapsel.models.boosters import assign
from wrapsel.models.origin import Origin
from wrapsel.models.parts import children, fresh, own_params, parts
from wrapsel.models.references import NothingToRead, View, references, take_columns
from wrapsel.records.objective import IntArray

# What these hold never sees the table's columns.
_APART = ("final_estimator", "transformer")


def refers_to_columns(estimator: Any, origin: Origin) -> bool:
    return any(
        isinstance(part, ColumnTransformer) or any(references(part, own_params(part), origin))
        for part in parts(estimator)
    )


class Follower:
    """An estimator and the parameters of its fit, as they were written for the origin."""

    def __init__(self, estimator: Any, params: Mapping[str, Any], origin: Origin) -> None:
        self._estimator, self._params, self._origin = estimator, params, origin
        self._is_needed = bool(params) or refers_to_columns(estimator, origin)
        self._outputs: dict[str, Origin] = {}

    def check(self) -> None:
        """Refuse now what could not be followed later."""
        origin = self._origin
        with suppress(NothingToRead):
            self.on(np.arange(origin.width), origin.table, origin.y)

    def on(self, sources: IntArray, table: Any, y: Any) -> tuple[Any, dict[str, Any]]:
        """An unfitted copy for a table whose columns come from these positions of the origin."""
        estimator, params = fresh(self._estimator), dict(self._params)
        if self._is_needed:
            self._follow(estimator, params, "", View(self._origin, sources, table, y))
        return estimator, params

    def _follow(self, part: Any, params: dict[str, Any], path: str, view: View) -> None:
        """In place. `path` leads from the whole estimator to this part, as in `set_params`."""
        own, kind = own_params(part), type(part).__name__
        assign(
            part,
            {
                name: rewrite(own[name], view, f"{kind}'s {name}")
                for name, rewrite in references(part, own, view.origin)
            },
        )
        for name, rewrite in references(part, _under(path, params), view.origin):
            params[path + name] = rewrite(params[path + name], view, path + name)
        if isinstance(part, Pipeline):
            self._through_steps(part, params, path, view)
        elif isinstance(part, ColumnTransformer):
            self._into_branches(part, params, path, view)
        elif not isinstance(part, FrozenEstimator):
            for name, child in children(part):
                if name not in _APART:
                    self._follow(child, params, f"{path}{name}__", view)

    def _through_steps(self, pipeline: Any, params: dict[str, Any], path: str, view: View) -> None:
        for at, (name, step) in enumerate(pipeline.steps):
            inner = f"{path}{name}__"
            if hasattr(step, "fit") and (
                refers_to_columns(step, self._origin)
                or any(references(step, _under(inner, params), view.origin))
            ):
                self._follow(step, params, inner, self._after(pipeline, at, path, view))

    def _after(self, pipeline: Any, count: int, path: str, view: View) -> View:
        """What the first steps hand on. Outputs of the same name are the same column."""
        steps = [step for _, step in pipeline.steps[:count] if hasattr(step, "transform")]
        if all(isinstance(step, OneToOneFeatureMixin) for step in steps):
            return view
        origin, key = view.origin, f"{path}{count}"
        labels = np.array(origin.names or [f"x{at}" for at in range(origin.width)], dtype=object)
        if key not in self._outputs:
            whole = (self._estimator.get_params()[path[:-2]] if path else self._estimator)[:count]
            names, table = _outputs(whole, origin.table, origin.y, labels, pipeline[count])
            self._outputs[key] = replace(origin, width=len(names), names=names, table=table)
        known = self._outputs[key]
        names, table = _outputs(pipeline[:count], view.table, view.y, labels[view.sources], None)
        sources = np.array([known.positions.get(name, -1) for name in names], dtype=np.intp)
        return View(known, sources, table, view.y)

    def _into_branches(self, part: Any, params: dict[str, Any], path: str, view: View) -> None:
        origin, branches, read, listed = view.origin, [], set[int](), set[int]()
        for name, branch, columns in part.transformers:
            if callable(columns):
                places = Origin.of(view.table).listed(columns(view.table), name)
            else:
                positions = origin.listed(columns, f"ColumnTransformer's {name!r}")
                places = view.kept(positions)
                if places and hasattr(branch, "fit") and refers_to_columns(branch, origin):
                    self._follow(branch, params, f"{path}{name}__", _within(view, positions))
                spelt = view.spelt_like(columns, places)
                columns = spelt[0] if spelt and np.isscalar(columns) else spelt
            branches.append((name, branch, columns))
            listed.update(places)
            read.update(places if branch != "drop" else ())
        if not read and (part.remainder == "drop" or len(listed) == len(view.sources)):
            raise NothingToRead
        part.transformers = branches


def _under(path: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {name[len(path) :]: value for name, value in params.items() if name.startswith(path)}


def _within(view: View, positions: list[int]) -> View:
    """What one branch of a ColumnTransformer is given."""
    origin, places = view.origin, view.kept(positions)
    names = [origin.names[at] for at in positions] if origin.names else ()
    table = take_columns(origin.table, positions)
    sources = np.array([positions.index(at) for at in view.sources[places]], dtype=np.intp)
    narrowed = replace(origin, width=len(positions), names=names, table=table)
    return View(narrowed, sources, take_columns(view.table, places), view.y)


def _outputs(steps: Any, table: Any, y: Any, labels: Any, reader: Any) -> tuple[list[str], Any]:
    steps = fresh(steps)
    try:
        with warnings.catch_warnings(action="ignore"):
            outputs = steps.fit_transform(table, y)
            if isinstance(outputs, pd.DataFrame):
                return list(outputs.columns), outputs
            named = hasattr(steps, "feature_names_in_")
            return list(steps.get_feature_names_out(None if named else labels)), outputs
    except Exception as error:  # the user's own steps can raise anything
        if reader is None:
            raise
        raise SettingsError(
            f"{type(reader).__name__} refers to columns, and the steps before it do not name "
            f"theirs ({str(error).rstrip('.')}). Give those steps `get_feature_names_out`."
        ) from error
