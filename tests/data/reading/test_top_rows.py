"""The start of a text file, against Python's own csv module and codecs."""

import csv
import io
import random

import pytest

from wrapsel.data.reading.header import HEADER_LINES
from wrapsel.data.reading.reader import read_table
from wrapsel.data.reading.top_rows import top_rows
from wrapsel.settings import Settings

CELLS = ["a", "", "b c", "1,5", "x;y", 'say"so"', "two\nlines", "two\r\nlines", "|", "\t", "é"]


@pytest.mark.parametrize("seed", range(40))
def test_ragged_rows_come_back_cell_for_cell(seed):
    pick = random.Random(seed)
    rows = [pick.choices(CELLS, k=pick.randint(1, 4)) for _ in range(pick.randint(1, 12))]
    separator, text = pick.choice(",;\t|"), io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\r\n").writerows(rows)
    assert top_rows(text.getvalue(), separator) == rows


def test_only_the_first_rows_of_a_long_file_are_split():
    rows = top_rows("Title\n" + "a,b\n" * 10_000, ",")
    assert (len(rows), rows[1], rows[-1]) == (HEADER_LINES, ["a", "b"], ["a", "b"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["€5", "°C", "§", "™", "“x”", "Größe", "charset=cp1252 é"])
def test_a_rare_sign_is_read_as_it_was_written(tmp_path, encoding, text):
    lines = [f"{text},y", *(f"{text if at == 3 else 'a'},{at % 2}" for at in range(50))]
    (path := tmp_path / "table.csv").write_bytes("\n".join(lines).encode(encoding))
    assert read_table(Settings(data=str(path), target="y")).frame[text][3] == text
