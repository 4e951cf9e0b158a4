"""Gathers a table's chunks: plain numbers as floats at once, other columns as they are stored."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import numpy as np
import pyarrow as pa

from wrapsel.data.reading.cells import Chunk
from wrapsel.data.reading.header import listed
from wrapsel.data.reading.limits import MAX_CELLS, check_limit
from wrapsel.data.reading.plain import PlainNumbers
from wrapsel.errors import DataError


class Scan:
    """One pass over the data, and another for the columns whose text turns out to be needed."""

    def __init__(self, chunks: Callable[[], Iterable[Chunk]]) -> None:
        self._chunks = chunks
        self.names: list[str] = []
        self.separator: str | None = None
        self.types: pa.Schema | None = None
        self.stored: dict[str, list[pa.Array]] = {}
        self.missing_spellings: dict[str, set[str]] = {}
        self.commas: set[str] = set()
        self.three_decimals: set[str] = set()
        self._blocks: list[tuple[list[str], np.ndarray]] = []
        self._rows: list[tuple[str, np.ndarray]] = []

    def run(self, as_stored: Callable[[Chunk], Collection[str]]) -> None:
        """`as_stored` sees the first chunk, and names the columns that must not become floats."""
        count = 0
        late: set[str] = set()
        for chunk in _one_ahead(iter(self._chunks())):
            if not self._rows:
                self.names, self.separator = chunk.cells.schema.names, chunk.separator
                self.types = chunk.types
                self.stored = {name: [] for name in as_stored(chunk)}
            self._add(chunk, late)
            count += len(chunk.rows)
            check_limit(count * len(self.names), MAX_CELLS, "cells", chunk.source)
        self.fetch(late)

    def fetch(self, names: Collection[str]) -> None:
        """Read again, to keep these columns as they are stored."""
        if names:
            self.stored |= {name: [] for name in names}
            for chunk in self._chunks():
                for name in names:
                    self.stored[name].append(chunk.cells.column(name))

    @property
    def plain(self) -> list[str]:
        return [name for name in self.names if name not in self.stored]

    @property
    def part_ends(self) -> np.ndarray:
        """The count of rows up to the end of each file."""
        totals = np.cumsum([len(rows) for _, rows in self._rows])
        return np.array(list(dict(zip((s for s, _ in self._rows), totals, strict=True)).values()))

    @property
    def source(self) -> str:
        """The first file."""
        return self._rows[0][0]

    def locate(self, position: int) -> str:
        for source, rows in self._rows:
            if position < len(rows):
                return f"row {rows[position]} of {source}"
            position -= len(rows)
        raise IndexError(position)

    def take_numbers(self, kept: np.ndarray) -> np.ndarray:
        """All columns x the kept rows, filled in for the plain columns. Frees the chunks."""
        places = {name: place for place, name in enumerate(self.names)}
        numbers = np.empty((len(places), int(kept.sum())))
        read = written = 0
        while self._blocks:
            names, values = self._blocks.pop(0)
            wanted = kept[read : read + values.shape[1]]
            count = int(wanted.sum())
            block = values if wanted.all() else values[:, wanted]
            numbers[[places[name] for name in names], written : written + count] = block
            read, written = read + len(wanted), written + count
        return numbers

    def _add(self, chunk: Chunk, late: set[str]) -> None:
        columns = dict(zip(chunk.cells.schema.names, chunk.cells.columns, strict=True))
        self._check_columns(columns, chunk.source)
        names = [name for name in self.plain if name not in late]
        numbers = PlainNumbers([columns[name] for name in names], len(chunk.rows))
        failed = list(compress(names, ~numbers.plain))
        if self._rows:
            late.update(failed)
        else:
            self.stored |= {name: [] for name in failed}
        for name, pieces in self.stored.items():
            pieces.append(columns[name])
        for place, spellings in numbers.missing_spellings.items():
            self.missing_spellings.setdefault(names[place], set()).update(spellings)
        self.commas.update(compress(names, numbers.commas))
        self.three_decimals.update(compress(names, numbers.three_decimals))
        self._blocks.append((names, numbers.values))
        self._rows.append((chunk.source, chunk.rows))

    def _check_columns(self, columns: Collection[str], source: str) -> None:
        if set(columns) != set(self.names):
            lacks = [name for name in self.names if name not in columns]
            adds = sorted(set(columns) - set(self.names))
            changes = [
                f"{verb} {listed(names)}"
                for verb, names in (("lacks", lacks), ("adds", adds))
                if names
            ]
            raise DataError(
                f"The parts have different columns: beside {self.source}, {source} "
                f"{' and '.join(changes)}. Give them the same columns, or use a glob for some."
            )


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Split the next chunk into cells while this one's numbers are parsed."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield chunk
