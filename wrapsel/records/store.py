"""What a store keeps beside its versions: the only parts of it that change."""

from datetime import datetime
from typing import Literal

from wrapsel.records.manifest import FORMAT_VERSION, Manifest, Status, Verdict
from wrapsel.records.schema import Record

VersionStatus = Literal["promoted", "rejected", "rolled-back", "pending", "unreadable"]


class Pointer(Record):
    """live.json: which version is live, and which were."""

    format_version: int = FORMAT_VERSION
    generation: int = 0
    """Rises with every change, so that no content is ever written twice."""
    version: str | None = None
    pinned: bool = False
    history: tuple[str, ...] = ()
    """The versions that went live and were not rolled back, ending with the live one."""
    rolled_back: dict[str, str] = {}
    """The run key of each version that was rolled back. It outlasts pruning."""
    pruning: tuple[str, ...] = ()
    """Versions whose files are being removed. They cannot go live any more."""
    writers: tuple[str, ...] = ()
    """Marks of the latest changes, by which a writer knows its own when an answer was lost."""

    def was_live(self, version: str) -> bool:
        return version in self.history or version in self.rolled_back

    def with_live(self, version: str) -> "Pointer":
        """The pointer after `version` has gone live."""
        history = (*(other for other in self.history if other != version), version)
        rolled_back = {other: key for other, key in self.rolled_back.items() if other != version}
        return self.model_copy(
            update={"version": version, "history": history, "rolled_back": rolled_back}
        )


class Claim(Record):
    """The one version that a run key has, and the gate's latest word on it."""

    format_version: int = FORMAT_VERSION
    version: str
    verdict: Verdict
    generation: int
    """The generation of the pointer that the verdict holds for."""
    writer: str
    staged: Manifest | None = None
    """The manifest until it is in its folder, so that any identical run can put it there."""


class Summary(Record):
    """What a listing needs from a version's manifest and claim."""

    created: datetime | None = None
    metric: str | None = None
    score: float | None = None
    n_features: int | None = None
    status: VersionStatus


class Index(Record):
    """A cache of the summaries of settled versions. It may be missing or behind."""

    format_version: int = FORMAT_VERSION
    versions: dict[str, Summary] = {}


class VersionInfo(Summary):
    """One line of a listing. `score` is the holdout score."""

    version: str
    live: bool
    pinned: bool


class Run(Record):
    """An earlier run with the same key. One that is not settled must be published again."""

    manifest: Manifest
    settled: bool


class Publication(Record):
    """How a publish ended. A dry run stores nothing, so it has no `uri`."""

    status: Status
    reason: str
    manifest: Manifest
    uri: str | None
