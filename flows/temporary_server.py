"""A Prefect server on loopback for the length of one command.

Prefect's own starts only after every import, can time out on a busy machine, and outlives a
command that is killed.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock

from wrapsel.errors import SettingsError, WrapselError
from wrapsel.flows.collector import collect_less_often

_LEASES_ON_DISK = "prefect.server.concurrency.lease_storage.filesystem"
_OFFLINE = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


@contextmanager
def prefect_api(full: bool = False, port: int = 0) -> Iterator[Callable[[], None]]:
    """Use the server that Prefect's settings name, or start one. Yields a wait for it.

    A `full` server also has the scheduler, the automations and the UI.
    """
    from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

    if get_current_settings().api.url:
        yield lambda: None
        return
    with _listen(port) as listener, tempfile.TemporaryFile() as log:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        lasting = {
            "PREFECT_SERVER_UI_API_URL": url,
            # Prefect's default is inside its own package, which may be read-only.
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),
            # A lease kept in memory is lost at a restart, and its model's turn is then never freed.
            "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": _LEASES_ON_DISK,
        }
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *["full"] * full],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            pass_fds=[listener.fileno()],
            env={**os.environ, **_OFFLINE, **(lasting if full else {})},
            # Ctrl-C must reach the command first, which still has the run's state to report.
            start_new_session=True,
        )

        def wait() -> None:
            assert server.stdout is not None
            if b"ready\n" not in server.stdout:
                log.seek(0)
                cause = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise WrapselError(
                    f"The temporary Prefect server did not start ({cause}). Point PREFECT_HOME at "
                    "an empty, writable folder, or PREFECT_API_URL at a running server."
                )

        with server, temporary_settings({PREFECT_API_URL: url}):
            try:
                yield wait
            finally:
                _flush()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Port {port} cannot be used ({error}). Give another.") from None


def _flush() -> None:
    """Send what Prefect still holds, while there is a server to take it."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()


def _serve(descriptor: int, full: bool) -> None:
    collect_less_often()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    home = get_current_settings().home
    home.mkdir(parents=True, exist_ok=True)
    # Two commands that start together must not both migrate Prefect's database.
    starting = FileLock(home / "wrapsel-server.lock")

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with starting:
                await super().startup(sockets)
            if self.started:
                print("ready", flush=True)

    app = create_app(ephemeral=not full, final=True)
    Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=descriptor)])


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), full="full" in sys.argv[2:])
