"""CSV and its relatives, as chunks of text cells."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from wrapsel.data.reading.cells import Chunk, Request, mask
from wrapsel.data.reading.header import column_names, find_header, no_header
from wrapsel.data.reading.limits import MAX_BYTES, MAX_LINE_BYTES, check_limit
from wrapsel.data.reading.streams import open_bytes, read_head
from wrapsel.data.reading.top_rows import top_rows
from wrapsel.data.sources import Part
from wrapsel.errors import DataError, SettingsError

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class _Layout:
    encoding: str
    separator: str
    header_row: int
    names: list[str]
    spare_cell: bool
    """Every row but the header ends in a separator."""
    has_rows: bool


def read_delimited(part: Part, request: Request) -> Iterator[Chunk]:
    """The rows under the header. A file without any gives one empty chunk."""
    check_limit(part.entry.size, MAX_BYTES, "bytes", part.uri)
    layout = _find_layout(part, request)
    if not layout.has_rows:
        empty = pa.record_batch([pa.array([], pa.string())] * len(layout.names), layout.names)
        yield Chunk(empty, np.arange(0), part.uri, layout.separator)
        return
    odd_rows = _OddRows(layout, part.uri)
    with open_bytes(part) as stream:
        try:
            count = 0
            for cells in _parse(stream, layout, request, odd_rows):
                rows = odd_rows.numbers(count, len(cells))
                count += len(cells)
                yield _checked(Chunk(cells, rows, part.uri, layout.separator), layout)
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise UnicodeError(str(error)) from None
            if odd_rows.error is None:
                raise
            raise odd_rows.error from None


def _find_layout(part: Part, request: Request) -> _Layout:
    """The separator is the one under which the header has the most cells."""
    head, encoding = read_head(part, request.encoding)
    tables = {mark: top_rows(head, mark) for mark in _separators(head, request)}
    if all(len(rows) == 1 for rows in tables.values()):
        check_limit(len(head), MAX_LINE_BYTES - 8, "bytes in a row", part.uri)
    headers = {mark: find_header(rows, request) for mark, rows in tables.items()}
    found = [(mark, at) for mark, at in headers.items() if at is not None]
    if not found:
        rows = max(tables.values(), key=lambda rows: max(map(len, rows), default=0))
        raise no_header(rows, request, part.uri)
    separator, header = max(found, key=lambda pair: len(tables[pair[0]][pair[1]]))
    cells, *below = tables[separator][header:]
    first = next((row for row in below if "".join(row).strip()), [])
    if len(cells) == len(first) + 1 and not cells[-1].strip():
        cells.pop()
    return _Layout(
        encoding=encoding,
        separator=separator,
        header_row=header + 1,
        names=column_names(cells, request, part.uri),
        spare_cell=len(first) == len(cells) + 1 and not first[-1].strip(),
        has_rows=bool(below),
    )


def _separators(head: str, request: Request) -> list[str]:
    if not request.separator:
        return [mark for mark in _SEPARATORS if mark == "," or mark in head]
    separator = "\t" if request.separator in ("\\t", "tab") else request.separator
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise SettingsError(f"The separator must be one plain character, not {separator!r}.")
    return [separator]


class _OddRows:
    """Rows with the wrong number of cells: blank ones are skipped, and any other is an error."""

    def __init__(self, layout: _Layout, source: str) -> None:
        self._layout, self._source = layout, source
        self._rows_before_skip: list[int] = []
        self.error: DataError | None = None

    def __call__(self, row: arrow_csv.InvalidRow) -> str:
        layout = self._layout
        position = row.number - layout.header_row - 1
        if not row.text.strip(layout.separator + ' \t"\x1a'):
            self._rows_before_skip.append(position - len(self._rows_before_skip))
            return "skip"
        cause = (
            "The row is ragged, or the file is truncated there"
            if row.actual_columns < row.expected_columns
            else f"The row is ragged; a value that holds {layout.separator!r} needs quotes"
        )
        self.error = self.error or DataError(
            f"In row {layout.header_row + position + 1} of {self._source} there are "
            f"{row.actual_columns} cells where {row.expected_columns} columns are expected: "
            f"{row.text[:60]!r}. {cause}. Repair or remove it."
        )
        return "error"

    def numbers(self, start: int, count: int) -> np.ndarray:
        """The file's row numbers of the rows that were kept."""
        kept = np.arange(start, start + count)
        skipped = np.searchsorted(self._rows_before_skip, kept, side="right")
        return kept + skipped + self._layout.header_row + 1


def _parse(
    stream: io.BufferedIOBase, layout: _Layout, request: Request, odd_rows: _OddRows
) -> Iterator[pa.RecordBatch]:
    names = layout.names + [""] * layout.spare_cell
    # Where a row of empty cells counts, an empty line must not pass for one.
    skip_empty_lines = request.predicting and 1 < len(layout.names) <= len(request.names)
    with arrow_csv.open_csv(
        stream,
        arrow_csv.ReadOptions(
            column_names=names,
            skip_rows_after_names=layout.header_row,
            encoding=layout.encoding,
            # Each block has a cost for every column, so wide files take large blocks.
            block_size=min(max(MAX_LINE_BYTES, 2048 * len(names)), 64 << 20),
            use_threads=False,  # threads would lose the row numbers
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=skip_empty_lines,
            invalid_row_handler=odd_rows,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ) as reader:
        yield from reader


def _checked(chunk: Chunk, layout: _Layout) -> Chunk:
    """Refuse the two faults that leave a row with the expected number of cells."""
    width = chunk.cells.num_columns
    last = chunk.cells.column(width - 1)
    if layout.spare_cell:
        filled = mask(pc.not_equal(pc.utf8_trim_whitespace(last), ""))
        if filled.any():
            place = chunk.locate(int(filled.argmax()))
            raise DataError(f"The ragged {place} has more cells than the header. Repair it.")
        return Chunk(
            chunk.cells.remove_column(width - 1), chunk.rows, chunk.source, chunk.separator
        )
    for position in np.flatnonzero(mask(pc.match_substring(last, "\n"))).tolist():
        swallowed = last[position].as_py().splitlines()[1:]
        widths = [line.count(layout.separator) + 1 for line in swallowed]
        if width > 2 and (widths or [width])[0] == width and set(widths[:-1]) <= {width}:
            raise DataError(
                f"A quote in column {layout.names[-1]!r}, {chunk.locate(position)}, is not closed, "
                "so the next rows would vanish into that cell. Close or remove it."
            )
    return chunk
