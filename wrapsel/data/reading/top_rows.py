"""The first rows of a text file, which may differ in length, split as Arrow splits the rest."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from wrapsel.data.reading.header import HEADER_LINES


def top_rows(head: str, separator: str) -> list[list[str]]:
    """A row of one cell comes out blank where many longer rows follow: it is then no header."""
    long_rows: dict[int, arrow_csv.InvalidRow] = {}

    def note(row: arrow_csv.InvalidRow) -> str:
        long_rows[row.number] = row
        return "skip" if len(long_rows) < HEADER_LINES else "error"

    # People type a space between a separator and a quoted name.
    head = re.sub(f'{re.escape(separator)} +"', lambda _: f'{separator}"', head)
    lone: list[str] = []
    with suppress(pa.ArrowInvalid):
        lone = _one_column(head, separator, note)[:HEADER_LINES].to_pylist()
    # Arrow's cost is by the column, so cells are read as rows: separators and line ends swap.
    swap = {ord(separator): "\n", ord("\n"): separator}
    text = "".join(row.text + separator for row in long_rows.values()).translate(swap)
    cells = _one_column(text, separator).to_numpy().tolist() if text else []
    if '"' in text:  # only a quoted cell can hold either
        cells = [cell.translate(swap) for cell in cells]
    rest, singles = iter(cells), iter(lone)
    return [
        list(islice(rest, long_rows[at].actual_columns)) if at in long_rows else [next(singles, "")]
        for at in range(1, min(max([len(lone) + len(long_rows), *long_rows]), HEADER_LINES) + 1)
    ]


def _one_column(text: str, separator: str, on_longer_row: Any = None) -> pa.ChunkedArray:
    content = text.encode()
    return arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(
            column_names=["cell"], block_size=len(content) + 1, use_threads=False
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_longer_row,
        ),
        arrow_csv.ConvertOptions(column_types={"cell": pa.string()}),
    )["cell"]
