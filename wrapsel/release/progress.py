"""Tells the log, and whoever else listens, what a run is doing."""

import logging
from collections.abc import Callable

listeners: list[Callable[[int, str], None]] = [logging.getLogger("wrapsel").log]


def announce(message: str, level: int = logging.INFO) -> None:
    for listener in listeners:
        listener(level, message)
