"""The same table, saved in many ways, reads the same in training and at predict time."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from wrapsel.data.reading.batches import read_batches
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.data.reading.reader import read_table
from wrapsel.settings import Settings

ODD_NAMES = ["a,b", "x;y", 'say "hi"', "größe (m²)", "a|b", "50%", "two\nlines", "#", "1"]
WORDS = ["Zürich", "New York, NY", "NA", "None", 'the "best"', "a;b", "two\nlines", "it's"]


def sample(rows=40, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=rows, freq="3D", unit="us"),
            "amount": random.uniform(-500, 90_000, rows).round(2),
            "limit": random.integers(1, 90, rows) * 1000,
            "city": random.choice(WORDS, rows),
            "code": random.choice(["020", "060", "120"], rows),
            "flag": random.choice([True, False], rows),
            "gap": np.where(np.arange(rows) % 5 == 1, np.nan, random.integers(0, 50, rows)),
            "churn": random.choice(["Yes", "No"], rows),
        }
    )


def saved(
    frame, sep=",", decimal=".", thousands="", missing="", date="%Y-%m-%d", pad="", end="\n",
    encoding="utf-8", quoting=csv.QUOTE_MINIMAL, above=(), below=(), head=(), tail=(), index=False,
):  # fmt: skip
    def spell(value):
        if isinstance(value, pd.Timestamp):
            return value.strftime(date)
        if isinstance(value, str | bool):
            return str(value)
        marks = str.maketrans({",": thousands, ".": decimal})
        return missing if value != value else f"{value:,}".translate(marks)

    out = io.StringIO()
    writer = csv.writer(out, delimiter=sep, lineterminator=end, quoting=quoting)
    out.writelines(line + end for line in above)
    writer.writerow([""] * index + [pad + name + pad for name in frame] + list(head))
    for number, row in enumerate(frame.astype(object).to_numpy()):
        writer.writerow([number] * index + [pad + spell(cell) + pad for cell in row] + list(tail))
        if number in (3, len(frame) - 1):
            out.writelines(line + end for line in below)
    return out.getvalue().encode(encoding)


def assert_reads_as(path, frame, target="churn"):
    clean = table_from_frame(frame.drop(columns=target), frame[target])
    table = read_table(Settings(data=str(path), target=target.upper()))
    assert_frame_equal(table.frame, clean.frame, check_exact=True)
    assert_series_equal(table.target, clean.target)
    assert table.dropped_rows == 0
    (batch,) = read_batches(str(path), clean.schema, list(clean.frame))
    assert_frame_equal(batch.frame, clean.frame, check_exact=True)


def test_the_sample_gets_the_right_types_and_values():
    frame = sample()
    table = table_from_frame(frame.drop(columns="churn"), frame.churn)
    kinds = dict.fromkeys(["city", "code", "flag"], "category") | {"limit": float}
    expected = frame.drop(columns="churn").astype({"flag": str}).astype(kinds)
    assert_frame_equal(table.frame, expected)
    assert table.schema.classes == ("No", "Yes")


@pytest.mark.parametrize(
    "form",
    [
        {},
        *({"encoding": name} for name in ("utf-8-sig", "utf-16", "cp1252")),
        *({"end": end, "quoting": csv.QUOTE_ALL} for end in ("\r\n", "\r")),
        *({"sep": sep} for sep in "\t;|"),
        {"sep": ";", "decimal": ","},
        {"sep": ";", "decimal": ",", "thousands": "."},
        {"sep": "\t", "decimal": ",", "thousands": "\u00a0"},
        {"decimal": ","},
        {"thousands": ","},
        {"pad": " "},
        {"below": ["", ",,,,,,,", "   ", ",,"]},
        {"head": [""], "tail": [""]},
        {"head": [""]},
        {"tail": [""]},
        {"above": ["Report on churn", "churn,,,,,,,", "target,churn", ""]},
        {"index": True},
        *({"missing": word} for word in ("?", "n/a", " ", "#N/A", "NA", "NULL", "-")),
        *(
            {"date": form}
            for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d")
        ),
        {"date": "%m/%d/%Y %I:%M %p"},
        {"date": "%Y-%m-%dT%H:%M:%SZ"},
    ],
    ids=str,
)
def test_a_text_form_reads_as_the_clean_table(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(saved(sample(), **form))
    assert_reads_as(tmp_path / "t.csv", sample())


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.csv.gz", lambda frame, path: path.write_bytes(gzip.compress(saved(frame)))),
        ("t.parquet", lambda frame, path: frame.set_axis(frame.index**2).to_parquet(path)),
        ("t.feather", lambda frame, path: frame.to_feather(path)),
        ("t.xlsx", lambda frame, path: frame.to_excel(path, startrow=2, startcol=1)),
        (
            "t.jsonl",
            lambda frame, path: frame.to_json(
                path, orient="records", lines=True, date_format="iso"
            ),
        ),
    ],
)
def test_a_format_reads_as_the_clean_table(tmp_path, name, write):
    write(sample(), tmp_path / name)
    assert_reads_as(tmp_path / name, sample())


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_in_random_dialects_read_back(tmp_path, seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    frame = sample(int(random.integers(12, 60)), seed)
    for name in random.choice(ODD_NAMES, 3, replace=False):
        scale = 10.0 ** random.integers(-3, 7)
        frame[str(name)] = (random.normal(size=len(frame)) * scale).round(random.integers(0, 7))
    frame = frame[list(random.permutation(frame.columns))]
    decimal = pick(".", ",")
    content = saved(
        frame,
        sep=pick(*",;\t|"),
        decimal=decimal,
        thousands=pick("", "", " ", ".,".replace(decimal, "")),
        missing=pick("", "?", "n/a", "NaN"),
        date=pick("%Y-%m-%d", "%d/%m/%Y", "%b %d %Y"),
        pad=pick("", " "),
        end=pick("\n", "\r\n"),
        encoding=pick("utf-8", "utf-8-sig", "utf-16", "cp1252"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
        above=pick((), ("Monthly export", "")),
        below=pick((), ("",)),
        index=pick(True, False),
    )
    (tmp_path / "t.csv").write_bytes(content)
    assert_reads_as(tmp_path / "t.csv", frame)
