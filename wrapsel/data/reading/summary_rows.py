"""Refuses a row of totals, which would pass for a sample."""

from collections.abc import Iterable

import numpy as np

from wrapsel.data.reading.cells import Locate, Texts, matches
from wrapsel.errors import DataError

TOTAL_WORDS = (
    r"(?i:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|average|mean|all|overall)"
    r"(?i: ?:| ?\(.*\)| all| general)?"
)
_MIN_ROWS = 6


def refuse_total_row(
    numbers: np.ndarray,
    names: list[str],
    texts: Iterable[Texts],
    ends: Iterable[int],
    locate: Locate,
) -> None:
    """Look at the first and last row of each part. `numbers` is columns x rows."""
    texts, start = list(texts), 0
    for end in ends:
        if end - start >= _MIN_ROWS:
            for row, others in ((end - 1, slice(start, end - 1)), (start, slice(start + 1, end))):
                summed, varied = _summed(numbers[:, row], numbers[:, others])
                by_sums = len(summed) >= max(2, varied / 2) or len(summed) == varied == 1
                name = _labelled(texts, row, bool(summed)) or (by_sums and names[summed[0]])
                if name:
                    raise DataError(
                        f"Column {name!r} shows that {locate(row)} is a total row, not a sample. "
                        "Remove the row."
                    )
        start = end


def _summed(row: np.ndarray, others: np.ndarray) -> tuple[list[int], int]:
    """The columns whose sum the row holds, and the number in which it could have held one."""
    with np.errstate(invalid="ignore", over="ignore"):
        sums = others.sum(axis=1)
        for place in np.flatnonzero(np.isnan(sums) & ~np.isnan(row)):
            sums[place] = np.nansum(others[place])
        near = np.flatnonzero(np.isclose(row, sums, rtol=1e-4, atol=0) & (row != 0))
    # A sum of small counts is easily met by chance, so it must stand well clear of its terms.
    summed = [int(p) for p in near if abs(row[p]) > 2 * np.nanmax(np.abs(others[p]))]
    return summed, int((np.nan_to_num(row) != 0).sum())


def _labelled(texts: list[Texts], row: int, has_sum: bool) -> str | None:
    """A column that says `Total` in this row alone, where sums or gaps bear that out."""
    cells = [column.tidy.slice(column.codes[row], 1) for column in texts]
    has_gaps = 2 * sum(not cell[0].as_py() for cell in cells) >= max(len(cells) - 1, 1)
    for column, cell in zip(texts, cells, strict=True):
        alone = matches(cell, TOTAL_WORDS)[0] and column.counts[column.codes[row]] == 1
        if alone and (has_sum or has_gaps or "total" in cell[0].as_py().lower()):
            return column.name
    return None
