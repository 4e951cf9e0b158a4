"""What a place to keep bytes must offer."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import BinaryIO, Protocol

_CLOCK_SKEW = timedelta(hours=1)


def is_credible(modified: datetime, seen: datetime) -> bool:
    """Whether a file that was there at `seen` can have been written at `modified`."""
    return modified.timestamp() <= (seen + _CLOCK_SKEW).timestamp()


@dataclass(frozen=True)
class Entry:
    """One stored object. `tag` changes whenever it is written."""

    key: str
    size: int
    modified: datetime
    tag: str


class Storage(Protocol):
    """Objects under `/`-separated keys, below one folder or S3 prefix."""

    def uri(self, key: str = "") -> str: ...

    def entries(self, prefix: str = "") -> list[Entry]:
        """Every object below the folder `prefix`, at any depth, sorted by key."""
        ...

    def stat(self, key: str) -> Entry | None:
        """The object under exactly this key, or None."""
        ...

    def open(self, key: str) -> BinaryIO:
        """A seekable stream of the object. Raises FileNotFoundError when there is none."""
        ...

    def folders(self, prefix: str = "") -> list[str]:
        """The sorted names of the folders directly below `prefix`, without listing their files.

        A folder may stay listed after its last object is gone.
        """
        ...

    def read(self, key: str) -> bytes | None:
        """The whole object, or None when there is none."""
        ...

    def write(self, key: str, content: bytes) -> None:
        """Store the object durably. A reader sees the old content or the new, never a part."""
        ...

    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        """Write only if the object holds `expected` (None: is absent), and say whether it did.

        If the answer to a write is lost and someone else writes next, this says False although
        the write was made. Callers to whom that matters put a mark of their own in the content.
        """
        ...

    def delete(self, key: str) -> None:
        """Remove the object, if there is one."""
        ...

    def delete_folder(self, prefix: str) -> None:
        """Remove everything below the folder `prefix`."""
        ...

    def check_writable(self) -> None:
        """Raise StoreError unless objects can be written here. Leaves nothing behind."""
        ...
