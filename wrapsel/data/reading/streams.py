"""A file's bytes, decompressed within the limits, and their encoding."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from charset_normalizer import from_bytes

from wrapsel.data.reading.limits import MAX_BYTES, MAX_LINE_BYTES, check_expansion, check_limit
from wrapsel.data.sources import Part
from wrapsel.errors import DataError

# Other code pages cannot be told from cp1252 by a few accented words.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class _Limited(io.RawIOBase):
    """Counts what is read. Closing it leaves the file open for another pass."""

    def __init__(self, stream: Any, part: Part) -> None:
        self._stream, self._size, self._uri, self._count = stream, part.entry.size, part.uri, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._count += count
        check_expansion(self._count, self._size, self._uri)
        check_limit(self._count, MAX_BYTES, "bytes", self._uri)
        return count


@contextmanager
def open_bytes(part: Part) -> Iterator[Any]:
    """A stream of the file's decompressed bytes."""
    with part.open() as stream:
        unpacked = gzip.GzipFile(fileobj=stream, mode="rb") if part.gzipped else stream
        yield io.BufferedReader(_Limited(unpacked, part))


def read_head(part: Part, encoding: str | None) -> tuple[str, str]:
    """The text at the start of the file, and its encoding."""
    with open_bytes(part) as stream:
        head = stream.read(MAX_LINE_BYTES)
    if len(head) == MAX_LINE_BYTES:  # end on a whole character
        head = head[: next((at for at in range(len(head) - 4, 0, -4) if head[at] < 0x80), None)]
    if encoding is None:
        # With no sample to judge by, the first that fits is taken. Judged, `€5` can be misread.
        found = from_bytes(
            head, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if found is None:
            raise DataError(f"{part.uri} is not text in a known encoding. Set `encoding`.")
        encoding = found.encoding
    return head.decode(encoding).removeprefix("\ufeff"), encoding
