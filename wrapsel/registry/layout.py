"""Where things are kept below a model's folder, and which names may be part of a key."""

import hashlib
import unicodedata
import uuid
from datetime import datetime

from wrapsel.errors import SettingsError

POINTER = "live.json"
INDEX = "index.json"
VERSIONS = "versions"
CHECKPOINTS = "checkpoints"

MANIFEST = "manifest.json"
JOBLIB_MODEL = "model.joblib"
SKOPS_MODEL = "model.skops"
PROBE = "probe.json"

_LONGEST_NAME = 255


def is_plain(name: str) -> bool:
    """Whether `name` is one harmless path segment, on any disk and in S3."""
    return (
        all(unicodedata.category(char)[0] in "LMN" or char in "-_. " for char in name)
        and name == name.strip(". ")
        and 0 < len(name.encode()) <= _LONGEST_NAME
    )


def checked(name: str, role: str) -> str:
    if not is_plain(name):
        raise SettingsError(
            f"{name!r} cannot be a {role}. Use letters, digits, - and _, with dots and spaces "
            f"only between them, in at most {_LONGEST_NAME} bytes."
        )
    return name


def new_version(created: datetime) -> str:
    """An id that sorts by time, such as 20270102-094734-120-9f3c1a."""
    return f"{created:%Y%m%d-%H%M%S}-{created.microsecond // 1000:03d}-{uuid.uuid4().hex[:6]}"


def version_folder(version: str) -> str:
    return f"{VERSIONS}/{checked(version, 'version')}"


def version_file(version: str, filename: str) -> str:
    return f"{version_folder(version)}/{checked(filename, 'file name')}"


def claim_file(run_key: str) -> str:
    return f"runs/{segment(run_key)}.json"


def segment(text: str) -> str:
    """A path segment that stands for any text."""
    return sha256(text.encode())[:32]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
