"""Results that need not be computed twice, kept in a checkpoint file if one is named."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from wrapsel.errors import SettingsError
from wrapsel.records.objective import FloatArray

_HEADER = b'{"wrapsel checkpoint": 1}'


class Memory:
    """Answers by question. Searches are deterministic, so replaying the answers resumes one.

    The file is JSON lines and only grows. Each line carries the `identity` of its data and
    settings, so searches that share a file neither read nor erase each other's work.
    """

    def __init__(self, path: Path | None = None, identity: str = "") -> None:
        self._path = path
        self._identity = identity
        self._answers: dict[str, Any] = {}
        if path is not None:
            try:
                self._read(path)
            except OSError as error:
                raise SettingsError(
                    f"The checkpoint {path} cannot be used: {error}. Name a writable file."
                ) from None

    def recall(
        self, questions: Sequence[Any], compute: Callable[[list[int]], Sequence[FloatArray] | Any]
    ) -> list[FloatArray]:
        """An answer to each question. `compute` is given the positions of the new ones."""
        keys = [blake2b(repr(asked).encode(), digest_size=12).hexdigest() for asked in questions]
        if new := [at for at, key in enumerate(keys) if key not in self._answers]:
            fresh = {keys[at]: row.tolist() for at, row in zip(new, compute(new), strict=True)}
            self._answers |= fresh
            if self._path is not None:
                # The line break comes first, so a line torn by a crash spoils only itself.
                with self._path.open("ab", buffering=0) as file:
                    file.write(b"\n" + json.dumps([self._identity, fresh]).encode())
        return [np.array(self._answers[key], dtype=float) for key in keys]

    def _read(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            start = file.read(len(_HEADER))
            if not start:
                file.write(_HEADER)
                return
            if start != _HEADER:
                raise SettingsError(f"{path} exists and is not a checkpoint. Name another file.")
            for line in file:
                with suppress(ValueError, TypeError):
                    identity, answers = json.loads(line)
                    if identity == self._identity:
                        self._answers |= answers
