"""Reads rows to predict, in batches, typed as they were in training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from wrapsel.data.reading.assembly import join_columns
from wrapsel.data.reading.categories import known_categories
from wrapsel.data.reading.cells import Chunk, Request, Texts, is_text
from wrapsel.data.reading.chunks import read_chunks
from wrapsel.data.reading.columns import read_numbers
from wrapsel.data.reading.dates import read_dates
from wrapsel.data.reading.header import match_names
from wrapsel.data.reading.numerals import Numerals, agreed_decimal, usual_decimal
from wrapsel.data.reading.plain import PlainNumbers
from wrapsel.data.sources import require_parts
from wrapsel.errors import DataError
from wrapsel.records.schema import Schema

_WITNESS_COLUMNS = 200
_WITNESS_ROWS = 200


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. Both frames have the same RangeIndex, from zero."""

    frame: pd.DataFrame
    """The chosen columns, as in `Table.frame`."""
    passthrough: pd.DataFrame
    """The passed columns as the file holds them: exact text, or a typed file's own types."""


def read_batches(
    uri: str,
    schema: Schema,
    columns: Sequence[str],
    passthrough: Sequence[str] = (),
    *,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Iterator[Batch]:
    """One row for each row of the data, in order. No batch is empty."""
    names = tuple(dict.fromkeys([*columns, *passthrough]))
    request = Request(
        names, separator, encoding, sheet, predicting=True, verbatim=tuple(passthrough)
    )
    any_rows = False
    for part in require_parts(uri):
        mark = decimal
        examined = False
        for chunk in read_chunks(part, request):
            found = match_names(chunk.cells.schema.names, request, chunk.source)
            if not len(chunk.rows):
                continue
            cells = {name: chunk.cells.column(found[name]) for name in names}
            if not examined:
                mark, examined = mark or _shown_decimal(chunk, schema), True
            usual = schema.decimal if chunk.separator == schema.separator else None
            usual = mark or usual or usual_decimal(chunk.separator)
            frame = _typed({name: cells[name] for name in columns}, chunk, schema, usual)
            passed = {name: pd.arrays.ArrowExtensionArray(cells[name]) for name in passthrough}
            yield Batch(frame, pd.DataFrame(passed, index=frame.index))
            any_rows = True
    if not any_rows:
        raise DataError(f"{uri} has a header but no rows. Check the job that writes it.")


def _shown_decimal(chunk: Chunk, schema: Schema) -> str | None:
    """The mark that the numeric columns show, chosen or not."""
    names = chunk.cells.schema.names
    numeric = (
        (name, chunk.cells.column(place).slice(0, _WITNESS_ROWS))
        for place, name in enumerate(names[:_WITNESS_COLUMNS])
        if name in schema.columns and schema.columns[name].kind == "numeric"
    )
    texts = (
        Texts.of(name, [cells], chunk.locate) for name, cells in numeric if is_text(cells.type)
    )
    return agreed_decimal(Numerals(column).mark for column in texts)


def _typed(
    cells: dict[str, pa.Array], chunk: Chunk, schema: Schema, decimal: str | None
) -> pd.DataFrame:
    numeric = [name for name in cells if schema.columns[name].kind == "numeric"]
    numbers = PlainNumbers([cells[name] for name in numeric], len(chunk.rows))
    for place, name in enumerate(numeric):
        if not numbers.plain[place] or (decimal != "." and numbers.three_decimals[place]):
            numerals = Numerals(Texts.of(name, [cells[name]], chunk.locate))
            numbers.values[place] = read_numbers(numerals, decimal)
    if (infinite := np.argwhere(np.isinf(numbers.values))).size:
        place, row = infinite[0]
        raise DataError(
            f"Column {numeric[place]!r} is infinite in {chunk.locate(row)}. Correct that cell."
        )
    others: dict[str, Any] = {}
    for name in cells:
        column = schema.columns[name]
        if column.kind != "numeric":
            texts = Texts.of(name, [cells[name]], chunk.locate)
            if column.kind == "date":
                others[name], _ = read_dates(
                    texts, (column.date_format,) if column.date_format else ()
                )
            else:
                others[name] = known_categories(texts, column)
    return join_columns(list(cells), numbers.values, others)
