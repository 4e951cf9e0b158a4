"""Makes settings from a YAML file, flags or arguments, and explains what is wrong with them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import (
    BaseModel,
    ValidationError,
)

from wrapsel.errors import SettingsError, suggest
from wrapsel.settings import Settings, Trait
from wrapsel.settings.secrets import masked

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build a settings model, turning pydantic's findings into one plain message."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        findings: dict[str, str] = {}
        for item in error.errors():
            key = ".".join(str(part) for part in item["loc"][:1])
            findings.setdefault(key, _explain(item, model))
        raise SettingsError(" ".join(findings.values())) from None


def _explain(item: Mapping[str, Any], model: type[BaseModel]) -> str:
    path = [part for part in item["loc"] if isinstance(part, str)]
    message = item["msg"].removeprefix("Value error, ")
    if not path:
        return f"{message}."
    if item["type"] == "missing" and len(path) == 1:
        return f"No {path[0]} is given. Pass it as an argument or set it in the settings file."
    if item["type"] == "extra_forbidden":
        return f"There is no setting {'.'.join(path)!r}.{suggest(path[-1], model.model_fields)}"
    if path[0] == "n_features":
        message = "Give a count, a fraction, a range [smallest, largest], best or one-se"
    return (
        f"Setting {path[0]} cannot be {masked({path[-1]: item['input']})[path[-1]]!r}. {message}."
    )


def load_settings(config: str | Path | None = None, **overrides: Any) -> Settings:
    """Settings from a YAML file, if any. Overrides that are not None win."""
    values = _read_yaml(Path(config)) if config else {}
    given = {key: value for key, value in overrides.items() if value is not None}
    return validated(Settings, values | given)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        # Every scalar stays text until the schema types it: YAML alone would read the label
        # Yes as True and the column 010 as 8. Free-form parameters do need YAML's types.
        content = path.read_bytes()
        typed, text = yaml.safe_load(content), yaml.load(content, yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        raise SettingsError(f"The settings file {path} cannot be read: {error}") from None
    if not isinstance(typed, dict):
        raise SettingsError(f"The settings file {path} must hold `key: value` lines.")
    given = {str(key): value for key, value in typed.items() if value is not None}
    verbatim = Settings.having(Trait.COLUMNS, Trait.TEXT)
    return {key: text[key] if key in verbatim else value for key, value in given.items()}
