import csv

import pandas as pd
import pytest

from wrapsel.data.output import write_predictions
from wrapsel.errors import DataError, SettingsError

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
HARMLESS = ["-1", "+", "-", "+1.5", "-1e-3", "a=b", "a\r=1", "007"]


def test_text_does_not_become_a_formula_while_numbers_and_signs_stay(tmp_path):
    frame = pd.DataFrame({"=name": pd.Categorical(RISKY + HARMLESS), "proba_-1": -0.5})
    write_predictions([frame[:3], frame[3:]], str(tmp_path / "p.csv"))
    with (tmp_path / "p.csv").open(newline="") as stream:
        header, *rows = csv.reader(stream)
    assert header == ["'=name", "proba_-1"]
    assert rows == [[text, "-0.5"] for text in ["'" + text for text in RISKY] + HARMLESS]


def test_stdout_gets_one_header(capsys):
    write_predictions([pd.DataFrame({"id": ["a", None], "prediction": [-1, 1]})] * 2, None)
    assert capsys.readouterr().out == "id,prediction\na,-1\n,1\na,-1\n,1\n"


def test_parquet_is_exact(tmp_path):
    frame = pd.DataFrame({"=name": RISKY, "p": 0.1 + 0.2})
    write_predictions([frame[:3], frame[3:]], str(tmp_path / "p.parquet"))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "p.parquet"), frame, check_exact=True)


def test_gzip_and_tabs_follow_the_suffix(tmp_path):
    write_predictions([pd.DataFrame({"a": [1], "b": [2]})], str(tmp_path / "p.tsv.gz"))
    assert pd.read_csv(tmp_path / "p.tsv.gz", sep="\t").to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(SettingsError, match="parquet"):
        write_predictions([], str(tmp_path / "p.xlsx"))


@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_a_failure_midway_leaves_the_earlier_file(tmp_path, name):
    def failing():
        yield pd.DataFrame({"prediction": [1]})
        raise DataError("bad row")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(DataError, match="bad row"):
        write_predictions(failing(), str(tmp_path / name))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_every_kind_of_cell_reads_back(tmp_path):
    frame = pd.DataFrame(
        {
            'a,"b"': ['x,"y"', "two\nlines", "é"],
            "id": [2**62 + 1, -1, 0],
            "flag": [True, False, True],
            "p": [1e-30, 0.1 + 0.2, float("nan")],
        }
    )
    write_predictions([frame[:2], frame[2:]], str(tmp_path / "p.csv"))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "p.csv"), frame, check_exact=True)


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "p.csv").touch(0o600)
    write_predictions([pd.DataFrame({"a": [1]})], str(path))
    assert (path.stat().st_mode & 0o777, path.read_text()) == (0o600, "a\n1\n")
