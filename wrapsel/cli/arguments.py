"""The commands and their flags. A setting's flag takes its name and help from the settings."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from wrapsel.settings import DEFAULT_STORE, SearchSettings, Settings, Trait
from wrapsel.settings.loading import load_settings
from wrapsel.settings.traits import Flag


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="wrapsel",
        description="Select a table's columns without leakage, fit a model, and publish it.",
        epilog="Exit codes: 0 finished, 2 bad settings, 3 data refused, 1 anything else.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, home: str, summary: str, json: bool = True) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(command=f"{home}:{name}")
        if json:
            sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    demo = command("demo", "run", "run the whole flow on a table that ships with scikit-learn")
    _add_settings(demo, ("name", "store"))
    run = command("run", "run", "select columns, fit a model and publish it")
    _add_data(run)
    _add_settings(run, Settings.model_fields)
    validate = command("validate", "validate", "read and check a table, and do nothing else")
    _add_data(validate)
    _add_settings(validate, Settings.having(Trait.DIALECT, Trait.READING))
    _add_prediction(command("predict", "predict", "predict with a published model", json=False))
    _add_serving(command("serve", "serve", "retrain on a schedule, or on new data", json=False))

    _add_model(command("versions", "store", "list a model's versions, oldest first"), None)
    _add_model(command("show", "store", "describe a version"), "default: the live one")
    _add_model(command("promote", "store", "make a version live"), "default: the newest")
    _add_model(command("rollback", "store", "go back"), "default: the one that was live before")
    _add_model(command("pin", "store", "hold a version live against runs"), "default: the live one")
    _add_model(command("unpin", "store", "let runs replace the live version again"), None)
    prune = command("prune", "store", "remove old versions, but never the live one")
    _add_model(prune, None)
    prune.add_argument("--keep", type=int, required=True, metavar="N", help="newest ones to keep")
    prune.add_argument("--dry-run", action="store_true", help="only list what would be removed")
    return parser


def settings_from(arguments: Namespace, **defaults: Any) -> Settings:
    """The settings file, overruled by the flags."""
    flags = {key: value for key, value in vars(arguments).items() if key in Settings.model_fields}
    return load_settings(getattr(arguments, "config", None), **(defaults | flags))


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument("data", nargs="?", metavar="DATA", help=_help("data"))
    parser.add_argument("--config", metavar="FILE", help="a YAML file of settings; flags win")


def _add_settings(parser: ArgumentParser, keys: Iterable[str]) -> None:
    """Those of the settings that have a flag. The table's own come before the search's."""
    for key in sorted(keys, key=lambda key: key in SearchSettings.model_fields):
        field = Settings.model_fields[key]
        for flag in (mark for mark in field.metadata if isinstance(mark, Flag)):
            action = "append" if isinstance(field.default, tuple) else "store"
            takes: dict[str, Any] = {"action": action, "metavar": flag.metavar}
            parser.add_argument(
                f"--{key.replace('_', '-')}",
                default=SUPPRESS,
                help=_help(key) + " (repeatable)" * (action == "append"),
                **(takes if flag.metavar else {"action": "store_true"}),
            )


def _add_model(parser: ArgumentParser, version: str | None) -> None:
    parser.add_argument("--name", required=True, help="the model's name")
    parser.add_argument("--store", default=DEFAULT_STORE, help="default: %(default)s")
    if version:
        parser.add_argument("--version", help=version)


def _add_prediction(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_help("data"))
    _add_model(parser, "default: the live one")
    parser.add_argument("--out", metavar="FILE", help="CSV or .parquet (default: CSV on stdout)")
    _add_settings(parser, Settings.having(Trait.DIALECT))
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--keep", metavar="COL", help="a column to pass through", **repeatable)
    parser.add_argument("--trust", metavar="TYPE", help=_help("trusted_types"), **repeatable)


def _add_serving(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", required=True, metavar="FILE", help="a YAML file of settings; flags win")
    _add_settings(parser, ("name", "store"))
    add("--cron", metavar="EXPR", help="when to run, such as '0 3 * * *'")
    add("--timezone", default="UTC", metavar="ZONE", help="of --cron (default: %(default)s)")
    add("--watch", metavar="DIR|s3://...", help="run when the files here change")
    seconds: dict[str, Any] = {"type": float, "default": 30.0, "metavar": "SECONDS"}
    add("--every", help="time between looks (default: 30)", **seconds)
    add("--quiet", help="time without a change that makes files complete (default: 30)", **seconds)
    add("--marker", action="store_true", help="always wait for a _SUCCESS file")
    add("--newest", action="store_true", help="train on the newest file alone, not on them all")
    add("--port", type=int, default=0, help="of the server started here (default: a free one)")


def _help(key: str) -> str:
    return str(Settings.model_fields[key].description)
