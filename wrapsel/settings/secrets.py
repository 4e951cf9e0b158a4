"""Keeps the secrets among a model's parameters out of everything that is stored.

Settings, jobs and stored models hold a reference, `${NAME}`, and the environment holds the value.
"""

import io
import os
import pickle
import re
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, TypeVar

from wrapsel.errors import SettingsError

Value = TypeVar("Value")

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_SECRET_NAME = re.compile(
    r"(token|secret|pass(word|wd|phrase)|pwd|credentials?|auth(orization)?|connection.?string"
    r"|(api|access|account|secret|private|licen[cs]e|subscription).?key)$",
    re.IGNORECASE,
)
_URL_WITH_PASSWORD = re.compile(r"://[^/:@\s]*:[^/@\s]+@")
# A shorter secret could be part of any text, so only whole texts are compared with it.
_DISTINCTIVE = 8


def with_references(params: Value) -> Value:
    """Move each secret that is spelt out to the environment, which child processes share."""

    def moved(key: str, text: str) -> str:
        if not _is_secret(key, text):
            return text
        stem = "WRAPSEL_SECRET_" + re.sub(r"\W", "_", key, flags=re.ASCII).upper()
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        return f"${{{next(name for name in names if os.environ.setdefault(name, text) == text)}}}"

    return _each_text(params, moved)


def masked(params: Value) -> Value:
    """For showing what a user gave, before it is known to be valid."""
    return _each_text(params, lambda key, text: "***" if _is_secret(key, text) else text)


def with_values(params: Value) -> Value:
    """The parameters as the estimator takes them."""

    def value_of(reference: re.Match[str]) -> str:
        if reference[1] not in os.environ:
            raise SettingsError(
                f"A parameter of the model is {reference[0]}, and the environment has no such "
                f"variable. Set {reference[1]} where the run starts."
            )
        return os.environ[reference[1]]

    return _each_text(params, lambda _, text: _REFERENCE.sub(value_of, text))


def secrets_of(params: Any) -> dict[str, str]:
    """The variables that the parameters refer to, as far as they are set."""
    names = _REFERENCE.findall(repr(params))
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def concealed(value: Value, secrets: Mapping[str, str]) -> Value:
    """A copy of any object, with references in place of the secrets, wherever it has put them."""
    return _replaced(value, {secret: f"${{{name}}}" for name, secret in secrets.items()})


def revealed(value: Value, secrets: Mapping[str, str]) -> Value:
    return _replaced(value, {f"${{{name}}}": secret for name, secret in secrets.items()})


def _is_secret(key: str, text: str) -> bool:
    looks_secret = _SECRET_NAME.search(key) or _URL_WITH_PASSWORD.search(text)
    return bool(text and looks_secret and not _REFERENCE.search(text))


def _each_text(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    if type(value) is dict:
        return {name: _each_text(item, change, str(name)) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_each_text(item, change, key) for item in value)
    return change(key, value) if isinstance(value, str) else value


def _replaced(value: Any, texts: Mapping[str, str]) -> Any:
    if not texts:
        return value

    def changed(item: object) -> bytes | None:
        if type(item) is not str:
            return None
        text = item
        for old, new in texts.items():
            if text == old or len(old) >= _DISTINCTIVE or _REFERENCE.fullmatch(old):
                text = text.replace(old, new)
        return None if text == item else text.encode()

    class Writer(pickle.Pickler):
        persistent_id = staticmethod(changed)

    class Reader(pickle.Unpickler):
        persistent_load = staticmethod(bytes.decode)

    # Pickling is the one way to visit all that an object holds. The bytes never leave this call.
    Writer(content := io.BytesIO()).dump(value)
    return Reader(io.BytesIO(content.getvalue())).load()
