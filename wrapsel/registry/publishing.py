"""Stores a version and takes it to its outcome.

A publish is a chain of single writes, and each is chosen from what the store holds at that
moment. So an identical run can take over anywhere, whether the first is dead or merely slow:

    files -> claim on the run key -> manifest -> claim without the manifest -> live.json

The claim holds the verdict and the generation of the pointer that it was given for. When the
pointer has moved on, the gate is asked again, and the claim is updated before live.json is.
A verdict may also send an earlier version live again, by the same last write.
"""

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from wrapsel.errors import StoreError, WrapselError
from wrapsel.records.manifest import Manifest, Source, Status, Verdict
from wrapsel.records.store import Claim, Pointer, Publication, Run
from wrapsel.registry import layout
from wrapsel.registry.catalog import Catalog, MissingError, Seen
from wrapsel.registry.documents import encode
from wrapsel.storage.base import is_credible

Gate = Callable[[Manifest | None], Verdict]
Render = Callable[[Manifest], Mapping[str, bytes]]


def claimed_run(catalog: Catalog, claim: Claim, pointer: Pointer) -> Run | None:
    """The run behind a claim, or None when its version has been pruned."""
    if claim.version in pointer.pruning:
        return None
    manifest = claim.staged or catalog.stored_manifest(claim.version, pointer)
    if manifest is None:
        return None
    restoring = claim.verdict.restored and claim.generation == pointer.generation
    rejected = claim.staged is None and not claim.verdict.promote and not restoring
    return Run(
        manifest=manifest.model_copy(update={"verdict": claim.verdict}),
        settled=rejected or pointer.was_live(claim.version),
    )


def same_run_reason(manifest: Manifest) -> str:
    verdict = manifest.verdict
    outcome = f" It was rejected: {verdict.reason}" if verdict and not verdict.promote else ""
    return f"Version {manifest.version} was made from the same data, settings and code.{outcome}"


class Publisher:
    """One run's publish."""

    def __init__(
        self,
        catalog: Catalog,
        draft: Manifest,
        files: Mapping[str, bytes],
        gate: Gate,
        render: Render,
    ) -> None:
        self._catalog = catalog
        self._draft = draft
        self._files = files
        self._gate = gate
        self._render = render
        self._writer = uuid.uuid4().hex
        self._own: Manifest | None = None
        self._verdicts: dict[str | None, Verdict] = {}

    def rehearse(self) -> Publication:
        """What `publish` would answer, without a write."""
        pointer, _, run = self._look()
        if run and run.settled:
            return self._unchanged(run.manifest)
        verdict = self._judge(pointer.value)
        if verdict.restored:
            restored = self._restored(verdict, pointer.value)
            return Publication(
                status="promoted", reason=verdict.reason, manifest=restored, uri=None
            )
        return Publication(
            status=_status(verdict),
            reason=verdict.reason,
            manifest=self._draft.model_copy(update={"verdict": verdict}),
            uri=None,
        )

    def publish(self) -> Publication:
        while True:
            pointer, claim, run = self._look()
            if claim is None or run is None:
                self._stake(pointer.value, claim)
            elif run.settled and not self._overtaken(claim.value, pointer.value):
                return self._conclude(claim.value, run.manifest)
            elif claim.value.staged:
                self._place_manifest(pointer.value, claim, claim.value.staged)
            elif claim.value.generation != pointer.value.generation:
                self._judge_again(pointer.value, claim, run.manifest)
            elif self._go_live(pointer, claim.value):
                verdict = claim.value.verdict
                live = self._restored(verdict, pointer.value) if verdict.restored else run.manifest
                return self._finish(live, "promoted", verdict.reason)

    def _go_live(self, pointer: Seen[Pointer], claim: Claim) -> bool:
        moved = pointer.value.with_live(claim.verdict.restored or claim.version)
        return self._catalog.swap_pointer(pointer, moved)

    def _overtaken(self, claim: Claim, pointer: Pointer) -> bool:
        """Whether the pointer moved elsewhere before this run could restore a version."""
        restored = claim.verdict.restored
        return claim.writer == self._writer and restored not in (None, pointer.version)

    def _restored(self, verdict: Verdict, pointer: Pointer) -> Manifest:
        """The version that goes live again, with this run's findings."""
        earlier, replaced = (
            self._catalog.manifest(version, pointer)
            for version in (verdict.restored, verdict.live_version)
        )
        verdict = verdict.comparing(earlier.features, replaced).model_copy(update={"promote": True})
        findings = {"validation": self._draft.validation, "drift": self._draft.drift}
        return earlier.model_copy(update={"verdict": verdict, **findings})

    def _look(self) -> tuple[Seen[Pointer], Seen[Claim] | None, Run | None]:
        """The claim, with a pointer that held while it was read."""
        while True:
            pointer = self._catalog.pointer()
            claim = self._catalog.claim(self._draft.run_key)
            run = claimed_run(self._catalog, claim.value, pointer.value) if claim else None
            if self._catalog.pointer().content == pointer.content:
                return pointer, claim, run

    def _stake(self, pointer: Pointer, claim: Seen[Claim] | None) -> None:
        """Store this run's own files, and claim the run key for them."""
        verdict = self._judge(pointer)
        self._discard_unclaimed()
        self._own = self._store_files(verdict)
        staked = Claim(
            version=self._own.version,
            verdict=verdict,
            generation=pointer.generation,
            writer=self._writer,
            staged=self._own,
        )
        self._swap_claim(claim, staked)

    def _store_files(self, verdict: Verdict) -> Manifest:
        created = datetime.now(UTC)
        version = layout.new_version(created)
        manifest = self._draft.model_copy(
            update={"version": version, "created": created, "verdict": verdict}
        )
        files = {**self._files, **self._render(manifest)}
        try:
            for filename, content in files.items():
                self._catalog.storage.write(layout.version_file(version, filename), content)
        except WrapselError:
            # On a full disk, what was written would keep it full.
            with suppress(StoreError):
                self._catalog.storage.delete_folder(layout.version_folder(version))
            raise
        digests = {filename: layout.sha256(content) for filename, content in files.items()}
        return manifest.model_copy(update={"files": digests})

    def _place_manifest(self, pointer: Pointer, claim: Seen[Claim], staged: Manifest) -> None:
        if staged.version != self._own_version:
            try:
                self._catalog.verify(staged)
            except MissingError:  # pruned as debris since its run was stopped
                self._stake(pointer, claim)
                return
        key = layout.version_file(staged.version, layout.MANIFEST)
        self._catalog.storage.write(key, encode(staged))
        self._swap_claim(claim, claim.value.model_copy(update={"staged": None}))

    def _judge_again(self, pointer: Pointer, claim: Seen[Claim], stored: Manifest) -> None:
        if not _same_result(stored, self._draft):
            # A time budget can end identical runs differently, and our gate judges our model.
            self._stake(pointer, claim)
            return
        update = {"verdict": self._judge(pointer), "generation": pointer.generation}
        self._swap_claim(claim, claim.value.model_copy(update=update))

    def _swap_claim(self, seen: Seen[Claim] | None, claim: Claim) -> None:
        """Whether this lands or not, the next look at the store tells what is left to do."""
        content = encode(claim.model_copy(update={"writer": self._writer}))
        key = layout.claim_file(self._draft.run_key)
        self._catalog.storage.swap(key, seen.content if seen else None, content)

    def _judge(self, pointer: Pointer) -> Verdict:
        live = self._catalog.manifest(None, pointer) if pointer.version else None
        if pointer.version not in self._verdicts:
            self._verdicts[pointer.version] = self._gate(live)
        verdict = self._verdicts[pointer.version]
        moves = verdict.promote or verdict.restored
        if moves and live and (objection := _objection(self._draft, verdict, live, pointer)):
            return verdict.model_copy(
                update={"promote": False, "restored": None, "reason": objection}
            )
        return verdict

    def _conclude(self, claim: Claim, manifest: Manifest) -> Publication:
        """Of identical runs, the one whose write settled the version reports its outcome."""
        verdict = claim.verdict
        if claim.writer == self._writer and not verdict.promote and not verdict.restored:
            return self._finish(manifest, "rejected", claim.verdict.reason)
        return self._unchanged(manifest)

    def _unchanged(self, manifest: Manifest) -> Publication:
        return self._finish(manifest, "unchanged", same_run_reason(manifest))

    def _finish(self, manifest: Manifest, status: Status, reason: str) -> Publication:
        self._discard_unclaimed()
        uri = self._catalog.storage.uri(layout.version_folder(manifest.version))
        return Publication(status=status, reason=reason, manifest=manifest, uri=uri)

    def _discard_unclaimed(self) -> None:
        """Remove the files that this run stored before an identical run won the claim."""
        storage, own = self._catalog.storage, self._own_version
        if own and not storage.stat(layout.version_file(own, layout.MANIFEST)):
            storage.delete_folder(layout.version_folder(own))

    @property
    def _own_version(self) -> str | None:
        return self._own.version if self._own else None


def _status(verdict: Verdict) -> Status:
    return "promoted" if verdict.promote else "rejected"


def _same_result(one: Manifest, other: Manifest) -> bool:
    return one.features == other.features and encode(one.model) == encode(other.model)


def _objection(draft: Manifest, verdict: Verdict, live: Manifest, pointer: Pointer) -> str | None:
    """Why a version that passed the gate must not go live all the same."""
    if pointer.pinned:
        return f"Version {live.version} is pinned. Promote this one by hand to replace it."
    if draft.run_key in pointer.rolled_back.values():
        return "A version from the same data, settings and code was rolled back."
    if verdict.restored and verdict.restored not in pointer.history:
        return f"Version {verdict.restored} beats this one, and was rolled back or pruned."
    if not verdict.newer_data and _is_older(draft.data, live):
        return (
            f"The live version {live.version} was trained on newer data than this one, by the "
            "files' dates. --force overrules this."
        )
    return None


def _is_older(ours: Source, live: Manifest) -> bool:
    theirs = live.data
    if ours.modified is None or theirs.modified is None or ours.digest == theirs.digest:
        return False
    credible = live.created is None or is_credible(theirs.modified, live.created)
    return credible and ours.modified.timestamp() < theirs.modified.timestamp()
