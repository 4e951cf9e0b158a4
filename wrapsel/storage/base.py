"""What a place to keep bytes must offer."""

from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO, Protocol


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
