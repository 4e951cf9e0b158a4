import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

from wrapsel.data.reading import limits
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.data.reading.reader import read_table
from wrapsel.errors import DataError, SettingsError
from wrapsel.settings import Settings

BODY = "".join(f"c{i},{i}.5,{100 + i},{i % 2}\n" for i in range(20))
HEADER = "id,a,b,y\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", target="y", **settings):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(Settings(data=str(path), target=target, **settings))

    return read


def column(values, sep=","):
    return f"x{sep}y\n" + "".join(f"{value}{sep}{i % 2}\n" for i, value in enumerate(values))


def targets(values):
    return "x,y\n" + "".join(f"{i % 3},{value}\n" for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + BODY + "\n  \nc,oops,1,1\n", r"'a' holds 'oops' in row 24 "),
        (HEADER + BODY + "Total,200,2190,10\n", "row 22 .* total row"),
        (HEADER + BODY + ",200,2190,10\n", "row 22 .* total row"),
        (HEADER + "Total,200,2190,10\n" + BODY, "row 2 .* total row"),
        (HEADER + BODY + "c,Total,2190,10\n", "'a' .* row 22 .* total row"),
        (HEADER + ",kg,m,0\n" + BODY, "'a' holds 'kg' in row 2 .* units row"),
        (HEADER + BODY + HEADER + BODY, "row 22 .* header is repeated"),
        ("id,a,a ,y\n" + BODY, "duplicate column name 'a', in columns 2 and 3"),
        ("Title\n" + HEADER + "c,1,2,0\nc,1,2,3,0\n" + BODY, "row 4 .* 5 cells .* ragged"),
        (HEADER + BODY + "c,1", "row 22 .* truncated"),
        ('y,a,note\n1,2,x\n0,3,"open\n1,4,y\n0,5,z\n', "quote in column 'note', row 3"),
        ("", "is empty"),
        (HEADER, "no rows"),
        (HEADER.strip(), "no rows"),
        (HEADER + "c,1,2,\n", "empty in every row"),
        (column(["01/01/2024", "01/02/2024"]), "'x' holds '01/02/2024' in row 3 .* day and month"),
        (column(["2024-01-01", "2024-01-02", "soon"]), "'soon' in row 4 .* not a date"),
        (column(["1,234", "5,678"], ";"), "'1,234' in row 2 .* `decimal`"),
        (column(["1.234", "987"], ";"), "'1.234' in row 2 .* `decimal`"),
        (column(f"{i}.5 kg" for i in range(40)), "with a unit"),
        (",".join(f"c{i}" for i in range(100_001)) + ",y\n", "limit of 100,000 columns"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet", "t.feather", "t.xlsx", "t.jsonl"])
def test_a_truncated_file_is_refused(read, tmp_path, name):
    frame, path = pd.DataFrame({"x": range(99), "y": [0, 1, 2] * 33}), tmp_path / name
    writers = {".gz": frame.to_csv, ".parquet": frame.to_parquet, ".feather": frame.to_feather}
    writers[".xlsx"] = frame.to_excel
    writers[".jsonl"] = lambda path: frame.to_json(path, orient="records", lines=True)
    writers[path.suffix](path)
    with pytest.raises(DataError, match="truncated"):
        read(path.read_bytes()[:-40], name)


def test_a_compression_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(DataError, match="decompresses to more than"):
        read(gzip.compress(b"x,y\n" + b"0,0\n" * 2_000_000), "t.csv.gz")


@pytest.mark.parametrize(
    "settings",
    [
        *({key: "amont"} for key in ("target", "group", "time", "weight", "key", "exclude")),
        *({key: "amont"} for key in ("include", "allow")),
        {"types": {"amont": "numeric"}},
        {"costs": {"amont": 1}},
        {"column_groups": {"g": ["amont"]}},
    ],
    ids=str,
)
def test_a_misspelt_column_gets_the_nearest_name(read, settings):
    with pytest.raises(SettingsError, match="Did you mean 'amount'"):
        read("id,amount,b,y\n" + BODY, **settings)


def test_settings_state_types_and_formats(read):
    content = "d~n~k~y\n01/02/2024~1.234~7~1\n03/04/2024~2,5~8~0\n".encode("cp1251")
    table = read(
        content + "05/06/2024~3~Я~0\n".encode("cp1251"),
        separator="~",
        decimal=",",
        encoding="cp1251",
        types={"k": "categorical"},
        date_formats={"d": "%m/%d/%Y"},
    )
    assert table.frame.d.dt.month.tolist() == [1, 3, 5]
    assert table.frame.n.tolist() == [1234, 2.5, 3]
    assert table.frame.k.tolist() == ["7", "8", "Я"]


def test_the_sheet_with_the_table_is_found_or_asked_for(tmp_path):
    def write(**sheets):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
            for name, columns in sheets.items():
                pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
        return {"data": str(tmp_path / "t.xlsx"), "target": "y"}

    old, new = {"x": [1.234, 2], "y": [0, 1]}, {"x": [3, 4], "y": [0, 1]}
    assert read_table(Settings(**write(notes={"n": ["hi"]}, old=old))).frame.x[0] == 1.234
    with pytest.raises(DataError, match="Set `sheet`"):
        read_table(Settings(**write(old=old, new=new)))
    assert read_table(Settings(**write(old=old, new=new), sheet="new")).frame.x[0] == 3


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (['"$1,200.50"', "(30)", "\u22124", "12%", "5-"], [1200.5, -30, -4, 0.12, -5]),
        (['"1,234"', "987"], [1234, 987]),
        (["1e3", "+2", ".5", "inf"], [1000, 2, 0.5, np.inf]),
    ],
)
def test_written_numbers_are_numbers(read, cells, values):
    assert read(column(cells)).frame.x.tolist() == values


@pytest.mark.parametrize(
    "cells", [["0", "1", "2", "3+"] * 9, ["007", "120"], ["AA", "Aa", "aa"], ["1.2.3", "1.10.0"]]
)
def test_codes_stay_as_they_are(read, cells):
    assert read(column(cells)).frame.x.tolist() == cells


def test_spellings_are_recorded(read):
    table = read("s,n,y\nMale,1,0\n Male,?,1\nMALE, ,0\n ,2,1\nMale,3,1\n")
    assert table.frame.s.cat.categories.tolist() == ["Male"]
    assert table.frame.s.isna().tolist() == [False, False, False, True, False]
    assert table.schema.columns["s"].spellings == {" Male": "Male", "MALE": "Male"}
    assert table.schema.columns["n"].missing_spellings == (" ", "?")


def test_a_code_far_down_a_long_file_still_decides_the_type(read):
    filler = "x" * 200
    table = read("a,note,y\n" + f"12,{filler},0\n" * 25_000 + "012,z,1\n")
    assert table.frame.a.value_counts().to_dict() == {"12": 25_000, "012": 1}


def test_keys_and_groups_keep_every_digit(read):
    table = read("k,g,y\n9007199254740993,01,0\n9007199254740992,1,1\n", key="k", group="g")
    assert table.frame.k.tolist() == ["9007199254740993", "9007199254740992"]
    assert table.frame.g.tolist() == ["01", "1"]


def test_the_time_column_is_a_date_or_a_number(read):
    assert read(column([20240131, 20240201]), time="x").frame.x[1] == pd.Timestamp("2024-02-01")
    assert read(column(["2024-01", "2024-02"]), time="x").frame.x[1] == pd.Timestamp("2024-02-01")
    assert read(column(["01", "02"]), time="x").frame.x.tolist() == [1, 2]
    with pytest.raises(DataError, match="not a date"):
        read(column(["early", "late"]), time="x")


def test_an_excluded_column_raises_no_complaint(read):
    assert (
        read(HEADER + BODY + "c,oops,1,1\n", exclude="a").schema.columns["a"].kind == "categorical"
    )


def test_rows_without_a_target_are_counted_and_do_not_type_columns(read):
    table = read(HEADER + BODY + "c,1,2,\n,,,\nc,oops,2,NA\n")
    assert (len(table.frame), table.dropped_rows) == (20, 2)
    assert table.frame.a.dtype == float


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        (["Yes", "yes ", "Yes", "No", "?"], None, ("No", "Yes")),
        (["None", "Mild", "NA"], None, ("Mild", "NA", "None")),
        (["-1", "1.0"], None, (-1, 1)),
        (["True", "False"], None, (False, True)),
        (["01", "02", "10"], None, ("01", "02", "10")),
        (["+", "-"], None, ("+", "-")),
        (list(range(1, 27)) * 6, None, tuple(range(1, 27))),
        (np.random.default_rng(0).poisson(8, 500), None, ()),
        ([1, 2, 3] * 9, "regression", ()),
        ([10, 250, 70], "classification", (10, 70, 250)),
    ],
)
def test_labels_and_amounts_are_told_apart(read, values, task, classes):
    schema = read(targets(values), task=task).schema
    assert repr(schema.classes) == repr(classes)
    assert schema.task == ("classification" if classes else "regression")


def test_arrays_and_mixed_frames_are_typed():
    table = table_from_frame(np.arange(6).reshape(3, 2), [0.5, 1.5, 2.5], "regression")
    assert table.frame.to_dict("list") == {"x0": [0, 2, 4], "x1": [1, 3, 5]}
    with pytest.raises(DataError, match="empty in 1 rows"):
        table_from_frame(table.frame, [0.5, np.nan, 2.5])
    frame = pd.DataFrame({"target": [1, "?", 2.5], 7: pd.Categorical([1, 2, 1])}, index=[5, 3, 1])
    table = table_from_frame(frame, np.array(["a", "b", "a"]))
    assert table.frame.dtypes.astype(str).to_dict() == {"target": "float64", "7": "category"}
    with pytest.raises(DataError, match="one value for each"):
        table_from_frame(frame, [1, 2])


@pytest.mark.parametrize(
    ("name", "target", "classes", "numeric"),
    [
        ("AmesHousing.tsv", "SalePrice", 0, 36),
        ("Telco-Customer-Churn.csv", "Churn", 2, 4),
        ("arcene.parquet", "target", 2, 10_000),
        ("bank-additional.csv", "y", 2, 10),
        ("bike_hour.csv", "cnt", 0, 15),
        ("california_housing.parquet", "MedHouseVal", 0, 8),
        ("colon.parquet", "target", 2, 2000),
        ("gametes_2way.csv", "class", 2, 20),
        ("isolet.parquet", "target", 26, 617),
        ("madelon.parquet", "target", 2, 500),
        ("mi_complications.csv", "LET_IS", 8, 123),
        ("parkinsons_updrs.csv", "total_UPDRS", 0, 21),
    ],
)
def test_real_tables_get_the_right_types(real_tables, name, target, classes, numeric):
    table = read_table(Settings(data=str(real_tables / name), target=target))
    assert len(table.schema.classes) == classes
    assert (table.frame.dtypes == "float64").sum() == numeric
    assert table.dropped_rows == 0


def test_a_sheet_with_a_far_off_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(DataError, match="used range"):
        read_table(Settings(data=str(tmp_path / "t.xlsx"), target="y"))


def test_a_value_is_not_taken_for_the_targets_name(read):
    with pytest.raises(SettingsError, match="not a column"):
        read("a,b,y\n1,2,yes\n3,4,no\n", target="yes")


def test_a_list_with_commas_does_not_turn_decimal_points_into_thousands(read):
    table = read('picks,a,b,y\n"1,2",1.234,0.5,0\n"2,3",2.345,0.25,1\n')
    assert table.frame.a.tolist() == [1.234, 2.345]


@pytest.mark.parametrize("labels", [("1", "2"), (1, 2), ("False", "True"), (False, True)])
@pytest.mark.parametrize("container", [list, pd.Categorical])
def test_stored_labels_keep_their_type(labels, container):
    table = table_from_frame(np.eye(2), container(labels))
    assert repr(table.schema.classes) == repr(labels)


def test_durations_are_seconds_in_any_stored_unit():
    minutes = pd.to_timedelta([1, None], "min")
    frame = pd.DataFrame({unit: minutes.as_unit(unit) for unit in ("s", "ns")})
    assert table_from_frame(frame, [0, 1]).frame.dropna().to_numpy().tolist() == [[60, 60]]
