"""Writes predictions as CSV that is safe to open in a spreadsheet, or as exact Parquet."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from wrapsel.errors import DataError, SettingsError
from wrapsel.storage.local import replacing

_STARTS_FORMULA = r"\s*[=+\-@]|[\t\r]"
# Numbers, and labels of signs alone, compute nothing.
_HARMLESS = r"\s*(?:[+-]?(?:[\d.,]+(?:[eE][+-]?\d+)?%?|inf)|[=+\-@]|[+\-/]+)?\s*"


def write_predictions(batches: Iterable[pd.DataFrame], out: str | None) -> None:
    """CSV to stdout, or to a file whose suffix picks the format. The file is whole or untouched."""
    if out is None or out == "-":
        sys.stdout.writelines(block.decode() for block in _csv_blocks(batches, ","))
        return
    name = out.lower()
    if name.endswith((".xlsx", ".xls", ".json", ".jsonl", ".feather")) or "://" in out:
        raise SettingsError(f"Predictions go to a local .csv, .tsv or .parquet file, not to {out}.")
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    with _opened(Path(out).expanduser()) as stream:
        if name.endswith((".parquet", ".parq", ".pq")):
            _write_parquet(batches, stream)
        elif name.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream) as packed:
                packed.writelines(_csv_blocks(batches, separator))
        else:
            stream.writelines(_csv_blocks(batches, separator))


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    is_device = path.exists() and not path.is_file()  # a pipe, for one, cannot be replaced
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(
                path.open("wb") if is_device else replacing(path.resolve())
            )
        except OSError as error:
            raise SettingsError(f"{path} cannot be written: {error.strerror}.") from None
        yield stream


def _csv_blocks(batches: Iterable[pd.DataFrame], separator: str) -> Iterator[bytes]:
    for number, batch in enumerate(batches):
        if number == 0:
            names = _cells(pd.Series(batch.columns.map(str)))
            yield _csv_lines([[name] for name in names.to_pylist()], separator)
        yield _csv_lines([_cells(column) for _, column in batch.items()], separator)


def _csv_lines(columns: Sequence[Any], separator: str) -> bytes:
    table = pa.table(list(columns), names=[""] * len(columns))

    def written(quoting: str) -> bytes:
        sink = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
        csv.write_csv(table, sink, options)
        return sink.getvalue().to_pybytes()

    try:
        return written("none")
    except pa.ArrowInvalid:  # Arrow quotes all text or none
        return written("needed")


def _cells(column: pd.Series) -> pa.Array:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if column.dtype.kind not in "iuf":
        text = column.astype("str")
        risky = text.str.match(_STARTS_FORMULA) & ~text.str.fullmatch(_HARMLESS)
        column = text.mask(risky, "'" + text)
    return pa.array(column)


def _write_parquet(batches: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    tables = (
        pa.Table.from_pandas(batch, preserve_index=False).replace_schema_metadata()
        for batch in batches
    )
    first = next(tables, pa.table({}))
    with parquet.ParquetWriter(stream, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            try:
                writer.write_table(table.cast(first.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise DataError(
                    f"A passed column changes type between parts ({error}). Write CSV instead."
                ) from None
