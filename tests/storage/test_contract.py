"""What local and S3 storage both promise."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from wrapsel.errors import SettingsError
from wrapsel.storage.location import open_storage


@pytest.fixture
def storage(store):
    return open_storage(store)


def test_written_bytes_are_read_back_whole_and_as_a_seekable_stream(storage):
    storage.write("a/größe 1.bin", b"0123456789")
    assert pickle.loads(pickle.dumps(storage)).read("a/größe 1.bin") == b"0123456789"
    with storage.open("a/größe 1.bin") as stream:
        stream.seek(7)
        assert stream.read() == b"789"


def test_an_absent_key_is_no_failure(storage):
    assert storage.read("none") is storage.stat("none") is None
    assert storage.entries() == storage.folders() == []
    storage.delete("none")
    storage.delete_folder("none")
    with pytest.raises(FileNotFoundError):
        storage.open("none")


def test_a_folder_is_not_confused_with_one_whose_name_it_begins(storage):
    for key in ("v/10/a", "v/1/b", "v/1/deep/c", "v/file"):
        storage.write(key, b"x")
    assert storage.folders("v") == ["1", "10"]
    assert [entry.key for entry in storage.entries("v/1")] == ["v/1/b", "v/1/deep/c"]
    storage.delete_folder("v/1")
    assert [entry.key for entry in storage.entries()] == ["v/10/a", "v/file"]


def test_the_empty_key_names_the_location_itself(storage):
    storage.write("table.csv", b"a,b")
    before = open_storage(storage.uri("table.csv")).stat("")
    storage.write("table.csv", b"a,c")
    assert before.size == 3
    assert before.tag != storage.stat("table.csv").tag
    assert storage.stat("") is None


def test_swap_writes_only_over_what_was_expected(storage):
    assert not storage.swap("key", b"old", b"1")
    assert storage.read("key") is None
    assert storage.swap("key", None, b"1")
    assert not storage.swap("key", None, b"2")
    assert not storage.swap("key", b"old", b"2")
    assert storage.swap("key", b"1", b"3")
    assert storage.read("key") == b"3"


def test_one_of_many_racing_swaps_wins(storage):
    storage.write("key", b"start")
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: storage.swap("key", b"start", bytes([n])), range(8)))
    assert sum(won) == 1
    assert storage.read("key") == bytes([won.index(True)])


def test_the_check_for_writing_leaves_nothing(storage, tmp_path):
    storage.check_writable()
    assert storage.entries() == list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("uri", ["gs://bucket/prefix", "s3:///prefix"])
def test_an_unknown_kind_of_uri_is_not_taken_for_a_folder(uri):
    with pytest.raises(SettingsError, match="s3://bucket/prefix"):
        open_storage(uri)
