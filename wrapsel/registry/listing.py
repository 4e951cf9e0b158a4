"""Lists versions without reading every manifest."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from wrapsel.records.store import Index, Pointer, Summary, VersionInfo
from wrapsel.registry import layout
from wrapsel.registry.catalog import Catalog
from wrapsel.registry.documents import UnreadableError, encode

_READERS = 16


def list_versions(catalog: Catalog, pointer: Pointer) -> list[VersionInfo]:
    return [
        _info(version, summary, pointer)
        for version, summary in _summaries(catalog, pointer, _indexed(catalog)).items()
    ]


def refresh_index(catalog: Catalog) -> None:
    """Racing writers need no lock: whichever wins, every entry is true, and gaps are read."""
    indexed = _indexed(catalog)
    settled = {
        version: summary
        for version, summary in _summaries(catalog, catalog.pointer().value, indexed).items()
        if summary.status not in ("pending", "unreadable")
    }
    if settled != indexed:
        catalog.storage.write(layout.INDEX, encode(Index(versions=settled)))


def _indexed(catalog: Catalog) -> dict[str, Summary]:
    with suppress(UnreadableError):
        if seen := catalog.read(Index, layout.INDEX):
            return seen.value.versions
    return {}


def _summaries(
    catalog: Catalog, pointer: Pointer, indexed: dict[str, Summary]
) -> dict[str, Summary]:
    versions = sorted(catalog.whole_versions() - set(pointer.pruning))
    unknown = [version for version in versions if version not in indexed]
    with ThreadPoolExecutor(_READERS) as pool:
        read = pool.map(lambda version: _summary(catalog, version, pointer), unknown)
        found = indexed | dict(zip(unknown, read, strict=True))
    return {version: summary for version in versions if (summary := found[version])}


def _summary(catalog: Catalog, version: str, pointer: Pointer) -> Summary | None:
    try:
        stored = catalog.stored_manifest(version, pointer)
        if stored is None:
            return None
        return Summary(
            created=stored.created,
            metric=stored.metric,
            score=stored.holdout.score if stored.holdout else None,
            n_features=len(stored.features),
            status=catalog.outcome(stored, pointer)[0],
        )
    except UnreadableError:
        return Summary(status="unreadable")


def _info(version: str, summary: Summary, pointer: Pointer) -> VersionInfo:
    # A promotion or a rollback by hand changes the pointer alone, so it overrules the index.
    fields = dict(summary)
    if summary.status != "unreadable" and pointer.was_live(version):
        fields["status"] = "rolled-back" if version in pointer.rolled_back else "promoted"
    live = version == pointer.version
    return VersionInfo(version=version, live=live, pinned=live and pointer.pinned, **fields)
