"""Loads a published pipeline, without unpickling anything."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from wrapsel.errors import StoreError, WrapselError
from wrapsel.records.manifest import Manifest
from wrapsel.registry import layout
from wrapsel.registry.catalog import Catalog, MissingError
from wrapsel.registry.documents import decode
from wrapsel.registry.probe import Probe, predicts_the_same
from wrapsel.registry.trust import load_skops
from wrapsel.settings import DEFAULT_STORE
from wrapsel.settings.secrets import revealed, secrets_of

_MODULES = {
    "scikit-learn": "sklearn",
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
    "catboost": "catboost",
}


class UnusableError(StoreError):
    """A model is whole, and does not work under the libraries that are installed."""


def load(
    name: str,
    store: str | Path = DEFAULT_STORE,
    version: str | None = None,
    trusted_types: Iterable[str] = (),
) -> Pipeline:
    """The pipeline of a version, the live one by default.

    `trusted_types` names, by import path, your own estimator classes that it may hold.
    """
    return load_with_manifest(name, store, version, trusted_types)[0]


def load_with_manifest(
    name: str,
    store: str | Path = DEFAULT_STORE,
    version: str | None = None,
    trusted_types: Iterable[str] = (),
) -> tuple[Pipeline, Manifest]:
    """As `load`, with the manifest of the very version that was loaded."""
    catalog = Catalog(str(store), name)
    while True:
        pointer = catalog.pointer().value
        try:
            manifest = catalog.manifest(version, pointer)
            return _pipeline(catalog, manifest, trusted_types), manifest
        except MissingError:
            # The live version may have been replaced and pruned while it was being read.
            if version is not None or catalog.pointer().value.version == pointer.version:
                raise


def _pipeline(catalog: Catalog, manifest: Manifest, trusted_types: Iterable[str]) -> Pipeline:
    content = catalog.read_file(manifest, layout.SKOPS_MODEL)
    try:
        with warnings.catch_warnings():
            # The probe answers the question that this warning only raises.
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            pipeline = load_skops(content, trusted_types)
        pipeline = revealed(pipeline, secrets_of(manifest.model.params))
        if not _other_libraries(manifest) or predicts_the_same(pipeline, _probe(catalog, manifest)):
            return pipeline
    except (WrapselError, MemoryError):
        raise
    except Exception as error:  # another release's objects can break in any way
        raise _unusable(manifest, f"cannot be used here ({error!r})") from error
    raise _unusable(manifest, "no longer gives the predictions that were stored with it")


def _probe(catalog: Catalog, manifest: Manifest) -> Probe:
    uri = catalog.storage.uri(layout.version_file(manifest.version, layout.PROBE))
    return decode(Probe, catalog.read_file(manifest, layout.PROBE), uri)


def _other_libraries(manifest: Manifest) -> list[str]:
    """The model libraries that are in use in another release than the one that made it."""
    return [
        f"{library}=={made_with} (this is {running})"
        for library, module in _MODULES.items()
        if (made_with := manifest.libraries.get(library))
        and (running := getattr(sys.modules.get(module), "__version__", made_with)) != made_with
    ]


def _unusable(manifest: Manifest, cause: str) -> UnusableError:
    needed = " and ".join(_other_libraries(manifest)) or "the libraries that it was made with"
    return UnusableError(
        f"Version {manifest.version} of {manifest.name!r} {cause}. Install {needed}, or retrain."
    )
