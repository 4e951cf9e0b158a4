"""The results of a run's finished jobs, kept until it has published."""

import hashlib

from wrapsel.registry import layout
from wrapsel.storage.base import Storage

_DIGEST_BYTES = hashlib.sha256().digest_size


class Checkpoints:
    """Bytes under job names, for one run key. It can be pickled and sent to a worker."""

    def __init__(self, storage: Storage, run_key: str) -> None:
        self._storage = storage
        self._folder = f"{layout.CHECKPOINTS}/{layout.segment(run_key)}"

    def get(self, job_name: str) -> bytes | None:
        """What was put, or None when nothing was or it is not whole."""
        stored = self._storage.read(self._key(job_name)) or b""
        digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return content if hashlib.sha256(content).digest() == digest else None

    def put(self, job_name: str, content: bytes) -> None:
        self._storage.write(self._key(job_name), hashlib.sha256(content).digest() + content)

    def clear(self) -> None:
        self._storage.delete_folder(self._folder)

    def _key(self, job_name: str) -> str:
        return f"{self._folder}/{layout.segment(job_name)}"
