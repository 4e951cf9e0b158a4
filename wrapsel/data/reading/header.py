"""Finds the header by the names that it must hold, and matches names to columns."""

import re
from collections import Counter
from collections.abc import Sequence

from wrapsel.data.reading.cells import Request
from wrapsel.data.reading.limits import MAX_COLUMNS, check_limit
from wrapsel.errors import DataError, SettingsError, WrapselError, suggest

HEADER_LINES = 100
UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__")
_ANCHORS = 20
Rows = Sequence[Sequence[str]]


def fold(name: str) -> str:
    """A name or label without its letter case and spare spaces."""
    return " ".join(name.split()).casefold()


def find_header(rows: Rows, request: Request) -> int | None:
    """The first full row that holds the most of the requested names."""
    names = {fold(name) for name in request.names[:_ANCHORS]}
    pieces = {piece for name in names for piece in name.split()[:1]}
    found = {}
    for number, row in enumerate(rows):
        text = "".join(row).casefold()
        if any(piece in text for piece in pieces) and (hits := names.intersection(map(fold, row))):
            found[number] = (len(hits), len(_filled(row)))
    if not found:
        return None
    # A title may hold the name as well, but it fills few cells.
    most, widest = max(found.values())
    header = next(n for n, (count, width) in found.items() if count == most and 2 * width > widest)
    return None if _is_data_row(rows, header) else header


def no_header(rows: Rows, request: Request, source: str) -> WrapselError:
    """The error for a file in which no row holds the requested names."""
    filled = [cells for row in rows if (cells := _filled(row))][:10]
    if not filled:
        return DataError(f"{source} is empty. Check the job that writes it.")
    known = [cell for cells in filled for cell in cells]
    return missing_columns(request.names, known, request, source)


def missing_columns(
    names: Sequence[str], known: Sequence[str], request: Request, source: str
) -> WrapselError:
    """A missing target is a wrong setting; a missing column to predict from is wrong data."""
    hint = suggest(names[0], known) or f" It starts with {listed(known)}."
    if request.predicting:
        return DataError(f"{source} has no column {listed(names)}, which is needed.{hint}")
    return SettingsError(f"The target {names[0]!r} is not a column of {source}.{hint}")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(repr(name[:80]) for name in names[:8]) + more


def column_names(cells: Sequence[str], request: Request, source: str) -> list[str]:
    """Header cells as names. A column without one is named as pandas would name it."""
    check_limit(len(cells), MAX_COLUMNS, "columns", source)
    names = [cell.strip() or f"Unnamed: {place}" for place, cell in enumerate(cells)]
    for name, count in Counter(names).items():
        if count > 1 and (name in request.names or not request.predicting):
            places = [place + 1 for place, other in enumerate(names) if other == name]
            raise DataError(
                f"The header row of {source} has the duplicate column name {name!r}, in columns "
                f"{places[0]} and {places[1]}. Rename or remove one."
            )
    return names


def match_names(known: Sequence[str], request: Request, source: str) -> dict[str, str]:
    """Each requested name's column: the same name, or the only one that differs in case."""
    exact = set(known)
    matched = {name: name for name in request.names if name in exact}
    if len(matched) < len(request.names):
        free = [name for name in known if name not in matched]
        counts, by_folded = Counter(map(fold, free)), {fold(name): name for name in free}
        loose = (name for name in request.names if name not in exact and counts[fold(name)] == 1)
        matched |= {name: by_folded[fold(name)] for name in loose}
    if absent := [name for name in request.names if name not in matched]:
        others = [name for name in known if name not in matched.values()]
        raise missing_columns(absent, others or known, request, source)
    return matched


def _filled(row: Sequence[str]) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _is_data_row(rows: Rows, number: int) -> bool:
    """Whether the name was found as a value: among numbers, under a row as full as its own."""
    cells = _filled(rows[number])
    has_numbers = number > 0 and any(re.fullmatch(r"-?[\d.,]+", cell) for cell in cells)
    return has_numbers and len(_filled(rows[number - 1])) >= len(cells) > 2
