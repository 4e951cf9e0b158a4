"""What is stored about one version."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from wrapsel.records.checks import Validation
from wrapsel.records.profile import Drift, Profile
from wrapsel.records.schema import Label, Record, Schema

FORMAT_VERSION = 2
Status = Literal["promoted", "rejected", "unchanged"]
Basis = Literal["new rows", "refitted", "recorded"]
# Standard errors that a lead must pass to be more than chance.
CLEAR = 2


class Estimate(Record):
    """A score with its 95% interval."""

    score: float
    low: float
    high: float


class Source(Record):
    """The data that a version was made from."""

    uri: str
    digest: str
    modified: datetime | None = None
    rows: int
    dropped_rows: int = 0


class Identity(Record):
    """What a row's fingerprint is made from."""

    columns: tuple[str, ...] = ()
    numbered: bool = False
    """Equal rows are natural here, so the target and a running count tell them apart."""


class SplitSummary(Record):
    """How the rows were divided."""

    rule: str
    train_rows: int
    holdout_rows: int
    identity: Identity = Identity()
    group: str | None = None


class ModelSummary(Record):
    """A model family or import path, with its tuned parameters."""

    name: str
    params: dict[str, Any] = {}


class Contest(Record):
    """The new version against an earlier one."""

    version: str
    basis: Basis = "new rows"
    """What stood for the earlier one: itself, its columns and model fitted again, or its scores."""
    rows: int
    score: float
    rival_score: float
    standard_error: float
    margin: float

    @property
    def lead(self) -> float:
        return self.score - self.rival_score

    @property
    def won(self) -> bool:
        return self.lead > CLEAR * self.standard_error

    @property
    def lost(self) -> bool:
        return self.lead < -max(self.margin, CLEAR * self.standard_error)


class Verdict(Record):
    """The gate's answer."""

    promote: bool
    reason: str
    contests: tuple[Contest, ...] = ()
    champion: str | None = None
    """An earlier version that still beat this one. Later versions must face it too."""
    restored: str | None = None
    """An earlier version that beats both this one and the live one, and goes live again."""
    newer_data: bool = False
    """The rows show that the data is newer than the live version's, whatever its files' dates."""
    live_version: str | None = None
    """The live version at the time, which `added` and `dropped` compare with."""
    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()

    def comparing(self, features: Sequence[str], live: "Manifest") -> "Verdict":
        """The verdict with what changes when `features` replace those of the live version."""
        changes = {
            "live_version": live.version,
            "added": tuple(name for name in features if name not in live.features),
            "dropped": tuple(name for name in live.features if name not in features),
        }
        return self.model_copy(update=changes)


class Manifest(Record):
    """One version. The registry fills in `version`, `created`, `verdict` and `files`."""

    format_version: int = FORMAT_VERSION
    name: str
    version: str = ""
    created: datetime | None = None
    run_key: str
    """A digest of the data, the settings and the code."""
    data: Source
    settings: dict[str, Any]
    libraries: dict[str, str]
    table_schema: Schema
    split: SplitSummary
    features: tuple[str, ...]
    ranking: tuple[str, ...] = ()
    """The chosen columns, most important first."""
    excluded: dict[str, str] = {}
    absent: tuple[str, ...] = ()
    """Columns that the settings name, and that the table no longer has."""
    method: str
    model: ModelSummary
    metric: str
    positive: Label | None = None
    holdout: Estimate | None
    baseline: Estimate | None
    baseline_model: ModelSummary | None = None
    nested: Estimate | None
    """From searches that start from scratch, without the live version's columns."""
    validation: Validation = Validation()
    profile: Profile
    drift: tuple[Drift, ...] = ()
    verdict: Verdict | None = None
    files: dict[str, str] = {}
    """The SHA-256 of each file in the version's folder."""
