"""What a run answers: `wrapsel run --json`, and the flow's return value."""

from typing import Self

from wrapsel.records.manifest import Estimate, Status
from wrapsel.records.schema import Record
from wrapsel.records.store import Publication


class RunResult(Record):
    """A score is None where the metric is undefined on its rows. A dry run has no version."""

    status: Status
    reason: str
    name: str
    version: str | None
    uri: str | None
    features: tuple[str, ...]
    columns: int
    """How many columns there were to choose from."""
    excluded: dict[str, str]
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    drifted: tuple[str, ...]
    warnings: tuple[str, ...]
    method: str
    model: str
    metric: str
    holdout_score: float | None
    baseline_score: float | None
    nested_score: float | None
    holdout_interval: tuple[float, float] | None
    nested_interval: tuple[float, float] | None

    @classmethod
    def of(cls, publication: Publication) -> Self:
        manifest = publication.manifest
        verdict = manifest.verdict if publication.status != "unchanged" else None
        return cls(
            status=publication.status,
            reason=publication.reason,
            name=manifest.name,
            version=manifest.version or None,
            uri=publication.uri,
            features=manifest.features,
            columns=len(manifest.table_schema.columns) - 1 - len(manifest.excluded),
            excluded=manifest.excluded,
            added=verdict.added if verdict else (),
            dropped=verdict.dropped if verdict else (),
            drifted=tuple(drift.column for drift in manifest.drift if drift.drifted),
            warnings=tuple(warning.message for warning in manifest.validation.warnings),
            method=manifest.method,
            model=manifest.model.name,
            metric=manifest.metric,
            holdout_score=_score(manifest.holdout),
            baseline_score=_score(manifest.baseline),
            nested_score=_score(manifest.nested),
            holdout_interval=_interval(manifest.holdout),
            nested_interval=_interval(manifest.nested),
        )


def _score(estimate: Estimate | None) -> float | None:
    return estimate.score if estimate else None


def _interval(estimate: Estimate | None) -> tuple[float, float] | None:
    return (estimate.low, estimate.high) if estimate else None
