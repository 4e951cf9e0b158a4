"""Writes predictions as CSV that is safe to open in a spreadsheet, or as exact Parquet."""

import csv
import gzip
import io
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from wrapsel.errors import DataError, SettingsError

_STARTS_FORMULA = r"\s*[=+\-@]|[\t\r]"
# Numbers, and labels of signs alone, compute nothing.
_HARMLESS = r"\s*(?:[+-]?(?:[\d.,]+(?:[eE][+-]?\d+)?%?|inf)|[=+\-@]|[+\-/]+)?\s*"


def write_predictions(batches: Iterable[pd.DataFrame], out: str | None) -> None:
    """CSV to stdout, or to a file whose suffix picks the format. The file is whole or untouched."""
    if out is None or out == "-":
        _write_csv(batches, sys.stdout, ",")
        return
    name = out.lower()
    if name.endswith((".xlsx", ".xls", ".json", ".jsonl", ".feather")) or "://" in out:
        raise SettingsError(f"Predictions go to a local .csv, .tsv or .parquet file, not to {out}.")
    with _replacing(Path(out).expanduser()) as stream:
        if name.endswith((".parquet", ".parq", ".pq")):
            _write_parquet(batches, stream)
            return
        packed: Any = gzip.GzipFile("", "wb", fileobj=stream) if name.endswith(".gz") else stream
        with io.TextIOWrapper(packed, "utf-8", newline="") as text:
            _write_csv(batches, text, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose content takes the file's place once it is complete."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device cannot be replaced
    path = path if in_place else path.resolve()
    draft = path if in_place else path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = draft.open("wb")
    except OSError as error:
        raise SettingsError(f"{path} cannot be written: {error.strerror}.") from None
    if in_place:
        with stream:
            yield stream
        return
    try:
        with stream:
            if path.exists():
                shutil.copymode(path, draft)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_csv(batches: Iterable[pd.DataFrame], stream: IO[str], separator: str) -> None:
    for number, batch in enumerate(batches):
        safe = pd.concat([_defused(column) for _, column in batch.items()], axis=1)
        names = _defused(pd.Series(batch.columns.map(str))).tolist()
        header = names if number == 0 else False
        text = safe.to_csv(sep=separator, index=False, header=header, lineterminator="\n")
        if "\r" in text:  # only quotes keep a bare carriage return from starting a new row
            text = safe.to_csv(
                sep=separator,
                index=False,
                header=header,
                lineterminator="\n",
                quoting=csv.QUOTE_ALL,
            )
        stream.write(text)


def _defused(column: pd.Series) -> pd.Series:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype("str")
    risky = text.str.match(_STARTS_FORMULA) & ~text.str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text)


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
