"""Python's garbage collector, set for the processes that wrapsel owns."""

import atexit
import gc

_OBJECTS_BETWEEN_PASSES = 20_000


def collect_less_often() -> None:
    """Walking the libraries' objects, as they load and again at exit, is a quarter of start-up."""
    gc.set_threshold(_OBJECTS_BETWEEN_PASSES)
    atexit.register(gc.freeze)
