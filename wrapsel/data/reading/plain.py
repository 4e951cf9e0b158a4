"""The fast path: many columns of numbers at once, through the native parser."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wrapsel.data.reading.cells import is_missing, is_number, is_text, mask

_CAST_CELLS = 65_536


class PlainNumbers:
    """Columns of equal length as floats. A column's values count only where `plain` is set."""

    def __init__(self, columns: Sequence[pa.Array], rows: int) -> None:
        self.values = np.empty((len(columns), rows))
        self.plain = np.zeros(len(columns), bool)
        self.commas = np.zeros(len(columns), bool)
        """Which columns were read with a decimal comma."""
        self.three_decimals = np.zeros(len(columns), bool)
        """Which columns hold a text such as `1.234`, whose point may set off thousands."""
        self.missing_spellings: dict[int, set[str]] = {}
        self._rows = rows
        by_type: dict[pa.DataType, list[int]] = {}
        for place, column in enumerate(columns):
            by_type.setdefault(column.type, []).append(place)
        for kind, places in by_type.items():
            if is_text(kind) or is_number(kind) or pa.types.is_null(kind):
                # One array for all the columns, so a wide table costs no more than a long one.
                joined = pa.concat_arrays([columns[place] for place in places])
                if is_text(kind) and rows:
                    self._parse(joined.cast(pa.large_string()), np.array(places))
                else:
                    self.values[places] = floats(joined).reshape(len(places), rows)
                    self.plain[places] = True

    def _any(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(cells.reshape(-1, self._rows).any(axis=1))

    def _parse(self, raw: pa.Array, places: np.ndarray) -> None:
        text = raw = raw.fill_null("") if raw.null_count else raw
        look = _Bytes(text)
        odd = ~look.starts_as_number & (look.lengths > 0)
        if look.holds(" "):
            text = pc.utf8_trim_whitespace(raw)
            look = _Bytes(text)
        absent = look.lengths == 0
        if odd.any():
            cells = np.flatnonzero(odd)
            cells = cells[is_missing(text.take(cells))]
            absent[cells] = True
            self._note_missing(raw, cells, places)
        hopeful = ~self._any(~look.starts_as_number & ~absent)
        self.three_decimals[places] = self._any(look.from_end(4) == ord("."))
        if look.holds(","):
            hopeful &= self._commas_are_decimal(text, look, places)
            text = pc.replace_substring(text, ",", ".")
        self._cast(text, ~absent, hopeful, places)

    def _note_missing(self, raw: pa.Array, cells: np.ndarray, places: np.ndarray) -> None:
        encoded = raw.take(cells).dictionary_encode()
        spellings = encoded.dictionary.to_pylist()
        for pair in np.unique(cells // self._rows * len(spellings) + encoded.indices.to_numpy()):
            column, spelling = divmod(int(pair), len(spellings))
            self.missing_spellings.setdefault(int(places[column]), set()).add(spellings[spelling])

    def _commas_are_decimal(self, text: pa.Array, look: "_Bytes", places: np.ndarray) -> np.ndarray:
        """Which columns have no comma, or no point and a comma that cannot set off thousands."""
        comma = mask(pc.match_substring(text, ","))
        certain = comma & ((look.from_end(4) != ord(",")) | (look.first == ord("0")))
        decimal = self._any(certain) & ~self._any(mask(pc.match_substring(text, ".")))
        self.commas[places] = decimal
        return decimal | ~self._any(comma)

    def _cast(
        self, text: pa.Array, present: np.ndarray, hopeful: np.ndarray, places: np.ndarray
    ) -> None:
        rows = self._rows
        valid = np.packbits(present & np.repeat(hopeful, rows), bitorder="little")
        buffers = [pa.py_buffer(valid), *text.buffers()[1:]]
        text = pa.Array.from_buffers(text.type, len(text), buffers)
        # A few columns at a time, so that one which fails has few others to try again.
        step = max(1, _CAST_CELLS // rows)
        spans = [(start, min(step, len(places) - start)) for start in range(0, len(places), step)]
        while spans:
            start, count = spans.pop()
            try:
                values = floats(text.slice(start * rows, count * rows))
                self.values[places[start : start + count]] = values.reshape(count, rows)
            except pa.ArrowInvalid:
                if count == 1:
                    hopeful[start] = False
                else:
                    spans += [(column, 1) for column in range(start, start + count)]
        self.plain[places] = hopeful
        self.commas &= self.plain


class _Bytes:
    """A look at the first and last bytes of every text, far cheaper than a pattern."""

    def __init__(self, text: pa.Array) -> None:
        _, offset_buffer, data_buffer = text.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(text) + 1)
        self._data = np.frombuffer(data_buffer or b"\0", np.uint8)
        self._ends = offsets[1:]
        self.lengths = np.diff(offsets)
        self.first = first = self._data.take(offsets[:-1], mode="clip") * (self.lengths > 0)
        second = self._data[1:].take(offsets[:-1], mode="clip") if self._data.size > 1 else first
        second = second * (self.lengths > 1)
        digit, then_digit = first - ord("0") < 10, second - ord("0") < 10
        sign = (first == ord("-")) | (first == ord("+")) | (first == ord("."))
        signed = sign & (then_digit | (second == ord(".")) & (self.lengths > 2))
        zero_padded = (first == ord("0")) & then_digit
        self.starts_as_number = digit & ~zero_padded | signed

    def holds(self, character: str) -> bool:
        return bool((self._data == ord(character)).any())

    def from_end(self, count: int) -> np.ndarray:
        return self._data.take(self._ends - count, mode="clip") * (self.lengths > count)


def floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def shows_point(values: np.ndarray) -> bool:
    """Whether these values, read with a decimal point, cannot have meant 1234 by `1.234`."""
    size = np.abs(values[np.isfinite(values)])
    size = size[size != np.round(size)]
    return bool(((size < 1) | (size >= 1000) | (np.round(size, 3) != size)).any())
