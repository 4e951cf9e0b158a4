"""The `wrapsel` command: results on stdout, progress on stderr, and an exit code."""

import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from wrapsel.cli.arguments import build_parser
from wrapsel.cli.terminal import printable
from wrapsel.errors import WrapselError, out_of_memory
from wrapsel.flows.collector import collect_less_often

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    collect_less_often()
    arguments = build_parser().parse_args(argv)
    _show_progress()
    try:
        # Each command's module is imported only when it runs: most need no heavy library.
        resolve_name(f"wrapsel.cli.{arguments.command}")(arguments)
    except WrapselError as error:
        print(f"wrapsel: {printable(str(error), keep_lines=True)}", file=sys.stderr)
        return error.exit_code
    except MemoryError:
        print(f"wrapsel: {out_of_memory('The command')}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("wrapsel: interrupted. The same command resumes a run.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0


class _Progress(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{record.relativeCreated / 1000:6.1f}s  {printable(record.getMessage())}"


def _show_progress() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Progress())
    logger = logging.getLogger("wrapsel")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
