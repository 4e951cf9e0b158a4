"""Removes old versions, and what stopped runs left behind."""

from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from wrapsel.errors import SettingsError
from wrapsel.records.store import Pointer, VersionInfo
from wrapsel.registry import layout
from wrapsel.registry.catalog import Catalog
from wrapsel.registry.documents import UnreadableError
from wrapsel.registry.listing import list_versions
from wrapsel.storage.base import Entry, Storage

# Long enough that no run is still at work on it, and that a stopped run can be resumed.
ABANDONED_AFTER = timedelta(days=7)


def prune(catalog: Catalog, keep: int, dry_run: bool) -> list[str]:
    """Condemn versions in the pointer first, so that none can go live while its files go."""
    if keep < 0:
        raise SettingsError(f"The number of versions to keep cannot be {keep}. Give 0 or more.")
    while True:
        seen = catalog.pointer()
        versions = list_versions(catalog, seen.value)
        surplus = _surplus(catalog.storage, versions, keep)
        if dry_run:
            return surplus
        condemned = {*surplus, *_debris(catalog, versions, seen.value), *seen.value.pruning}
        if not condemned or catalog.swap_pointer(seen, _condemning(seen.value, condemned)):
            break
    for version in condemned:
        _remove(catalog, version)
    catalog.change_pointer(lambda pointer: _without(pointer, condemned))
    _clear_leftovers(catalog.storage)
    return surplus


def _surplus(storage: Storage, versions: list[VersionInfo], keep: int) -> list[str]:
    # An unreadable version may be a newer wrapsel's, and a pending one may be about to go live.
    settled = [
        info
        for info in versions
        if info.status != "unreadable"
        and (info.status != "pending" or _abandoned(storage, layout.version_folder(info.version)))
    ]
    return [info.version for info in settled[: max(len(settled) - keep, 0)] if not info.live]


def _debris(catalog: Catalog, versions: list[VersionInfo], pointer: Pointer) -> list[str]:
    halves = set(catalog.version_folders()) - {info.version for info in versions}
    return [
        version
        for version in halves
        if version != pointer.version
        and _abandoned(catalog.storage, layout.version_folder(version))
    ]


def _abandoned(storage: Storage, folder: str) -> bool:
    entries = storage.entries(folder)
    return bool(entries) and all(_is_old(entry) for entry in entries)


def _is_old(entry: Entry) -> bool:
    return datetime.now(UTC) - entry.modified > ABANDONED_AFTER


def _condemning(pointer: Pointer, versions: Collection[str]) -> Pointer:
    history = tuple(version for version in pointer.history if version not in versions)
    return pointer.model_copy(update={"history": history, "pruning": tuple(sorted(versions))})


def _without(pointer: Pointer, removed: Collection[str]) -> Pointer:
    left = tuple(version for version in pointer.pruning if version not in removed)
    return pointer.model_copy(update={"pruning": left})


def _remove(catalog: Catalog, version: str) -> None:
    with suppress(UnreadableError):
        manifest = catalog.stored_manifest(version, Pointer())
        claim = catalog.claim(manifest.run_key) if manifest else None
        if manifest and claim and claim.value.version == version:
            catalog.storage.delete(layout.claim_file(manifest.run_key))
    catalog.storage.delete_folder(layout.version_folder(version))


def _clear_leftovers(storage: Storage) -> None:
    for entry in storage.entries():
        if PurePosixPath(entry.key).match(".*.tmp") and _is_old(entry):
            storage.delete(entry.key)
    for name in storage.folders(layout.CHECKPOINTS):
        if _abandoned(storage, folder := f"{layout.CHECKPOINTS}/{name}"):
            storage.delete_folder(folder)
