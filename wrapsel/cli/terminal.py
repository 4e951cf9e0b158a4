"""Writes results for people and for programs."""

import json
import shlex
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

_MOST_NAMES = 20
_LABEL_WIDTH = 13


def printable(text: str, keep_lines: bool = False) -> str:
    """Control characters in users' text are shown as escapes, so they cannot drive a terminal."""
    return "".join(
        char if char.isprintable() or (keep_lines and char == "\n") else repr(char)[1:-1]
        for char in text
    )


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    """Labelled lines, without those that have nothing to say."""
    width = min(100, shutil.get_terminal_size().columns)
    for label, text in facts:
        lines = textwrap.wrap(
            printable(text),
            width,
            initial_indent=label.ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
        if lines:
            print("\n".join(lines))


def print_command(label: str, words: Sequence[str]) -> None:
    """In line with the facts, but never wrapped, so that it can be pasted."""
    print(label.ljust(_LABEL_WIDTH) + printable(shlex.join(words)))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
