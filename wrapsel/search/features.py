"""Turns the user's groups, forced and banned columns and costs into numbered features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wrapsel.errors import SettingsError, suggest
from wrapsel.records.objective import FloatArray, IntArray, Subset
from wrapsel.search.ties import ROUNDING

BANNED = -1


@dataclass(frozen=True)
class Features:
    """The units of selection, numbered by their first columns."""

    owners: IntArray
    """Each column's feature, or BANNED."""
    required: Subset
    costs: FloatArray | None

    def __len__(self) -> int:
        return int(self.owners.max()) + 1

    @property
    def columns(self) -> IntArray:
        """The columns that take part."""
        return np.flatnonzero(self.owners != BANNED)

    def blocks(self) -> list[IntArray]:
        """Each feature's positions among `columns`."""
        owners = self.owners[self.columns]
        order = np.argsort(owners, kind="stable")
        if len(self) == len(owners):
            return list(order[:, None])
        return np.split(order, np.bincount(owners).cumsum()[:-1])

    def mask(self, subset: Subset) -> NDArray[np.bool_]:
        """Which of the table's columns a subset holds."""
        chosen = np.zeros(len(self) + 1, dtype=bool)  # the spare last place answers for BANNED
        chosen[list(subset)] = True
        return chosen[self.owners]


class ColumnFinder:
    """Finds columns by name or position. A feature group's name stands for its columns."""

    def __init__(self, n_columns: int, names: Sequence[str] | None, groups: Any) -> None:
        self.n_columns = n_columns
        self._names = () if names is None else names
        self._by_name: dict[str, list[int]] = {}
        listed = groups.values() if isinstance(groups, Mapping) else _listed(groups)
        self.groups = [self.find(group, "feature_groups") for group in listed]
        if isinstance(groups, Mapping):
            named = zip(groups, self.groups, strict=True)
            self._by_name = {k: group for k, group in named if isinstance(k, str)} | self._by_name

    def find(self, columns: Any, argument: str) -> list[int]:
        return [at for column in _listed(columns) for at in self._positions(column, argument)]

    def _positions(self, column: Any, argument: str) -> list[int]:
        if isinstance(column, Integral) and not isinstance(column, bool):
            if -self.n_columns <= int(column) < self.n_columns:
                return [int(column) % self.n_columns]
            raise SettingsError(
                f"{argument} names column {column}, but X has {self.n_columns} columns. "
                "Positions count from 0."
            )
        if not isinstance(column, str):
            raise SettingsError(f"{argument} takes column names or positions, not {column!r}.")
        if column not in self._by_name:
            self._by_name |= {name: [at] for at, name in enumerate(self._names)}
        if column not in self._by_name:
            remedy = suggest(column, self._by_name) if len(self._names) else " Use positions."
            raise SettingsError(f"{argument} names {column!r}, which is no column of X.{remedy}")
        return self._by_name[column]

    def label(self, position: int) -> str:
        return repr(self._names[position]) if len(self._names) else f"column {position}"


def resolve_features(
    finder: ColumnFinder, include: Any, exclude: Any, costs: Any, max_cost: float | None
) -> Features:
    """Forcing or banning a column does the same to its group."""
    leaders = _leaders(finder)
    forced = np.unique(leaders[finder.find(include, "include")])
    is_open = leaders == np.arange(finder.n_columns)
    is_open[leaders[finder.find(exclude, "exclude")]] = False
    if not is_open[forced].all():
        raise SettingsError(
            f"{finder.label(forced[~is_open[forced]][0])} or its group is both included and "
            "excluded. Keep one of the two."
        )
    prices = None
    if costs is not None:
        prices = np.bincount(leaders, _column_costs(finder, costs), finder.n_columns).astype(float)
    if max_cost is not None:
        is_open &= _within_reach(prices, forced, max_cost)
    if not is_open.any():
        raise SettingsError("No column is left to choose. Exclude fewer, or raise max_cost.")
    numbers = np.where(is_open, is_open.cumsum() - 1, BANNED)
    required = tuple(numbers[forced].tolist())
    return Features(numbers[leaders], required, None if prices is None else prices[is_open])


def _listed(value: Any) -> Any:
    if value is None:
        return ()
    return value if np.iterable(value) and not isinstance(value, str) else [value]


def _leaders(finder: ColumnFinder) -> IntArray:
    """For each column, the first column of its group."""
    leaders = np.arange(finder.n_columns)
    members = [column for group in finder.groups for column in set(group)]
    if len(set(members)) < len(members):
        raise SettingsError(
            f"{finder.label(int(np.bincount(members).argmax()))} is in two feature groups. "
            "Merge them, or take it out of one."
        )
    for group in filter(None, finder.groups):
        leaders[group] = min(group)
    return leaders


def _column_costs(finder: ColumnFinder, costs: Any) -> FloatArray:
    if hasattr(costs, "items"):
        prices = np.zeros(finder.n_columns)
        for column, cost in costs.items():
            prices[finder.find(column, "costs")[:1]] += cost
    else:
        prices = np.asarray(costs, dtype=float)
    if prices.shape != (finder.n_columns,) or not (np.isfinite(prices) & (prices >= 0)).all():
        raise SettingsError(
            f"costs holds a number from 0 up for each of the {finder.n_columns} columns, "
            "or maps columns to such numbers."
        )
    return prices


def _within_reach(prices: FloatArray | None, forced: IntArray, max_cost: float) -> Any:
    """Which features can be paid for beside the forced ones."""
    if prices is None:
        raise SettingsError("max_cost needs costs, a cost for each column.")
    left = max_cost * (1 + ROUNDING) - prices[forced].sum()
    if left < 0:
        raise SettingsError(
            f"The included columns cost {prices[forced].sum():g}, and max_cost is {max_cost:g}. "
            "Include fewer, or raise max_cost."
        )
    return (prices <= left) | np.isin(np.arange(len(prices)), forced)
