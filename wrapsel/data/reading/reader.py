"""Reads the table that the settings name."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

from wrapsel.data.reading.assembly import Plan, assemble
from wrapsel.data.reading.cells import Chunk, Request
from wrapsel.data.reading.chunks import read_chunks
from wrapsel.data.reading.columns import Hints
from wrapsel.data.reading.header import UNNAMED, match_names
from wrapsel.data.sources import Part, joint_digest, require_parts
from wrapsel.data.table import Table
from wrapsel.errors import DataError, SettingsError, suggest
from wrapsel.records.manifest import Manifest
from wrapsel.settings import Settings

# Settings that have nothing left to do once their column is gone.
_OPTIONAL = ("exclude", "allow", "types", "date_formats", "costs", "column_groups")


def read_table(settings: Settings, live: Manifest | None = None) -> Table:
    """The rows that have a target, with every column typed.

    The `live` version settles the task, and tells a column that is gone from a mistyped name.
    """
    return read_parts(require_parts(settings.data), settings, live)


def request_for(settings: Settings) -> Request:
    return Request((settings.target,), settings.separator, settings.encoding, settings.sheet)


def read_parts(parts: list[Part], settings: Settings, live: Manifest | None) -> Table:
    request = request_for(settings)
    named = {name for names in settings.named_columns.values() for name in names}
    named.add(settings.target)

    digests: dict[str, str] = {}

    def chunks() -> Iterator[Chunk]:
        for part in parts:
            with part.held() as held:
                for chunk in read_chunks(held, request):
                    yield _without_index(chunk, named)
                digests[part.uri] = digests.get(part.uri) or held.digest()
            now = part.storage.stat(part.entry.key)
            if now is None or now.tag != part.entry.tag:
                raise DataError(
                    f"{part.uri} changed while it was read. Run again once it is whole."
                )

    try:
        table = assemble(chunks, lambda first: _plan(settings, request, first, live))
    except MemoryError:
        raise DataError(f"{settings.data} does not fit in memory. Use a part of it.") from None
    modified = max((part.written for part in parts if part.written), default=None)
    return replace(
        _without_padding(table, named), digest=joint_digest(digests.values()), modified=modified
    )


def _plan(settings: Settings, request: Request, first: Chunk, live: Manifest | None) -> Plan:
    names = dict.fromkeys(first.cells.schema.names)
    target = match_names(list(names), request, first.source)[settings.target]
    for key, named in settings.named_columns.items():
        for name in named:
            unknown = name not in names and name != settings.target
            if unknown and not _is_gone(name, key, names.keys() - named, live):
                raise SettingsError(
                    f"Setting {key} names {name!r}, which is not a column of {first.source}."
                    f"{suggest(name, names)}"
                )
            if name == target and (key in settings.roles or key == "include"):
                raise SettingsError(f"{name!r} is the target, so it cannot be given as {key}.")
    if settings.types.get(settings.time or "") == "categorical":
        raise SettingsError(f"The time column {settings.time!r} must be a date or numeric.")
    stated = chain(settings.types, settings.date_formats, settings.roles.values())
    hints = {target if name == settings.target else name: _hints(name, settings) for name in stated}
    hints = {name: hint for name, hint in hints.items() if name in names}
    schema = live.table_schema if live and live.table_schema.target == target else None
    return Plan(target, settings.task, settings.decimal, hints, frozenset(settings.exclude), schema)


def _is_gone(name: str, key: str, others: Collection[str], live: Manifest | None) -> bool:
    """Whether a name that the table lacks was dropped upstream, and is no slip of the pen."""
    if live and (name in live.table_schema.columns or name in live.absent):
        return key in _OPTIONAL
    return key == "exclude" and not suggest(name, others)


def _hints(name: str, settings: Settings) -> Hints:
    date_format = settings.date_formats.get(name)
    kind = settings.types.get(name) or ("date" if date_format else None)
    time = name == settings.time
    identifier = name in (settings.key, settings.group) and not time
    if name == settings.weight:
        kind = "numeric"
    elif identifier and kind == "numeric":
        kind = None  # a float holds only 15 digits
    return Hints(kind, date_format, time, identifier)


def _without_index(chunk: Chunk, named: set[str]) -> Chunk:
    """Without the row labels that pandas and R write: columns in front that have no name."""
    cells, leading = chunk.cells, True
    dropped = []
    for name in cells.schema.names:
        unnamed = UNNAMED.fullmatch(name) is not None
        leading = leading and unnamed
        if unnamed and name not in named and (leading or name.startswith("__")):
            dropped.append(name)
    return replace(chunk, cells=cells.drop_columns(dropped)) if dropped else chunk


def _without_padding(table: Table, named: set[str]) -> Table:
    """Without the empty, nameless columns that trailing separators make."""
    unnamed = (name for name in table.frame if UNNAMED.fullmatch(name) and name not in named)
    empty = {name for name in unnamed if table.frame[name].isna().all()}
    if not empty:
        return table
    columns = {name: column for name, column in table.schema.columns.items() if name not in empty}
    schema = table.schema.model_copy(update={"columns": columns})
    return replace(table, frame=table.frame.drop(columns=list(empty)), schema=schema)
