"""Turns a table's chunks into a typed `Table`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from wrapsel.data.reading.cells import Chunk, Texts, is_text
from wrapsel.data.reading.columns import Hints, stored_kind, type_column
from wrapsel.data.reading.labels import has_target, read_target
from wrapsel.data.reading.numerals import Numerals, agreed_decimal, usual_decimal
from wrapsel.data.reading.plain import shows_point
from wrapsel.data.reading.scan import Scan
from wrapsel.data.reading.summary_rows import refuse_total_row
from wrapsel.data.table import Table
from wrapsel.errors import DataError
from wrapsel.records.schema import Column, Schema
from wrapsel.settings import Task

_NUMERIC = Column(kind="numeric")


@dataclass(frozen=True)
class Plan:
    """What is known about a table once its header is read."""

    target: str
    task: Task | None = None
    decimal: str | None = None
    hints: dict[str, Hints] = field(default_factory=dict)
    excluded: frozenset[str] = frozenset()
    live: Schema | None = None
    """The live version's schema, if it has the same target."""


def assemble(chunks: Callable[[], Iterable[Chunk]], make_plan: Callable[[Chunk], Plan]) -> Table:
    """`chunks` may be called again. `make_plan` sees the first chunk."""
    plans: list[Plan] = []

    def as_stored(first: Chunk) -> list[str]:
        plans.append(make_plan(first))
        return [plans[0].target, *plans[0].hints]

    scan = Scan(chunks)
    scan.run(as_stored)
    return _Assembly(scan, plans[0]).table()


class _Assembly:
    def __init__(self, scan: Scan, plan: Plan) -> None:
        self.scan, self.plan = scan, plan
        self.kept = has_target(Texts.of(plan.target, scan.stored[plan.target], scan.locate))
        self.positions = np.flatnonzero(self.kept)
        if not self.kept.size:
            raise DataError(
                f"{scan.source} has a header but no rows. Check the job that writes it."
            )
        if not self.positions.size:
            raise DataError(f"The target {plan.target!r} is empty in every row. Choose another.")
        self.numbers = scan.take_numbers(self.kept)
        self.places = {name: place for place, name in enumerate(scan.names)}
        self.numerals = {name: self._numerals(name) for name in scan.stored}
        self.decimal = self._find_decimal()

    def table(self) -> Table:
        name = self.plan.target
        task = self.plan.task or self._stated_task()
        target, task, classes = read_target(
            self.numerals[name],
            task,
            self._decimal_of(name),
            self.plan.live,
            stored_as_text=self._stated_text(name),
        )
        columns, others = self._type_columns()
        columns[name] = Column(kind="numeric" if task == "regression" else "categorical")
        self._refuse_totals(columns, target)
        schema = Schema(
            columns={name: columns[name] for name in self.scan.names},
            target=name,
            task=task,
            classes=classes,
            separator=self.scan.separator,
            decimal=self.decimal,
        )
        dropped = len(self.kept) - len(target)
        return Table(self._frame(schema, others), target, schema, dropped_rows=dropped)

    def _locate(self, position: int) -> str:
        return self.scan.locate(self.positions[position])

    def _numerals(self, name: str) -> Numerals:
        pieces = self.scan.stored[name]
        if not self.kept.all():
            cuts = np.cumsum([len(piece) for piece in pieces])[:-1]
            wanted = np.split(self.kept, cuts)
            pieces = [piece.filter(rows) for piece, rows in zip(pieces, wanted, strict=True)]
        numerals = Numerals(Texts.of(name, pieces, self._locate))
        self.scan.stored[name] = [pa.array([], piece.type) for piece in pieces[:1]]
        return numerals

    def _stored_type(self, name: str) -> pa.DataType:
        return self.scan.stored[name][0].type

    def _decimal_of(self, name: str) -> str | None:
        return self.decimal if is_text(self._stored_type(name)) else "."

    def _stated_text(self, name: str) -> bool:
        """Whether the file itself calls this column text, as Parquet can and CSV cannot."""
        types = self.scan.types
        if types is None or name not in types.names:
            return False
        kind = types.field(name).type
        return is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)

    def _stated_task(self) -> Task | None:
        name = self.plan.target
        kind = self.plan.hints.get(name, Hints()).kind or stored_kind(self._stored_type(name))
        if kind == "date":
            raise DataError(f"The target {name!r} holds dates. Turn them into numbers or labels.")
        return None if kind is None else "regression" if kind == "numeric" else "classification"

    def _find_decimal(self) -> str | None:
        """The mark for columns that show none. Unless it is a point, `1.234` is read again."""
        scan, usual = self.scan, usual_decimal(self.scan.separator)
        marks = {numerals.mark for numerals in self.numerals.values()}
        marks.add("," if scan.commas else None)
        if self.plan.decimal == "." or (usual and "," not in {*marks, self.plan.decimal}):
            return "."
        plain = set(scan.plain)
        pointed = {n for n in plain - scan.commas if shows_point(self.numbers[self.places[n]])}
        marks.add("." if pointed else None)
        if (self.plan.decimal or agreed_decimal(marks)) != ".":
            again = (plain & scan.three_decimals) - pointed
            scan.fetch(again)
            self.numerals |= {name: self._numerals(name) for name in sorted(again)}
            marks |= {self.numerals[name].mark for name in again}
        return self.plan.decimal or agreed_decimal(marks) or usual

    def _type_columns(self) -> tuple[dict[str, Column], dict[str, Any]]:
        """Every feature's type, and the values of those that are not numeric."""
        columns, others = dict.fromkeys(self.scan.plain, _NUMERIC), {}
        for name, spellings in self.scan.missing_spellings.items():
            columns[name] = Column(kind="numeric", missing_spellings=tuple(sorted(spellings)))
        for name in self.scan.names:
            if name in self.numerals and name != self.plan.target:
                hints = self.plan.hints.get(name, Hints())
                hints = hints.completed(self._stored_type(name), name in self.plan.excluded)
                values, columns[name] = type_column(
                    self.numerals[name], hints, self._decimal_of(name)
                )
                if columns[name].kind == "numeric":
                    self.numbers[self.places[name]] = values
                else:
                    others[name] = values
        return columns, others

    def _refuse_totals(self, columns: dict[str, Column], target: pd.Series) -> None:
        worded = [name for name in self.numerals if columns[name].kind != "numeric"]
        self.numbers[[self.places[name] for name in worded]] = 0
        if self.plan.target not in worded:
            self.numbers[self.places[self.plan.target]] = target
        ends = np.searchsorted(self.positions, self.scan.part_ends)
        texts = [self.numerals[name].texts for name in worded]
        refuse_total_row(self.numbers, self.scan.names, texts, ends, self._locate)

    def _frame(self, schema: Schema, others: dict[str, Any]) -> pd.DataFrame:
        features = [name for name in schema.columns if name != schema.target]
        numeric = [name for name in features if name not in others]
        for place, name in enumerate(numeric):  # close the gaps in place, to spare a copy
            if place != self.places[name]:
                self.numbers[place] = self.numbers[self.places[name]]
        return join_columns(features, self.numbers[: len(numeric)], others)


def join_columns(order: list[str], numbers: np.ndarray, others: dict[str, Any]) -> pd.DataFrame:
    """A frame whose numeric columns, those of `order` that are not `others`, share one block."""
    numeric = [name for name in order if name not in others]
    frame = pd.DataFrame(numbers.T, columns=pd.Index(numeric, dtype="str"), copy=False)
    return pd.concat([frame, pd.DataFrame(others)], axis=1)[order] if others else frame
