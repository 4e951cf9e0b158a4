"""Stores a run's search with its version, for a later run that asks only for another size."""

import gzip
from contextlib import suppress

from wrapsel.records.selection import Searched
from wrapsel.registry.catalog import MissingError
from wrapsel.registry.documents import UnreadableError, decode
from wrapsel.registry.registry import Registry
from wrapsel.release.progress import announce
from wrapsel.release.provenance import run_key
from wrapsel.release.training import Training
from wrapsel.run.selection import Selection

SEARCH_FILE = "search.json.gz"
_SIZE_SETTINGS = ("n_features", "tolerance", "share")
_NEWEST = 10


def search_file(selection: Selection) -> dict[str, bytes]:
    if selection.searched is None:
        return {}
    return {SEARCH_FILE: gzip.compress(selection.searched.model_dump_json().encode(), 3, mtime=0)}


def find_search(training: Training) -> Searched | None:
    """That of a recent version with the same data, code and split, and other size settings."""
    settings, digest = training.settings, training.table.digest
    registry = Registry(settings.store, settings.model_name)
    newest = (
        [info.version for info in registry.versions()[::-1][:_NEWEST]] if settings.is_auto else []
    )
    for manifest in registry.readable(newest):
        sizes = {key: manifest.settings.get(key) for key in _SIZE_SETTINGS}
        if isinstance(sizes["n_features"], list):
            sizes["n_features"] = tuple(sizes["n_features"])
        if (
            SEARCH_FILE in manifest.files
            and manifest.data.digest == digest
            and manifest.run_key == run_key(digest, settings.model_copy(update=sizes))
            and manifest.split.identity == training.division.identity
            and manifest.split.train_rows == len(training.division.train)
            and manifest.excluded == training.inspection.excluded
        ):
            with suppress(MissingError, UnreadableError):
                content = gzip.decompress(registry.read_file(manifest.version, SEARCH_FILE))
                announce(f"Reusing the search of version {manifest.version}")
                return decode(Searched, content, SEARCH_FILE)
    return None
