"""The commands that list, show and move a model's versions."""

from argparse import Namespace

from wrapsel.cli.summary import print_summary
from wrapsel.cli.terminal import print_facts, print_json, print_table
from wrapsel.errors import StoreError
from wrapsel.records.manifest import Manifest
from wrapsel.records.result import RunResult
from wrapsel.records.store import Publication, VersionInfo
from wrapsel.registry.registry import Registry


def versions(arguments: Namespace) -> None:
    listing = _registry(arguments).versions()
    if arguments.json:
        print_json([info.model_dump(mode="json") for info in listing])
    elif listing:
        print_table([("version", "status", "columns", "holdout", ""), *map(_line, listing)])
    else:
        print_facts([("None", _no_versions(arguments))])


def show(arguments: Namespace) -> None:
    registry = _registry(arguments)
    manifest = registry.manifest(arguments.version)
    if arguments.json:
        print_json(manifest.model_dump(mode="json"))
        return
    verdict = manifest.verdict
    publication = Publication(
        status="promoted" if verdict and verdict.promote else "rejected",
        reason=verdict.reason if verdict else "",
        manifest=manifest,
        uri=registry.uri(manifest.version),
    )
    print_summary(RunResult.of(publication))
    live = registry.live()
    print_facts([("Data", manifest.data.uri), ("Live now", live.version if live else "no version")])


def promote(arguments: Namespace) -> None:
    registry = _registry(arguments)
    if arguments.version is None and not registry.versions():
        raise StoreError(_no_versions(arguments))
    _print_live(registry.promote(arguments.version or registry.versions()[-1].version), arguments)


def rollback(arguments: Namespace) -> None:
    _print_live(_registry(arguments).rollback(arguments.version), arguments)


def pin(arguments: Namespace) -> None:
    _print_live(_registry(arguments).pin(arguments.version), arguments, "Pinned")


def unpin(arguments: Namespace) -> None:
    _print_live(_registry(arguments).unpin(), arguments, "Unpinned")


def prune(arguments: Namespace) -> None:
    removed = _registry(arguments).prune(arguments.keep, arguments.dry_run)
    if arguments.json:
        print_json({"removed": removed, "dry_run": arguments.dry_run})
    else:
        print_facts(
            [("Would remove" if arguments.dry_run else "Removed", ", ".join(removed) or "nothing")]
        )


def _registry(arguments: Namespace) -> Registry:
    return Registry(arguments.store, arguments.name)


def _no_versions(arguments: Namespace) -> str:
    return f"{arguments.store} holds no version of {arguments.name!r}. Check --name and --store."


def _line(info: VersionInfo) -> tuple[str, ...]:
    score = "" if info.score is None else f"{info.metric} {info.score:.4g}"
    mark = ("live, pinned" if info.pinned else "live") if info.live else ""
    return info.version, info.status, str(info.n_features or ""), score, mark


def _print_live(manifest: Manifest, arguments: Namespace, label: str = "Live") -> None:
    if arguments.json:
        print_json({"name": manifest.name, "version": manifest.version, "live": True})
    else:
        print_facts([(label, f"{manifest.name} version {manifest.version}")])
