"""The table that an estimator's parameters were written for, and how they spell its columns."""

import re
from ast import literal_eval
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError, suggest

_UNSAFE = re.compile(r'[\[\]<{}":,\r\n]')


def safe_name(name: str) -> str:
    """Without the characters that LightGBM or XGBoost refuse."""
    return _UNSAFE.sub("_", name)


@dataclass(frozen=True, eq=False)
class Origin:
    width: int
    names: Sequence[Any] = ()
    """Empty for an array."""
    table: Any = None
    """With its target `y`, to learn what a pipeline's first steps make of all the columns."""
    y: Any = None
    unused: Collection[str] = ()
    """Names that are no mistake, though they take no part."""
    is_strict: bool = True
    """Otherwise a column may have gone since the parameters were written."""

    @classmethod
    def of(cls, table: Any, y: Any = None) -> "Origin":
        return cls(table.shape[1], list(getattr(table, "columns", ())), table, y)

    @cached_property
    def positions(self) -> dict[Any, int]:
        return {name: at for at, name in enumerate(self.names)}

    def label(self, position: int) -> str:
        return repr(self.names[position]) if len(self.names) else str(position)

    def listed(self, value: Any, what: str) -> list[int]:
        """The positions of one column, or of a list, mask, slice or text of them."""
        if isinstance(value, slice):
            start, stop = (
                self.positions[end] + after if isinstance(end, str) else end
                for after, end in enumerate((value.start, value.stop))
            )
            return list(range(self.width))[start : stop : value.step]
        columns = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
        if columns and all(isinstance(one, bool | np.bool_) for one in columns):
            return [at for at, chosen in self.each(columns, what).items() if chosen]
        return [at for column in columns if (at := self._find(column, what)) is not None]

    def each(self, value: Any, what: str) -> dict[int, Any]:
        """Values by position, from a mapping or from one value for each column."""
        if isinstance(value, Mapping):
            return {at: one for key, one in value.items() for at in self.listed([key], what)}
        if len(value) != self.width:
            shown = ", ".join(map(self.label, range(min(self.width, 8)))) + ", ..." * (
                self.width > 8
            )
            raise SettingsError(
                f"{what} has {len(value)} values for the {self.width} columns {shown}. "
                "Give one for each, or a mapping of column names to values."
            )
        return dict(enumerate(value))

    def _find(self, column: Any, what: str) -> int | None:
        if isinstance(column, str):
            if (at := self._named(column)) is not None:
                return at
            if not column.isdecimal():
                if column in self.unused or not self.is_strict:
                    return None
                remedy = suggest(column, map(str, self.names)) or " Correct or remove that name."
                raise SettingsError(f"{what} names {column!r}, which is no column.{remedy}")
            column = int(column)
        if not isinstance(column, Integral) or not -self.width <= int(column) < self.width:
            raise SettingsError(
                f"{what} holds {column!r}, which is none of the {self.width} columns. "
                "Give names, or positions that count from 0."
            )
        return int(column) % self.width

    def _named(self, name: str) -> int | None:
        """Past a ColumnTransformer, a column's name has its branch before it."""
        for spelling in (name, safe_name(name)):
            if spelling in self.positions:
                return self.positions[spelling]
        ending = f"__{safe_name(name)}"
        found = [at for at, one in enumerate(self.names) if safe_name(str(one)).endswith(ending)]
        return found[0] if len(found) == 1 else None


def parsed(value: Any) -> Any:
    """A booster's text forms as Python: `(1,0)`, `[0,1],[2]`, `name:a,b` and `a:1,b:-1`."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, SyntaxError):
        found = literal_eval(value)
        return found if np.iterable(found) else [found]
    items = value.removeprefix("name:").split(",")
    if value.startswith("name:") or ":" not in value:
        return items
    return {key.strip(): literal_eval(one) for key, _, one in (it.rpartition(":") for it in items)}
