"""Tells when a watched folder or S3 prefix holds a complete state of the data."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import PurePosixPath

from wrapsel.data.sources import Part, list_parts

_MARKER = "_SUCCESS"


@dataclass(frozen=True)
class Snapshot:
    """The files that one run would read."""

    data: str
    parts: tuple[Part, ...]

    @property
    def state(self) -> str:
        """Changes when a file is added, removed or written again."""
        # An S3 tag repeats when old bytes come back, and that is a new state too.
        files = [
            (part.uri, part.entry.tag, int(part.entry.modified.timestamp())) for part in self.parts
        ]
        return hashlib.sha256(json.dumps(files).encode()).hexdigest()[:32]

    @property
    def marked(self) -> bool:
        """Whether each file has a marker, no older than itself, in its folder or one above."""
        folders = {
            (folder / _MARKER).as_posix()
            for part in self.parts
            for folder in PurePosixPath(part.entry.key).parents
        }
        markers = {key: entry for key in folders if (entry := self.parts[0].storage.stat(key))}
        return all(
            any(
                (marker := markers.get((folder / _MARKER).as_posix()))
                and (part.written is None or marker.modified >= part.written)
                for folder in PurePosixPath(part.entry.key).parents
            )
            for part in self.parts
        )


def look(place: str, newest: bool = False) -> Snapshot:
    """All the data files at `place`, or only the one written last."""
    parts = [part for part in list_parts(place) if part.entry.size]
    if newest and parts:
        last = latest(parts)
        return Snapshot(last.uri, (last,))
    return Snapshot(place, tuple(parts))


def latest(parts: list[Part]) -> Part:
    return max(parts, key=lambda part: (bool(part.written), part.entry.modified, part.entry.key))
