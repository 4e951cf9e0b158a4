"""The table of every column's fate, packed so that the page stays small."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from wrapsel.records.details import Fate
from wrapsel.report.wording import clipped, fate_text, number

_MOST_BYTES = 1_400_000
_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
Row = tuple[int | str, str, int, str, str]
"""Rank, name, the place of its fate's text, importance and selection frequency."""


@dataclass(frozen=True)
class ColumnTable:
    rows: list[Row]
    fates: list[str]
    omitted: int
    """Columns that did not fit: those that the search had the least use for."""

    @property
    def script_data(self) -> Markup:
        return _packed({"rows": self.rows, "fates": self.fates})


def column_table(fates: Sequence[Fate]) -> ColumnTable:
    places: dict[str, int] = {}
    rows: list[Row] = []
    room = _MOST_BYTES
    # What a guard left out matters more to a reviewer than the tail of the ranking.
    for fate in sorted(fates, key=lambda fate: (fate.outcome != "kept", fate.rank or 0)):
        text = fate_text(fate)
        row = _row(fate, places.get(text, len(places)))
        room -= len(_packed(row if text in places else (row, text)).encode()) + 1
        if room < 0:
            break
        places.setdefault(text, len(places))
        rows.append(row)
    rows.sort(key=lambda row: int(row[0] or len(fates) + 1))
    return ColumnTable(rows, list(places), len(fates) - len(rows))


def _row(fate: Fate, place: int) -> Row:
    importance = "" if fate.importance is None else number(fate.importance, 2)
    frequency = "" if fate.frequency is None else f"{fate.frequency:.0%}"
    return fate.rank or "", clipped(fate.name), place, importance, frequency


def _packed(value: object) -> Markup:
    return htmlsafe_json_dumps(value, _ENCODE)
