"""The data files behind a path, a glob, a folder or an S3 prefix."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import unquote

from wrapsel.errors import SettingsError
from wrapsel.storage.base import Entry, Storage, is_credible
from wrapsel.storage.location import open_storage

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), "text"),
    **dict.fromkeys((".txt", ".dat", ".data", ""), "text"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), "feather"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
}
# Hidden files, job markers, office lock files, and the notes that exports put beside their parts.
_MARKER = re.compile(r"[._]|~\$|(readme|licen[cs]e|manifest|metadata|success)(\.\w+)?$", re.I)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Part:
    """One data file, with the values that its `name=value` folders give it."""

    storage: Storage
    entry: Entry
    partitions: dict[str, str] = field(default_factory=dict)
    _held: BinaryIO | None = None

    @property
    def uri(self) -> str:
        return self.storage.uri(self.entry.key)

    @property
    def written(self) -> datetime | None:
        """When the file was written. A date in the future says nothing."""
        modified = self.entry.modified
        return modified if is_credible(modified, datetime.now(UTC)) else None

    @property
    def gzipped(self) -> bool:
        return self.entry.key.lower().endswith(".gz")

    @property
    def format(self) -> str:
        return _FORMATS.get(_suffix(self.entry.key), "text")

    def open(self) -> AbstractContextManager[BinaryIO]:
        if self._held is None:
            return self.storage.open(self.entry.key)
        self._held.seek(0)
        return nullcontext(self._held)

    @contextmanager
    def held(self) -> Iterator["Part"]:
        """This part, fetched once however often it is opened."""
        with self.open() as stream:
            yield replace(self, _held=stream)

    def digest(self) -> str:
        """SHA-256 of the bytes and partition values."""
        with self.open() as stream:
            digest = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
        if self.partitions:
            digest.update(json.dumps(self.partitions).encode())
        return digest.hexdigest()


def list_parts(uri: str) -> list[Part]:
    """The data files at `uri`, sorted by key. Empty when there are none."""
    uri = uri if "://" in uri else Path(uri).expanduser().absolute().as_posix()
    folder, _, name = uri.rpartition("/")
    if name and not folder.endswith(":/"):
        storage = open_storage(folder or "/")
        if entry := storage.stat(name):
            return [Part(storage, entry)]
    root, pattern = _split_glob(uri)
    storage = open_storage(root)
    return [
        Part(storage, entry, _partitions(entry.key))
        for entry in storage.entries()
        if _is_data(entry, pattern)
    ]


def require_parts(uri: str) -> list[Part]:
    """The data files at `uri`, of which there must be one at least."""
    if parts := list_parts(uri):
        # Spark and Hadoop leave a part of no bytes where a task had no rows.
        return [part for part in parts if part.entry.size] or parts
    raise SettingsError(
        f"There is no data file at {uri}. Give a CSV, TSV, Parquet, Feather, JSON Lines or xlsx "
        "file, or a glob or folder of them."
    )


def joint_digest(digests: Collection[str]) -> str:
    """One digest for several parts, whatever they are called."""
    joined = "".join(sorted(digests))
    return joined if len(digests) == 1 else hashlib.sha256(joined.encode()).hexdigest()


def _suffix(key: str) -> str:
    return PurePosixPath(key.lower().removesuffix(".gz")).suffix


def _split_glob(uri: str) -> tuple[str, list[str]]:
    """The folder above the first wildcard, and the pattern's segments below it."""
    wildcard = _WILDCARD.search(uri)
    if wildcard is None or Path(uri).is_dir():
        return uri, []
    cut = uri.rfind("/", 0, wildcard.start())
    return uri[:cut] or "/", uri[cut + 1 :].rstrip("/").split("/")


def _is_data(entry: Entry, pattern: list[str]) -> bool:
    segments = entry.key.split("/")
    *folders, name = segments
    hidden = any(folder.startswith((".", "_")) and "=" not in folder for folder in folders)
    if hidden or not name or _MARKER.match(name) or not _matches(segments, pattern):
        return False
    if not _suffix(name) and entry.size == 0:
        return False
    spelt_out = bool(pattern) and not pattern[-1].endswith("*") and fnmatchcase(name, pattern[-1])
    return spelt_out or _suffix(name) in _FORMATS


def _matches(segments: list[str], pattern: list[str]) -> bool:
    """Whether the pattern names this file or a folder above it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(segments[skip:], pattern[1:]) for skip in range(len(segments)))
    return (
        bool(segments)
        and fnmatchcase(segments[0], pattern[0])
        and _matches(segments[1:], pattern[1:])
    )


def _partitions(key: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in key.split("/")[:-1] if "=" in folder)
    return {unquote(name): "" if value == _HIVE_NULL else unquote(value) for name, value in pairs}
