"""One part of any format as chunks, without its blank rows and with its partition values."""

import codecs
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from wrapsel.data.reading.cells import Chunk, Request, mask
from wrapsel.data.reading.delimited import read_delimited
from wrapsel.data.reading.formats import read_feather, read_json_lines, read_parquet, read_workbook
from wrapsel.data.reading.header import UNNAMED
from wrapsel.data.sources import Part
from wrapsel.errors import DataError, SettingsError

_READERS: dict[str, Callable[[Part, Request], Any]] = {
    "text": read_delimited,
    "parquet": read_parquet,
    "feather": read_feather,
    "jsonl": read_json_lines,
    "workbook": read_workbook,
}
_DAMAGE = (
    pa.ArrowException,
    CalamineError,
    EOFError,
    OSError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_chunks(part: Part, request: Request) -> Iterator[Chunk]:
    """At least one chunk, so that a file without rows still shows its columns."""
    try:
        codecs.lookup(request.encoding or "utf-8")
    except LookupError:
        raise SettingsError(f"There is no encoding {request.encoding!r}. Try cp1252.") from None
    try:
        with part.held() as held, closing(_READERS[part.format](held, request)) as chunks:
            for chunk in chunks:
                if part.format in ("text", "workbook"):
                    chunk = _without_blank_rows(chunk, request)
                yield _with_partitions(chunk, part)
    except UnicodeError as error:
        raise DataError(
            f"{part.uri} cannot be decoded ({error}). Set `encoding`, such as cp1252."
        ) from None
    except MemoryError:
        raise
    except _DAMAGE as error:
        raise DataError(
            f"{part.uri} cannot be read ({str(error)[:200]}). It may be empty, truncated, or not "
            "what its suffix says. Save or copy it again."
        ) from None


def _without_blank_rows(chunk: Chunk, request: Request) -> Chunk:
    cells = chunk.cells
    if request.predicting:
        named = [name for name in cells.schema.names if not UNNAMED.fullmatch(name)]
        if len(named) <= len(request.names):
            return chunk  # only needed columns are here, so this is a row with every value missing
    blank = np.arange(len(cells))
    for place in range(cells.num_columns):
        values = pc.utf8_trim_whitespace(cells.column(place).take(blank))
        blank = blank[mask(pc.equal(values, ""))]
        if not blank.size:
            return chunk
    kept = np.delete(np.arange(len(cells)), blank)
    return replace(chunk, cells=cells.take(kept), rows=chunk.rows[kept])


def _with_partitions(chunk: Chunk, part: Part) -> Chunk:
    cells = chunk.cells
    for name, value in part.partitions.items():
        if name not in cells.schema.names:
            cells = cells.append_column(name, pa.repeat(value, len(cells)))
    return replace(chunk, cells=cells)
