"""Reads and writes one model's pointer, claims and versions. It holds no policy."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from wrapsel.errors import SettingsError, StoreError, suggest
from wrapsel.records.manifest import Manifest, Verdict
from wrapsel.records.store import Claim, Pointer, VersionStatus
from wrapsel.registry import layout
from wrapsel.registry.documents import Document, UnreadableError, decode, encode
from wrapsel.storage.location import open_storage

_WRITERS_KEPT = 32


class MissingError(StoreError):
    """A version, or a file of it, is not in the store."""


@dataclass(frozen=True)
class Seen(Generic[Document]):
    """A document as it was read. A swap succeeds only while `content` is still there."""

    value: Document
    content: bytes | None


class Catalog:
    """The folder `<store>/<name>`."""

    def __init__(self, store: str, name: str) -> None:
        if not store:
            raise SettingsError("The store is empty. Give a local folder or s3://bucket/prefix.")
        self.name = layout.checked(name, "model name")
        self._store = open_storage(store)
        self.storage = open_storage(self._store.uri(name))

    def read(self, kind: type[Document], key: str) -> Seen[Document] | None:
        content = self.storage.read(key)
        if content is None:
            return None
        return Seen(decode(kind, content, self.storage.uri(key)), content)

    def pointer(self) -> Seen[Pointer]:
        return self.read(Pointer, layout.POINTER) or Seen(Pointer(), None)

    def swap_pointer(self, seen: Seen[Pointer], changed: Pointer) -> bool:
        """Replace the pointer unless it has moved since it was `seen`."""
        writer = uuid.uuid4().hex[:12]
        stamp = {
            "generation": seen.value.generation + 1,
            "writers": (*seen.value.writers, writer)[-_WRITERS_KEPT:],
        }
        content = encode(changed.model_copy(update=stamp))
        swapped = self.storage.swap(layout.POINTER, seen.content, content)
        return swapped or writer in self.pointer().value.writers

    def change_pointer(self, change: Callable[[Pointer], Pointer]) -> Pointer:
        """Apply `change` to the current pointer, again if someone else moves it meanwhile."""
        while True:
            seen = self.pointer()
            changed = change(seen.value)
            if changed == seen.value or self.swap_pointer(seen, changed):
                return changed

    def claim(self, run_key: str) -> Seen[Claim] | None:
        return self.read(Claim, layout.claim_file(run_key))

    def stored_manifest(self, version: str, pointer: Pointer) -> Manifest | None:
        """The manifest as it was written, or None for a version that is half there or pruned."""
        key = layout.version_file(version, layout.MANIFEST)
        seen = None if version in pointer.pruning else self.read(Manifest, key)
        if seen and seen.value.version != version:
            raise UnreadableError(
                f"{self.storage.uri(key)} describes version {seen.value.version}. "
                "Give the folder that name again."
            )
        return seen.value if seen else None

    def manifest(self, version: str | None, pointer: Pointer) -> Manifest:
        """A version's manifest (None: the live one's) with the gate's last word on it."""
        chosen = pointer.version if version is None else version
        stored = None if chosen is None else self.stored_manifest(chosen, pointer)
        if stored is None:
            raise self._missing(chosen)
        return stored.model_copy(update={"verdict": self.outcome(stored, pointer)[1]})

    def outcome(self, stored: Manifest, pointer: Pointer) -> tuple[VersionStatus, Verdict | None]:
        """What became of a version. Its manifest has only the first verdict, from before a race."""
        seen = self.claim(stored.run_key)
        claim = seen.value if seen and seen.value.version == stored.version else None
        verdict = claim.verdict if claim else stored.verdict
        if stored.version in pointer.rolled_back:
            return "rolled-back", verdict
        if stored.version in pointer.history:
            return "promoted", verdict
        if verdict is None or not verdict.promote:
            return "rejected", verdict
        reason = "It passed the gate, but its run " + (
            "has not made it live. If that run was stopped, start it again."
            if claim
            else "was stopped, and a later identical run took its place."
        )
        stopped = verdict.model_copy(update={"promote": False, "reason": reason})
        return "pending" if claim else "rejected", stopped

    def read_file(self, manifest: Manifest, filename: str) -> bytes:
        if filename not in manifest.files:
            raise MissingError(
                f"Version {manifest.version} has no file {filename!r}. "
                f"It has {', '.join(manifest.files)}."
            )
        key = layout.version_file(manifest.version, filename)
        content = self.storage.read(key)
        remedy = "Restore it from a backup, or use another version."
        if content is None:
            raise MissingError(f"{self.storage.uri(key)} is missing. {remedy}")
        if layout.sha256(content) != manifest.files[filename]:
            raise UnreadableError(
                f"{self.storage.uri(key)} was changed or truncated: its SHA-256 is not the one "
                f"in the manifest. {remedy}"
            )
        return content

    def verify(self, manifest: Manifest) -> None:
        for filename in manifest.files:
            self.read_file(manifest, filename)

    def whole_versions(self) -> set[str]:
        """The version folders that hold a manifest."""
        paths = (entry.key.split("/") for entry in self.storage.entries(layout.VERSIONS))
        return {p[1] for p in paths if p[2:] == [layout.MANIFEST] and layout.is_plain(p[1])}

    def version_folders(self) -> list[str]:
        return [name for name in self.storage.folders(layout.VERSIONS) if layout.is_plain(name)]

    def _missing(self, version: str | None) -> MissingError:
        if not self.version_folders():
            return MissingError(
                f"{self._store.uri()} holds no model named {self.name!r}. Check the name and "
                f"the store, or publish one first.{suggest(self.name, self._store.folders())}"
            )
        lacking = "no live version" if version is None else f"no version {version}"
        return MissingError(
            f"{self.name!r} has {lacking}. `wrapsel versions` lists those that can be promoted."
        )
