import numpy as np
import pandas as pd
import pytest

from wrapsel.data.reading.batches import read_batches
from wrapsel.data.reading.frames import table_from_frame
from wrapsel.errors import DataError

TRAINING = pd.DataFrame({"n": [1.5, 2], "code": ["020", "120"], "city": ["Bern", "NA"]})
SCHEMA = table_from_frame(TRAINING, [0, 1]).schema


@pytest.fixture
def batches(tmp_path):
    def batches(content, columns, passthrough=(), schema=SCHEMA, **stated):
        (tmp_path / "t.csv").write_text(content)
        return list(read_batches(str(tmp_path / "t.csv"), schema, columns, passthrough, **stated))

    return batches


def test_one_row_reads_as_in_training(batches):
    (batch,) = batches("CITY;code;n\nBERN;20;\n", ["n", "code", "city"])
    assert batch.frame.dtypes.astype(str).tolist() == ["float64", "category", "category"]
    assert batch.frame.iloc[0, 1:].tolist() == ["020", "Bern"]


def test_other_columns_may_hold_anything(batches):
    (batch,) = batches("n,code,z,z\noops,999,1,2\n", ["code"])
    assert batch.frame.code.tolist() == ["999"]


@pytest.mark.parametrize(
    ("content", "columns", "missing"),
    [
        ("n\n1\n\n3\n", ["n"], [False, True, False]),
        ("n,city\n1,a\n,\n\n3,b\n", ["n", "city"], [False, True, False]),
        ("id,n\na,\n,\n\nb,2\n", ["n"], [True, False]),
    ],
)
def test_a_row_with_no_chosen_value_is_still_a_row(batches, content, columns, missing):
    assert batches(content, columns)[0].frame.n.isna().tolist() == missing


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n,cty\n1,a\n", "no column 'city'.*Did you mean 'cty'"),
        ("p,q\n1,2\n", "no column 'n', 'city'"),
        ("n,city\n1,a\nten,b\n", "'ten' in row 3"),
        ("n,city\ninf,a\n", "infinite in row 2"),
        ("n;city\n1.234;a\n", "`decimal`"),
        ("n,city\n", "no rows"),
    ],
)
def test_a_fault_is_named(batches, content, message):
    with pytest.raises(DataError, match=message):
        batches(content, ["n", "city"])


def test_the_decimal_mark_comes_from_the_caller_or_the_training_file(batches):
    german = SCHEMA.model_copy(update={"separator": ";", "decimal": ","})
    assert batches("n;z\n1.234;a\n", ["n"], schema=german)[0].frame.n[0] == 1234
    assert batches("n,z\n1.234,a\n", ["n"], schema=german)[0].frame.n[0] == 1.234
    assert batches("n;z\n1,234;a\n", ["n"], decimal=",")[0].frame.n[0] == 1.234


def test_passed_columns_keep_their_text(batches):
    (batch,) = batches("id,n\n 007,1.50\nNA,?\n", ["n"], ["id", "n"])
    assert batch.passthrough.to_dict("list") == {"id": [" 007", "NA"], "n": ["1.50", "?"]}


def test_a_large_file_comes_in_batches_and_in_order(batches):
    found = batches("n,z\n" + "".join(f"{i},{'x' * 200}\n" for i in range(45_000)), ["n"])
    assert len(found) > 2
    assert np.array_equal(pd.concat(batch.frame for batch in found).n, np.arange(45_000))


def test_parquet_passes_large_integers_exactly(tmp_path):
    ids = pd.array([2**53 + 1, None], "Int64")
    pd.DataFrame({"id": ids, "code": [20.0, None]}).to_parquet(tmp_path / "t.parquet")
    (batch,) = read_batches(str(tmp_path / "t.parquet"), SCHEMA, ["code"], ["id"])
    assert batch.passthrough.id[0] == 2**53 + 1
    assert batch.frame.code.dropna().tolist() == ["020"]
