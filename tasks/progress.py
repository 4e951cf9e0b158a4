"""Tells a terminal and Prefect's log what a run is doing."""

import logging

from prefect import get_run_logger

_LOG = logging.getLogger("wrapsel")


def announce(message: str, level: int = logging.INFO) -> None:
    _LOG.log(level, "%s", message)
    get_run_logger().log(level, "%s", message)
