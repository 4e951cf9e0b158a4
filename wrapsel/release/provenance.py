"""What makes two runs the same run: their data, settings and code."""

import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from pkgutil import resolve_name

from wrapsel.records.manifest import Manifest
from wrapsel.settings import Settings, Trait
from wrapsel.settings.identity import identify

_LIBRARIES = (
    "wrapsel",
    "scikit-learn",
    "numpy",
    "scipy",
    "pandas",
    "skops",
    "lightgbm",
    "xgboost",
    "catboost",
)


def run_key(data_digest: str, settings: Settings) -> str:
    identity = {
        "data": data_digest,
        "settings": settings.model_dump(mode="json", exclude={*Settings.having(Trait.INCIDENTAL)}),
        "suite": _suite_digest(settings),
        "code": _code_digest(),
        "own": _own_digest(settings),
        "libraries": libraries(),
    }
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]


def same_question(earlier: Manifest, settings: Settings) -> bool:
    """Whether a version was made under settings that ask for the same kind of model."""
    asked = settings.model_dump(
        mode="json", exclude={*Settings.having(Trait.INCIDENTAL, Trait.ONE_RUN)}
    )
    return all(earlier.settings.get(key, value) == value for key, value in asked.items())


@cache
def libraries() -> dict[str, str]:
    versions = {"python": ".".join(platform.python_version_tuple()[:2])}
    for name in _LIBRARIES:
        for package in (f"{name}-cpu", name):  # XGBoost also comes without its GPU code
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(package)
    return versions


@cache
def _code_digest() -> str:
    """The source itself, since an install from git changes without a new version number."""
    root = Path(str(resources.files("wrapsel")))
    files = [path for path in root.rglob("*.py") if path.parent.name not in ("flows", "tasks")]
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _own_digest(settings: Settings) -> str:
    """A pipeline or a scorer can change while its import path stays the same."""
    models = (model.name for model in (settings.estimator, settings.model) if model)
    found = []
    for path in filter(None, (settings.metric, *models)):
        with suppress(ImportError, AttributeError, ValueError):  # the run itself says why
            found += [resolve_name(path)] if "." in path or ":" in path else []
    return identify(found)


def _suite_digest(settings: Settings) -> str | None:
    """A suite that cannot be read has none; validation then says why."""
    with suppress(OSError):
        if settings.suite:
            return hashlib.sha256(Path(settings.suite).read_bytes()).hexdigest()
    return settings.suite
