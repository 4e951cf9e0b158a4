"""The versions of one model in a store."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wrapsel.errors import StoreError
from wrapsel.records.manifest import Manifest
from wrapsel.records.store import Pointer, Publication, Run, VersionInfo
from wrapsel.registry import layout
from wrapsel.registry.catalog import Catalog, MissingError
from wrapsel.registry.checkpoints import Checkpoints
from wrapsel.registry.documents import UnreadableError
from wrapsel.registry.listing import list_versions, refresh_index
from wrapsel.registry.pruning import prune
from wrapsel.registry.publishing import Gate, Publisher, Render, claimed_run
from wrapsel.settings.secrets import secrets_of

if TYPE_CHECKING:
    from pandas import DataFrame
    from sklearn.pipeline import Pipeline


class Registry:
    """`<store>/<name>`, on local disk or in S3. Any number of processes may use it at once."""

    def __init__(self, store: str | Path, name: str) -> None:
        self._catalog = Catalog(str(store), name)

    def check_writable(self) -> None:
        """Fail now if publishing would fail for want of a bucket, credentials or rights."""
        self._catalog.storage.check_writable()

    def uri(self, version: str) -> str:
        """The version's folder."""
        return self._catalog.storage.uri(layout.version_folder(version))

    def live(self) -> Manifest | None:
        pointer = self._pointer()
        return self._catalog.manifest(None, pointer) if pointer.version else None

    def manifest(self, version: str | None = None) -> Manifest:
        """A version's manifest, the live one's by default, with the gate's final verdict."""
        return self._catalog.manifest(version, self._pointer())

    def versions(self) -> list[VersionInfo]:
        """Every whole version, oldest first."""
        return list_versions(self._catalog, self._pointer())

    def read_file(self, version: str, filename: str) -> bytes:
        """One of a version's files, checked against its SHA-256."""
        return self._catalog.read_file(self.manifest(version), filename)

    def history(self) -> tuple[str, ...]:
        """The versions that went live and were not rolled back, ending with the live one."""
        return self._pointer().history

    def readable(self, versions: Iterable[str]) -> list[Manifest]:
        """The manifests of those versions that are neither pruned nor damaged."""
        pointer, manifests = self._pointer(), []
        for version in versions:
            with suppress(MissingError, UnreadableError):
                manifests.append(self._catalog.manifest(version, pointer))
        return manifests

    def find_run(self, run_key: str) -> Run | None:
        """The run that stored a version under this key. `publish` finishes an unsettled one."""
        claim = self._catalog.claim(run_key)
        return claimed_run(self._catalog, claim.value, self._pointer()) if claim else None

    def checkpoints(self, run_key: str) -> Checkpoints:
        return Checkpoints(self._catalog.storage, run_key)

    def publish(
        self,
        manifest: Manifest,
        pipeline: "Pipeline",
        files: Mapping[str, bytes],
        probe: "DataFrame",
        gate: Gate,
        render: Render,
        dry_run: bool = False,
        trusted_types: Iterable[str] = (),
    ) -> Publication:
        """Store a new version, and make it live if `gate` says so.

        `gate` is asked about the live version, and again whenever another goes live first.
        `render` makes more files from the manifest, once that has its version and verdict.
        `probe` holds synthetic rows, on which the stored model must predict as `pipeline` does.
        """
        from wrapsel.registry.model_files import model_files

        secrets = secrets_of(manifest.model.params)
        every_file = {**files, **model_files(pipeline, probe, trusted_types, secrets)}
        publisher = Publisher(self._catalog, manifest, every_file, gate, render)
        if dry_run:
            return publisher.rehearse()
        refresh_index(self._catalog)
        return publisher.publish()

    def promote(self, version: str) -> Manifest:
        """Make a version live, whatever the gate said. A pin moves with it."""
        return self._live_in(self._catalog.change_pointer(lambda now: self._moved(now, version)))

    def rollback(self, version: str | None = None) -> Manifest:
        """Go back to `version`, or to the one that was live before. Repeat it to walk back."""
        return self._live_in(self._catalog.change_pointer(lambda now: self._back(now, version)))

    def pin(self, version: str | None = None) -> Manifest:
        """Hold the live version against runs, after making `version` live if one is given."""

        def pinned(now: Pointer) -> Pointer:
            return self._moved(now, version).model_copy(update={"pinned": True})

        return self._live_in(self._catalog.change_pointer(pinned))

    def unpin(self) -> Manifest:
        return self._live_in(
            self._catalog.change_pointer(lambda now: now.model_copy(update={"pinned": False}))
        )

    def prune(self, keep: int, dry_run: bool = False) -> list[str]:
        """Remove all versions but the newest `keep` and the live one, and name those removed."""
        return prune(self._catalog, keep, dry_run)

    def _pointer(self) -> Pointer:
        return self._catalog.pointer().value

    def _live_in(self, pointer: Pointer) -> Manifest:
        return self._catalog.manifest(None, pointer)

    def _moved(self, pointer: Pointer, version: str | None) -> Pointer:
        target = self._catalog.manifest(version, pointer)
        self._catalog.verify(target)
        return pointer.with_live(target.version)

    def _back(self, pointer: Pointer, version: str | None) -> Pointer:
        history = pointer.history
        if version is None and len(history) == 1:
            raise StoreError(
                f"No stored version of {self._catalog.name!r} was live before {pointer.version}. "
                "Name the version to go to; `wrapsel versions` lists them."
            )
        target = history[-2] if version is None and history else version
        moved = self._moved(pointer, target)
        left = history[history.index(target) + 1 :] if target in history else history[-1:]
        return moved.model_copy(
            update={
                "history": tuple(other for other in moved.history if other not in left),
                "rolled_back": moved.rolled_back | {v: self._run_key(v, pointer) for v in left},
            }
        )

    def _run_key(self, version: str, pointer: Pointer) -> str:
        """Empty for a damaged version: the damage may be the very reason for a rollback."""
        with suppress(MissingError, UnreadableError):
            return self._catalog.manifest(version, pointer).run_key
        return ""
