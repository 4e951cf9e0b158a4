"""Numbers as people write them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.cells import Texts, is_number, is_text, mask, matches

NEVER_LABELS = ("", "?", "n/a", "#n/a", "#na", "nan", "-nan", "null", "<na>", "nat", "\\n")
_MISSING = pa.array(
    [
        *NEVER_LABELS,
        *("na", "n.a.", "n.a", "none", "nil", "missing", "(null)", "(blank)", "#null!"),
        *("-", "--", "---", ".", "..", "\u2013", "\u2014"),
        *("#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    ]
)
_SPACES = " '\u2019\u00a0\u202f\u2009"
_CURRENCY = r"[$\x{20ac}\x{a3}\x{a5}\x{20b9}]"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}{_SPACES}]\d{{3}})+|(?:,\d\d)+,\d{{3}})"
    if decimal == ",":
        grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    return rf"[+-]?(?:{digits}%?|(?i:inf|infinity))"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ORNAMENTS = (
    ("\u2212", "-"),
    (rf"^([+(-]?){_CURRENCY}[{_SPACES}]*|[{_SPACES}]*{_CURRENCY}$", r"\1"),
    (rf"[{_SPACES}]+%$", "%"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
)


def is_missing(tidy: pa.Array) -> np.ndarray:
    """Which texts stand for a missing value where a number or a date is expected."""
    return mask(pc.is_in(pc.utf8_lower(tidy), _MISSING))


@dataclass
class PlainNumbers:
    """Columns of equal length as floats. A column's values count only where `plain` is set."""

    values: np.ndarray
    """Columns x rows."""
    plain: np.ndarray
    missing_spellings: dict[int, set[str]] = field(default_factory=dict)


def plain_numbers(columns: Sequence[pa.Array], rows: int) -> PlainNumbers:
    """The fast path: stored numbers, and text that needs nothing but the native parser."""
    result = PlainNumbers(np.empty((len(columns), rows)), np.zeros(len(columns), bool))
    by_type: dict[pa.DataType, list[int]] = {}
    for place, column in enumerate(columns):
        by_type.setdefault(column.type, []).append(place)
    for kind, places in by_type.items():
        if is_text(kind) or is_number(kind) or pa.types.is_null(kind):
            # One array for all the columns, so that a wide table costs no more than a long one.
            joined = pa.concat_arrays([columns[place] for place in places])
            if is_text(kind) and rows:
                _parse_plain(joined.cast(pa.large_string()), np.array(places), result)
            else:
                result.values[places] = _floats(joined).reshape(len(places), rows)
                result.plain[places] = True
    return result


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _parse_plain(text: pa.Array, places: np.ndarray, result: PlainNumbers) -> None:
    rows = result.values.shape[1]
    text = text.fill_null("") if text.null_count else text
    starts_well, empty = _look_at_starts(text)
    odd = np.flatnonzero(~starts_well & ~empty)
    spelt = odd[:0]
    if odd.size:
        raw, text = text, pc.utf8_trim_whitespace(text)
        starts_well, _ = _look_at_starts(text)
        spelt = odd[is_missing(text.take(odd))]
        empty[spelt] = True
        encoded = raw.take(spelt).dictionary_encode()
        spellings = encoded.dictionary.to_pylist()
        for pair in np.unique(spelt // rows * len(spellings) + encoded.indices.to_numpy()):
            column, spelling = divmod(int(pair), len(spellings))
            result.missing_spellings.setdefault(int(places[column]), set()).add(spellings[spelling])
    hopeful = (starts_well | empty).reshape(-1, rows).all(axis=1)
    present = np.packbits(~empty & np.repeat(hopeful, rows), bitorder="little")
    buffers = [pa.py_buffer(present), *text.buffers()[1:]]
    text = pa.Array.from_buffers(text.type, len(text), buffers)
    try:
        result.values[places] = _floats(text).reshape(-1, rows)
        result.plain[places] = hopeful
    except pa.ArrowInvalid:
        for column in np.flatnonzero(hopeful):
            try:
                result.values[places[column]] = _floats(text.slice(column * rows, rows))
            except pa.ArrowInvalid:
                continue
            result.plain[places[column]] = True


def _look_at_starts(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Which texts start as a number does and a zero-padded code does not; and which are empty."""
    _, offset_buffer, data_buffer = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(text) + 1)
    lengths = np.diff(offsets)
    data = np.frombuffer(data_buffer or b"\0", np.uint8)
    first = data.take(offsets[:-1], mode="clip")
    second = data.take(offsets[:-1] + 1, mode="clip") * (lengths > 1)
    digit, then_digit = first - ord("0") < 10, second - ord("0") < 10
    sign = (first == ord("-")) | (first == ord("+")) | (first == ord("."))
    signed = sign & (then_digit | (second == ord(".")) & (lengths > 2))
    padded = (first == ord("0")) & then_digit
    return (digit & ~padded | signed) & (lengths > 0), lengths == 0


class Numerals:
    """The slow path: one column's texts, read under either decimal mark."""

    def __init__(self, texts: Texts) -> None:
        self.texts = texts
        self.missing = is_missing(texts.tidy)
        self._bare = texts.tidy
        self._valid = self._match()
        if not (self._valid["."] | self._valid[","] | self.missing).all():
            for pattern, replacement in _ORNAMENTS:
                self._bare = pc.replace_substring_regex(self._bare, pattern, replacement)
            self._valid = self._match()

    def _match(self) -> dict[str, np.ndarray]:
        return {mark: matches(self._bare, pattern) for mark, pattern in _PATTERNS.items()}

    @property
    def mark(self) -> str | None:
        """The decimal mark that the column itself shows."""
        dots, commas = (int(self._valid[mark].sum()) for mark in ".,")
        if dots == commas or 2 * max(dots, commas) <= (~self.missing).sum():
            return None
        return "." if dots > commas else ","

    @property
    def zero_padded(self) -> bool:
        tidy = self.texts.tidy
        return bool(matches(tidy, r"0\d+").any() and not matches(tidy, r"-?\d+[.,]\d+").any())

    def words(self, decimal: str | None) -> np.ndarray:
        """Which texts are neither numbers nor missing."""
        return ~self._valid[self.mark or decimal or "."] & ~self.missing

    def values(self, decimal: str | None) -> np.ndarray:
        """Each distinct text's number, or NaN. `decimal` serves if the column shows no mark."""
        mark = self.mark or decimal
        if (
            mark is None
            and (unclear := matches(self._bare, r".*\d[.,]\d.*") & ~self.words(".")).any()
        ):
            raise self.texts.refuse(
                unclear,
                "where the mark may be a decimal mark or a thousands separator. "
                "Set `decimal` to '.' or ','.",
            )
        mark = mark or "."
        text = pc.if_else(pa.array(self._valid[mark]), self._bare, None)
        text = pc.replace_substring_regex(text, f"[{_SPACES}{'.,'.replace(mark, '')}]", "")
        text = pc.replace_substring(pc.replace_substring(text, ",", "."), "%", "e-2")
        return _floats(pc.replace_substring_regex(text, r"([eE].*)e-2$", r"\1"))

    @property
    def missing_spellings(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.texts.raw.filter(self.missing).to_pylist()) - {""}))


def file_decimal(columns: Iterable[Numerals]) -> str | None:
    """The decimal mark that a file's columns show, if they agree."""
    marks = {column.mark for column in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def usual_decimal(separator: str | None) -> str | None:
    """The mark to assume without any sign of it. Semicolons are used with either."""
    return None if separator == ";" else "."


def could_be_grouped(columns: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Which columns hold fractions, and which of those might mean 1234 by `1.234`."""
    fractional, doubtful = [], []
    for values in columns:
        size = np.abs(values[np.isfinite(values)])
        in_range = ((size < 1000) & ((size >= 1) | (size == 0))).all()
        # `1.000` reads as a whole number, but a column of nothing else is not met in practice.
        fractional.append((np.round(size) != size).any())
        doubtful.append(fractional[-1] and in_range and (np.round(size, 3) == size).all())
    return np.array(fractional, bool), np.array(doubtful, bool)
