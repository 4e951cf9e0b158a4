import hashlib

import pandas as pd
import pytest

from wrapsel.data.reading.reader import read_table
from wrapsel.data.sources import list_parts
from wrapsel.errors import DataError, SettingsError
from wrapsel.settings import Settings
from wrapsel.storage.location import open_storage

PARTS = {"site=a%20b/1.csv": b"x,y\n1,0\n", "site=c/2.csv": b"y;x\n1;2,5\n"}
MARKERS = {"_SUCCESS": b"", ".1.csv.crc": b"?", "_temporary/3.csv": b"?", "README.txt": b"?"}


def put(root, files):
    storage = open_storage(root)
    for key, content in files.items():
        storage.write(key, content)
    return str(root)


def read(uri):
    return read_table(Settings(data=uri, target="y"))


@pytest.fixture(params=["local", "s3"])
def root(request, tmp_path):
    if request.param == "local":
        return put(tmp_path, PARTS | MARKERS)
    return put(f"s3://{request.getfixturevalue('s3_bucket')}/data", PARTS | MARKERS)


def test_files_folders_and_globs_are_listed_without_markers(root):
    assert [part.entry.key for part in list_parts(root)] == list(PARTS)
    assert len(list_parts(f"{root}/**/*.csv")) == len(list_parts(f"{root}/site=*")) == 2
    assert [part.entry.size for part in list_parts(f"{root}/*/2.csv")] == [10]
    assert [part.uri for part in list_parts(f"{root}/site=c/2.csv")] == [f"{root}/site=c/2.csv"]
    assert list_parts(f"{root}/*.csv") == list_parts(f"{root}/absent") == []


def test_parts_make_one_table_with_their_partitions(root):
    assert read(root).frame.to_dict("list") == {"x": [1, 2.5], "site": ["a b", "c"]}


def test_parts_may_store_a_column_in_different_types(tmp_path):
    for number, cells in enumerate([[None, None], [1, 2], ["007", "x"]]):
        pd.DataFrame({"c": cells, "y": [0, 1]}).to_parquet(tmp_path / f"{number}.parquet")
    assert read(str(tmp_path)).frame.c.dropna().tolist() == ["1", "2", "007", "x"]


def test_a_part_with_other_columns_is_named(tmp_path):
    with pytest.raises(DataError, match=r"b\.csv lacks 'x' and adds 'z'"):
        read(put(tmp_path, {"a.csv": b"x,y\n1,0\n", "b.csv": b"z,y\n1,0\n"}))


def test_no_data_is_a_wrong_setting(tmp_path):
    with pytest.raises(SettingsError, match="no data file"):
        read(str(tmp_path / "absent.csv"))


def test_the_digest_follows_content_and_partitions_but_not_names(tmp_path):
    first, second = PARTS.values()

    def digest(folder, files):
        return read(put(tmp_path / folder, files)).digest

    assert digest("one", {"[1].csv": first}) == hashlib.sha256(first).hexdigest()
    renamed = {"site=a%20b/9.csv": first, "site=c/8.csv": second}
    moved = {"site=d/1.csv": first, "site=c/2.csv": second}
    assert digest("a", renamed) == digest("b", PARTS) != digest("c", moved)
