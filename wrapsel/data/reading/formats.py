"""Parquet, Feather, JSON Lines and workbooks, as chunks of cells."""

import fnmatch
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from wrapsel.data.reading import limits
from wrapsel.data.reading.cells import Chunk, Request
from wrapsel.data.reading.header import (
    HEADER_LINES,
    column_names,
    find_header,
    listed,
    match_names,
    no_header,
)
from wrapsel.data.reading.limits import check_expansion, check_limit
from wrapsel.data.reading.streams import open_bytes, read_head
from wrapsel.data.sources import Part
from wrapsel.errors import DataError, SettingsError, suggest

_CHUNK_CELLS = 2_000_000


def read_parquet(part: Part, request: Request) -> Iterator[Chunk]:
    with part.open() as stream:
        file = parquet.ParquetFile(stream, pre_buffer=False)
        schema = file.schema_arrow
        if request.predicting:
            names = column_names(schema.names, request, part.uri)
            needed = set(match_names([*part.partitions, *names], request, part.uri).values())
            fields = [field for field, name in zip(schema, names, strict=True) if name in needed]
            schema = pa.schema(fields or [schema[0]])
        else:
            check_limit(file.metadata.num_rows * len(schema), limits.MAX_CELLS, "cells", part.uri)
        columns = schema.names if request.predicting else None
        batches = file.iter_batches(_chunk_rows(len(schema)), columns=columns, use_threads=False)
        yield from _typed_chunks(batches, schema, request, part.uri)


def read_feather(part: Part, request: Request) -> Iterator[Chunk]:
    with part.open() as stream:
        file = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
        batches = map(file.get_batch, range(file.num_record_batches))
        yield from _typed_chunks(batches, file.schema, request, part.uri)


def read_json_lines(part: Part, request: Request) -> Iterator[Chunk]:
    # Writers leave out a key whose value is null, so any line may bring a new column.
    keys: dict[str, Any] = {}
    for _, record in _json_records(part, request):
        keys |= record
        check_limit(len(keys), limits.MAX_COLUMNS, "columns", part.uri)
    if not keys:
        raise no_header([], request, part.uri)
    rows = ((n, [record.get(key) for key in keys]) for n, record in _json_records(part, request))
    yield from _text_chunks(rows, column_names(list(keys), request, part.uri), request, part.uri)


def read_workbook(part: Part, request: Request) -> Iterator[Chunk]:
    with part.open() as stream:
        if zipfile.is_zipfile(stream):
            _check_size(zipfile.ZipFile(stream), part)
        stream.seek(0)
        rows, header = _find_sheet(CalamineWorkbook.from_filelike(stream), request, part.uri)
    names = column_names([_cell_text(cell) for cell in rows[header]], request, part.uri)
    yield from _text_chunks(enumerate(rows[header + 1 :], header + 2), names, request, part.uri)


def _chunk_rows(width: int) -> int:
    return min(max(_CHUNK_CELLS // max(width, 1), 1024), 65_536)


def _typed_chunks(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, request: Request, source: str
) -> Iterator[Chunk]:
    names = column_names(schema.names, request, source)
    start = 1
    for batch in batches:
        cells = batch.rename_columns(names)
        yield Chunk(cells, np.arange(start, start + len(cells)), source, types=cells.schema)
        start += len(batch)
    if start == 1:
        yield from _text_chunks([], names, request, source)


def _text_chunks(
    rows: Iterable[tuple[int, Sequence[Any]]], names: list[str], request: Request, source: str
) -> Iterator[Chunk]:
    rows = iter(rows)
    size = _chunk_rows(10 * len(names))  # Python objects take far more room than Arrow's cells
    spellers = [_cell_text if name in request.verbatim else _clear_text for name in names]
    for block in chain([list(islice(rows, size))], iter(lambda: list(islice(rows, size)), [])):
        columns = [
            pa.array([spell(row[place]) for _, row in block], pa.string())
            for place, spell in enumerate(spellers)
        ]
        yield Chunk(pa.record_batch(columns, names), np.array([n for n, _ in block], int), source)


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _clear_text(value: Any) -> str:
    """A stored 1.234 has a decimal point for certain, so a fourth digit rules out thousands."""
    text = _cell_text(value)
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." else text


def _json_records(part: Part, request: Request) -> Iterator[tuple[int, dict[str, Any]]]:
    _, encoding = read_head(part, request.encoding)
    with open_bytes(part) as stream, io.TextIOWrapper(stream, encoding) as text:
        for number, line in enumerate(iter(lambda: text.readline(limits.MAX_LINE_BYTES), ""), 1):
            if not (line := line.strip("\ufeff \t\r\n")):
                continue
            try:
                record = json.loads(line, parse_constant=lambda c: None if c == "NaN" else c)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise DataError(
                    f"In row {number} of {part.uri} there is no whole JSON object: {line[:60]!r}. "
                    "The file is truncated, or is not JSON Lines (one object on each line)."
                )
            yield number, record


def _check_size(archive: zipfile.ZipFile, part: Part) -> None:
    """A sheet is loaded as a full grid, so one far-off cell could take all the memory."""
    size = sum(member.file_size for member in archive.infolist())
    check_expansion(size, part.entry.size, part.uri)
    check_limit(size, limits.MAX_WORKBOOK_BYTES, "bytes in a workbook", part.uri)
    for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        with archive.open(name) as sheet:
            corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
        if corner:
            width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(corner[1])))
            cells = width * int(corner[2])
            check_limit(cells, limits.MAX_SHEET_CELLS, "cells in a sheet's used range", part.uri)


def _find_sheet(book: CalamineWorkbook, request: Request, source: str) -> tuple[list[Any], int]:
    """The rows of the one sheet that has the header, and the header's place among them."""
    if request.sheet is not None and request.sheet not in book.sheet_names:
        hint = suggest(request.sheet, book.sheet_names) or f" It has {listed(book.sheet_names)}."
        raise SettingsError(f"{source} has no sheet {request.sheet!r}.{hint}")
    found, seen = {}, []
    for name in book.sheet_names if request.sheet is None else [request.sheet]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
        top = [list(map(_cell_text, row)) for row in rows[:HEADER_LINES]]
        seen += top[:5]
        if (header := find_header(top, request)) is not None:
            found[name] = (rows, header, len(rows[header]))
    if not found:
        raise no_header(seen, request, source)
    # A sheet of notes may name the column too, but in a narrow row.
    widest = max(width for _, _, width in found.values())
    tables = [name for name, (_, _, width) in found.items() if 2 * width > widest]
    if len(tables) > 1:
        raise DataError(f"{source} has such a table on sheets {listed(tables)}. Set `sheet`.")
    return found[tables[0]][:2]
