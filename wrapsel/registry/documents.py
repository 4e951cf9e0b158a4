"""The JSON files of a store."""

from typing import TypeVar

from pydantic import ValidationError

from wrapsel.errors import StoreError
from wrapsel.records.manifest import FORMAT_VERSION
from wrapsel.records.schema import Record

Document = TypeVar("Document", bound=Record)


class UnreadableError(StoreError):
    """A file was fetched, but it is damaged or in a newer format."""


class _Format(Record):
    format_version: int = FORMAT_VERSION


def encode(document: Record) -> bytes:
    return document.model_dump_json(indent=2).encode() + b"\n"


def decode(kind: type[Document], content: bytes, uri: str) -> Document:
    try:
        found = _Format.model_validate_json(content).format_version
        if found > FORMAT_VERSION:
            raise UnreadableError(
                f"{uri} is in format {found}, and this wrapsel reads up to format "
                f"{FORMAT_VERSION}. Upgrade wrapsel."
            )
        return kind.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise UnreadableError(f"{uri} is damaged ({cause}). Restore it from a backup.") from None
