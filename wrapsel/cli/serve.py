"""`wrapsel serve`."""

import math
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wrapsel.cli.arguments import settings_from
from wrapsel.errors import SettingsError


def serve(arguments: Namespace) -> None:
    if not (arguments.cron or arguments.watch):
        raise SettingsError("Say when to run: give --cron, --watch or both.")
    if not (0 < arguments.every < math.inf and 0 <= arguments.quiet < math.inf):
        raise SettingsError("--every must be more than 0 seconds, and --quiet 0 or more.")
    if arguments.cron and arguments.newest:
        raise SettingsError("A scheduled run reads all of its data. Leave out --newest or --cron.")
    settings = settings_from(arguments, data=arguments.watch)
    with _until_stopped():
        from wrapsel.flows.serving import Watch, serve_model

        watch = arguments.watch and Watch(
            arguments.watch, arguments.every, arguments.quiet, arguments.marker, arguments.newest
        )
        serve_model(settings, arguments.cron, arguments.timezone, watch, arguments.port)


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Either signal ends the command cleanly, also when a script's `&` has SIGINT ignored."""
    stops = (signal.SIGTERM, signal.SIGINT)
    before = {stop: signal.signal(stop, signal.default_int_handler) for stop in stops}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
