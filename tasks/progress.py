"""Tells a terminal and Prefect's log what a run is doing."""

import logging

from prefect import get_run_logger

_LOG = logging.getLogger("wrapsel")


def announce(message: str) -> None:
    _LOG.info("%s", message)
    get_run_logger().info("%s", message)
