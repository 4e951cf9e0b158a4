"""Numbers as people write them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.reading.cells import Texts, is_missing, matches
from wrapsel.data.reading.plain import PlainNumbers, floats, shows_point

_SPACES = " '\u2019\u00a0\u202f\u2009"
_CURRENCY = r"[$\x{20ac}\x{a3}\x{a5}\x{20b9}]"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:[{thousands}{_SPACES}]\d{{3}})+|(?:,\d\d)+,\d{{3}})"
    if decimal == ",":
        grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+"
    digits = rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    return rf"[+-]?(?:{digits}%?|(?i:inf|infinity))"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ORNAMENTED = rf"{_CURRENCY}|[\x{{2212}}%]|^\(|-$"
_ORNAMENTS = (
    ("\u2212", "-"),
    (rf"^([+(-]?){_CURRENCY}[{_SPACES}]*|[{_SPACES}]*{_CURRENCY}$", r"\1"),
    (rf"[{_SPACES}]+%$", "%"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
)


class Numerals:
    """One column's texts, read under either decimal mark."""

    def __init__(self, texts: Texts) -> None:
        self.texts = texts
        self.missing = is_missing(texts.tidy)
        self._bare = texts.tidy
        self._plain = _plain_values(texts.tidy)
        if self._plain is not None:
            self._valid = {".": ~self.missing, ",": self._plain == np.round(self._plain)}
            return
        if pc.any(pc.match_substring_regex(self._bare, _ORNAMENTED)).as_py():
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

    @cached_property
    def zero_padded(self) -> bool:
        if self._plain is not None:
            return False
        tidy = self.texts.tidy
        return bool(matches(tidy, r"0\d+").any() and not matches(tidy, r"-?\d+[.,]\d+").any())

    def words(self, decimal: str | None) -> np.ndarray:
        """Which texts are neither numbers nor missing."""
        if self._plain is not None:
            return np.zeros_like(self.missing)
        return ~self._valid[self.mark or decimal or "."] & ~self.missing

    def values(self, decimal: str | None) -> np.ndarray:
        """Each distinct text's number, or NaN. `decimal` serves if the column shows no mark."""
        if self._plain is not None:
            return self._plain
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
        return floats(pc.replace_substring_regex(text, r"([eE].*)e-2$", r"\1"))

    @property
    def missing_spellings(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.texts.raw.filter(self.missing).to_pylist()) - {""}))


def _plain_values(tidy: pa.Array) -> np.ndarray | None:
    """The numbers, if the fast path reads them beyond doubt."""
    numbers = PlainNumbers([tidy], len(tidy))
    if not numbers.plain[0] or numbers.commas[0]:
        return None
    return (
        None
        if numbers.three_decimals[0] and not shows_point(numbers.values[0])
        else numbers.values[0]
    )


def agreed_decimal(marks: Iterable[str | None]) -> str | None:
    """The decimal mark that a file's columns show, if they agree."""
    shown = set(marks) - {None}
    return shown.pop() if len(shown) == 1 else None


def usual_decimal(separator: str | None) -> str | None:
    """The mark to assume without any sign of it. Semicolons are used with either."""
    return None if separator == ";" else "."
