"""Cells as a file holds them, before any column has a type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.errors import DataError

NEVER_LABELS = ("", "?", "n/a", "#n/a", "#na", "nan", "-nan", "null", "<na>", "nat", "\\n")
_MISSING = pa.array(
    [
        *NEVER_LABELS,
        *("na", "n.a.", "n.a", "none", "nil", "missing", "(null)", "(blank)", "#null!"),
        *("-", "--", "---", ".", "..", "\u2013", "\u2014"),
        *("#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    ]
)
Locate = Callable[[int], str]
"""Turns a position in a column into words such as `row 7 of sales.csv`."""


@dataclass(frozen=True)
class Request:
    """The names that mark the header, and what the user has stated about the file."""

    names: tuple[str, ...]
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    predicting: bool = False
    verbatim: tuple[str, ...] = ()
    """Columns that are passed on, not parsed."""


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one file. `rows` numbers them as a spreadsheet would."""

    cells: pa.RecordBatch
    rows: np.ndarray
    source: str
    separator: str | None = None
    types: pa.Schema | None = None
    """The types that the file itself states, if it states any."""

    def locate(self, position: int) -> str:
        return f"row {self.rows[position]} of {self.source}"


@dataclass(frozen=True)
class Texts:
    """One column as its distinct cell texts, so that each is examined once."""

    name: str
    raw: pa.Array
    """In order of first appearance. A null cell is the empty text."""
    tidy: pa.Array
    """`raw` without the spaces round it."""
    codes: np.ndarray
    locate: Locate

    @classmethod
    def of(cls, name: str, pieces: Sequence[pa.Array], locate: Locate) -> "Texts":
        joined = pa.concat_arrays([as_text(piece) for piece in pieces])
        encoded = joined.fill_null("").dictionary_encode()
        raw = encoded.dictionary
        return cls(name, raw, trim(raw), encoded.indices.to_numpy(), locate)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.raw))

    def first(self, among: np.ndarray) -> int:
        """The position of the first cell whose text is marked in `among`."""
        return int(among[self.codes].argmax())

    def refuse(self, among: np.ndarray, complaint: str) -> DataError:
        """An error that points at the first cell whose text is marked in `among`."""
        position = self.first(among)
        value = self.tidy[self.codes[position]].as_py()[:80]
        return DataError(
            f"Column {self.name!r} holds {value!r} in {self.locate(position)}, {complaint}"
        )


def mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which texts the pattern matches whole."""
    return mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def is_missing(tidy: pa.Array) -> np.ndarray:
    """Which texts stand for a missing value where a number or a date is expected."""
    return mask(pc.is_in(pc.utf8_lower(tidy), _MISSING))


def trim(text: pa.Array) -> pa.Array:
    """Without outer spaces, or the quotes that a parser leaves on a cell after `, `."""
    if pc.any(pc.starts_with(text, ' "')).as_py():
        text = pc.replace_substring_regex(text, r'^ +"(.*)" *$', r"\1")
    return pc.utf8_trim_whitespace(text)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as text. Nulls stay null."""
    if pa.types.is_dictionary(cells.type):
        return as_text(cells.dictionary).take(cells.indices)
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_duration(cells.type):  # in seconds, whatever unit the file stores
        return _floats_as_text(
            pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        )
    elif pa.types.is_floating(cells.type):
        return _floats_as_text(cells)
    try:
        return cells.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        shown = [None if value is None else str(value) for value in cells.to_pylist()]
        return pa.array(shown, pa.large_string())


def _floats_as_text(cells: pa.Array) -> pa.Array:
    """Whole numbers keep every digit: a gap in a column of IDs makes pandas store floats."""
    values = cells.to_numpy(zero_copy_only=False).astype(np.float64)
    whole = (values == np.round(values)) & (np.abs(values) < 2**63)
    digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.large_string())
    others = pa.array(values, from_pandas=True).cast(pa.large_string())
    return pc.if_else(pa.array(whole), digits, others)
