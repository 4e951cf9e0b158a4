"""Storage in a local folder."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from wrapsel.errors import StoreError
from wrapsel.storage.base import Entry

_LOCK_SECONDS = 120
_ABSENT = (FileNotFoundError, NotADirectoryError)


class LocalStorage:
    """Files below one folder, which is made on the first write."""

    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().absolute()

    def uri(self, key: str = "") -> str:
        return str(self._root / key)

    def entries(self, prefix: str = "") -> list[Entry]:
        with self._explained("listed", prefix):
            keys = [
                Path(folder, name).relative_to(self._root).as_posix()
                for folder, _, names in os.walk(self._root / prefix, onerror=_raise_unless_absent)
                for name in names
            ]
        return [entry for key in sorted(keys) if (entry := self.stat(key))]

    def folders(self, prefix: str = "") -> list[str]:
        with self._explained("listed", prefix), suppress(*_ABSENT):
            return sorted(path.name for path in (self._root / prefix).iterdir() if path.is_dir())
        return []

    def stat(self, key: str) -> Entry | None:
        with self._explained("read", key), suppress(*_ABSENT):
            found = (self._root / key).stat()
            if stat.S_ISREG(found.st_mode):
                tag = f"{found.st_ino}-{found.st_size}-{found.st_mtime_ns}"
                return Entry(key, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC), tag)
        return None

    def open(self, key: str) -> BinaryIO:
        with self._explained("read", key), suppress(*_ABSENT):
            return (self._root / key).open("rb")
        raise FileNotFoundError(self.uri(key))

    def read(self, key: str) -> bytes | None:
        with self._explained("read", key), suppress(*_ABSENT):
            return (self._root / key).read_bytes()
        return None

    def write(self, key: str, content: bytes) -> None:
        with self._explained("written", key), replacing(self._root / key) as stream:
            stream.write(content)

    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        with self._explained("written", key):
            _make_folder(self._root)
            # The kernel holds this lock, so it ends with its process, however that ends.
            with FileLock(self._root / ".lock", timeout=_LOCK_SECONDS):
                if self.read(key) != expected:
                    return False
                self.write(key, content)
                return True

    def delete(self, key: str) -> None:
        with self._explained("removed", key):
            (self._root / key).unlink(missing_ok=True)

    def delete_folder(self, prefix: str) -> None:
        folder = self._root / prefix
        with self._explained("removed", prefix):
            # Another process may be removing the same files.
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(*_ABSENT):
                shutil.rmtree(folder)

    def check_writable(self) -> None:
        with self._explained("written", ""):
            nearest = next(path for path in (self._root, *self._root.parents) if path.exists())
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as stream:
                stream.write(b"wrapsel")
                os.fsync(stream.fileno())

    @contextmanager
    def _explained(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"{self.uri(key)} cannot be {verb}: {error.strerror or error}. "
                "Check the path, its permissions and the free space on its disk."
            ) from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the file's place, durably, once it is complete."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    _make_folder(path.parent)
    try:
        with draft.open("xb") as stream:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _raise_unless_absent(error: OSError) -> None:
    if not isinstance(error, _ABSENT):
        raise error


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is on disk."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
