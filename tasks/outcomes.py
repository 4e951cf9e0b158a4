"""What a run leaves in Prefect: artifacts for people, and events for automations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.events import emit_event
from slugify import slugify

from wrapsel.errors import DataError
from wrapsel.records.result import RunResult
from wrapsel.records.store import Publication
from wrapsel.settings import Settings

# Prefect drops an event that is too large, and its UI stalls on a very long table.
_MOST_ROWS = 200
_LONGEST_TEXT = 2000
Row = tuple[str, str]


class Outcomes:
    """One run's artifacts and events. Failing to write one never fails the run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._progress: UUID | None = None

    def advance(self, percent: float) -> None:
        with _best_effort("progress"):
            if self._progress:
                update_progress_artifact(self._progress, percent)
            else:
                created = create_progress_artifact(percent, key=self._key("progress"))
                self._progress = cast(UUID, created)

    def finished(self, publication: Publication) -> None:
        result, validation = RunResult.of(publication), publication.manifest.validation
        self.advance(100)
        self._table("summary", ("Fact", "Value"), _summary(result))
        if result.status == "unchanged":
            return
        chosen = [(column, "chosen") for column in result.features]
        self._table("features", ("Column", "Fate"), [*chosen, *result.excluded.items()])
        warnings = [("warning", warning) for warning in result.warnings]
        self._findings([("passed", f"{validation.checks} checks"), *warnings])
        facts = {"version", "uri", "metric", "holdout_score", "baseline_score", "nested_score"}
        self._emit(result.status, result.reason, **result.model_dump(include=facts))

    def refused(self, error: DataError) -> None:
        self._findings([("refused", problem) for problem in error.problems])
        self._emit("refused", str(error))

    def _findings(self, rows: Sequence[Row]) -> None:
        self._table("validation", ("Result", "Finding"), rows)

    def _table(self, topic: str, header: Row, rows: Sequence[Row]) -> None:
        with _best_effort(topic):
            create_markdown_artifact(markdown_table(header, rows), key=self._key(topic))

    def _emit(self, status: str, reason: str, **facts: object) -> None:
        settings, name = self._settings, self._settings.model_name
        if settings.dry_run:
            return
        about = {"name": name, "data": settings.data, "store": settings.store}
        with _best_effort("event"):
            emit_event(
                f"wrapsel.model.{status}",
                {"prefect.resource.id": f"wrapsel.model.{name}", "prefect.resource.name": name},
                payload={"status": status, "reason": reason[:_LONGEST_TEXT], **about, **facts},
            )

    def _key(self, topic: str) -> str:
        return f"{slugify(self._settings.model_name, max_length=100) or 'model'}-{topic}"


def markdown_table(header: Row, rows: Sequence[Row]) -> str:
    """Every cell shows as the text that it is."""
    lines = [_line(header), "| --- | --- |", *map(_line, rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        lines.append(f"\n{len(rows) - _MOST_ROWS:,} more rows are not shown.")
    return "\n".join(lines)


def _line(cells: Iterable[str]) -> str:
    # Markdown reads no markup in a numeric character reference.
    escaped = (
        re.sub(r"[^\w ,%]|_", lambda mark: f"&#{ord(mark[0])};", cell[:_LONGEST_TEXT])
        for cell in cells
    )
    return f"| {' | '.join(escaped)} |"


def _summary(result: RunResult) -> list[Row]:
    scores = {
        "holdout": result.holdout_score,
        "holdout, all columns": result.baseline_score,
        "nested": result.nested_score,
    }
    return [
        ("Status", result.status),
        ("Why", result.reason),
        ("Version", result.version or "none: a dry run"),
        ("Columns", f"{len(result.features):,} of {result.columns:,}, by {result.method}"),
        ("Model", result.model),
        *(
            (f"{result.metric}, {rows}", f"{score:.4g}")
            for rows, score in scores.items()
            if score is not None
        ),
        ("Folder", result.uri or "none"),
    ]


@contextmanager
def _best_effort(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        get_run_logger().warning("Prefect did not take the run's %s: %r", what, error)
