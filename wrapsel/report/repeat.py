"""The command and the settings file that repeat a run."""

import shlex
from typing import NamedTuple

import yaml

from wrapsel.records.manifest import Manifest
from wrapsel.settings import Settings

_FLAGS = ("target", "name", "store", "seed")


class Recipe(NamedTuple):
    command: str
    config: str
    """The other settings that differ from the defaults, as YAML. Empty if there are none."""


def recipe(manifest: Manifest) -> Recipe:
    defaults = Settings.model_construct().model_dump(mode="json")
    stated = {key: value for key, value in manifest.settings.items() if value != defaults.get(key)}
    # A leading dash would be read as a flag.
    data = stated.pop("data")
    words = ["wrapsel", "run", f"./{data}" if data.startswith("-") else data]
    for key in _FLAGS:
        if key in stated:
            value = str(stated.pop(key))
            words += [f"--{key}={value}"] if value.startswith("-") else [f"--{key}", value]
    if not stated:
        return Recipe(shlex.join(words), "")
    config = yaml.safe_dump(stated, allow_unicode=True, sort_keys=False)
    return Recipe(shlex.join([*words, "--config", "settings.yaml"]), config)
