"""An earlier version, opened against today's table."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sklearn.pipeline import Pipeline

from wrapsel.data.table import Table
from wrapsel.features.pipeline import pipeline_input
from wrapsel.records.details import Details
from wrapsel.records.manifest import Manifest
from wrapsel.registry.catalog import MissingError
from wrapsel.registry.documents import UnreadableError, decode
from wrapsel.registry.loading import UnusableError, load
from wrapsel.registry.registry import Registry
from wrapsel.registry.trust import UntrustedError
from wrapsel.release.known_rows import TRAINED_FILE, Seen
from wrapsel.run.division import Division
from wrapsel.settings import Settings
from wrapsel.settings.catalogue import FAMILIES

DETAILS_FILE = "details.json"
# No retry mends these, so the run does without the file. Any other fault of the store fails it.
_LASTING = (MissingError, UnreadableError, UnusableError, UntrustedError)


@dataclass(frozen=True)
class Rival:
    manifest: Manifest
    table: Table
    division: Division
    settings: Settings

    @property
    def has_same_task(self) -> bool:
        ours, theirs = self.table.schema, self.manifest.table_schema
        return (ours.task, ours.target) == (theirs.task, theirs.target)

    @cached_property
    def lost_columns(self) -> list[str]:
        """Those of its columns that are gone, or have another type."""
        ours, theirs = self.table.schema.columns, self.manifest.table_schema.columns
        return [
            name
            for name in self.manifest.features
            if name not in self.table.frame or ours[name].kind != theirs[name].kind
        ]

    @cached_property
    def pipeline(self) -> Pipeline | None:
        """None where it cannot predict today's rows."""
        manifest, settings = self.manifest, self.settings
        with suppress(*_LASTING):
            if self.has_same_task and not self.lost_columns:
                found = load(
                    manifest.name, settings.store, manifest.version, settings.trusted_types
                )
                return found if manifest.model.name in FAMILIES or self._predicts(found) else None
        return None

    @cached_property
    def seen(self) -> Seen | None:
        with suppress(*_LASTING):
            return Seen.by(self.manifest, self._read(TRAINED_FILE), self.table, self.division)
        return None

    @cached_property
    def details(self) -> Details | None:
        with suppress(*_LASTING):
            return decode(Details, self._read(DETAILS_FILE), DETAILS_FILE)
        return None

    def _predicts(self, pipeline: Pipeline) -> bool:
        """A user's own pipeline may refuse an empty cell or a level that is new since its day."""
        try:
            pipeline.predict(pipeline_input(self.table.frame[list(self.manifest.features)]))
        except (ValueError, TypeError):
            return False
        return True

    def _read(self, filename: str) -> bytes:
        registry = Registry(self.settings.store, self.manifest.name)
        return registry.read_file(self.manifest.version, filename)
