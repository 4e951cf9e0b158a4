"""Reads a watched folder past the bad files that earlier runs have already failed on."""

from collections import Counter

from wrapsel.data.arrivals import latest
from wrapsel.data.reading.cells import Request
from wrapsel.data.reading.chunks import read_chunks
from wrapsel.data.reading.header import match_names
from wrapsel.data.reading.reader import read_parts, read_table, request_for
from wrapsel.data.sources import Part, require_parts
from wrapsel.data.table import Table
from wrapsel.errors import DataError, SettingsError
from wrapsel.records.manifest import Manifest
from wrapsel.settings import Settings


def read_past_bad_files(
    settings: Settings, live: Manifest | None = None
) -> tuple[Table, list[str]]:
    """The table, and the files left out of it. A bad file fails the run while it is the newest."""
    try:
        return read_table(settings, live), []
    except (DataError, SettingsError):
        parts = require_parts(settings.data)
        good = _good(parts, settings)
        if len(good) == len(parts) or latest(parts) not in good:
            raise
    return read_parts(good, settings, live), [part.uri for part in parts if part not in good]


def _good(parts: list[Part], settings: Settings) -> list[Part]:
    """The files that can be read and have the commonest set of columns; the oldest break a tie."""
    columns = {part.uri: _columns(part, request_for(settings)) for part in parts}
    by_age = (columns[part.uri] for part in sorted(parts, key=lambda part: part.entry.modified))
    usual = Counter(filter(None, by_age)).most_common(1)
    return [part for part in parts if usual and columns[part.uri] == usual[0][0]]


def _columns(part: Part, request: Request) -> frozenset[str]:
    try:
        chunks = read_chunks(part, request)
        names = frozenset(name for chunk in chunks for name in chunk.cells.schema.names)
        match_names(sorted(names), request, part.uri)
    except (DataError, SettingsError):
        return frozenset()
    return names
