"""Runs work where it can be given up, so that a fit which hangs never holds a run."""

import contextvars
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from importlib import import_module
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from wrapsel.errors import WrapselError
from wrapsel.settings import SearchSettings
from wrapsel.settings.catalogue import FAMILIES

Value = TypeVar("Value")

# In seconds. A smaller budget must still leave time to import and to compile.
_LEAST_PATIENCE = 10


def own_models(settings: SearchSettings) -> list[str]:
    """The user's own estimators. The built-in ones always end, and let signals through."""
    named = (settings.estimator, settings.model)
    return [model.name for model in named if model and model.name not in FAMILIES]


def needs_process(settings: SearchSettings) -> bool:
    """Only a process can be ended whatever it does, but none can import a script's own class."""
    names = own_models(settings)
    return bool(names) and not any(name.startswith("__main__") for name in names)


def patience(settings: SearchSettings) -> float | None:
    """How long the user's own estimator may overrun, in seconds. Without a budget, for ever."""
    limited = settings.budget and own_models(settings)
    return max(settings.budget or 0, _LEAST_PATIENCE) if limited else None


def in_thread(work: Callable[[], Value]) -> Future[Value]:
    """A thread that the process does not wait for when it ends."""
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def start_processes(
    count: int, preload: str, env: Mapping[str, str] | None = None
) -> ProcessPoolExecutor:
    """Processes that import the module `preload` at once, and end with this one."""
    return ProcessPoolExecutor(count, initializer=_follow, initargs=(os.getpid(), preload), env=env)


def result_of(
    future: Future[Value], seconds: float | None, what: str, stop: Future[Any] | None = None
) -> Value:
    """Wait until the work is done, its time is up, or `stop` is set."""
    wait([future, *filter(None, [stop])], seconds, FIRST_COMPLETED)
    if stop and stop.done():
        raise CancelledError
    if not future.done():
        raise WrapselError(
            f"{what} was stopped after {seconds:.0f} s, past the budget: a fit of the model hangs "
            "or is too slow for it. Mend the model, or raise --budget."
        )
    return future.result()


def _follow(parent: int, preload: str) -> None:
    """End with the parent, even when that is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # Ctrl-C reaches the whole group, and the parent decides what ends.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import_module(preload)
