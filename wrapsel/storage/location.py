"""Chooses the storage that a path or URI names."""

import re
from pathlib import Path

from wrapsel.errors import SettingsError
from wrapsel.storage.base import Storage
from wrapsel.storage.local import LocalStorage


def open_storage(uri: str | Path) -> Storage:
    """The storage at a local path or at `s3://bucket/prefix`. Nothing is touched yet.

    The empty key names the location itself, so `uri` may also be that of a single object.
    """
    remote = re.fullmatch(r"([a-zA-Z][\w+.-]+)://([^/]*)/?(.*)", str(uri))
    if remote is None:
        return LocalStorage(Path(uri))
    scheme, bucket, prefix = remote.groups()
    if scheme.lower() != "s3" or not bucket:
        raise SettingsError(f"{uri} cannot be opened. Give a local path or s3://bucket/prefix.")
    from wrapsel.storage.s3 import S3Storage

    return S3Storage(bucket, prefix)
