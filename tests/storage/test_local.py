import os
import subprocess
import sys

import pytest

from wrapsel.errors import StoreError
from wrapsel.storage.location import open_storage

DIE_HOLDING_THE_LOCK = """
import os, signal, sys
from wrapsel.storage.location import open_storage
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
open_storage(sys.argv[1]).swap("key", b"old", b"torn")
"""


def test_a_swap_killed_midway_leaves_the_old_content_and_no_lock(tmp_path):
    storage = open_storage(tmp_path)
    storage.write("key", b"old")
    assert subprocess.run([sys.executable, "-c", DIE_HOLDING_THE_LOCK, tmp_path]).returncode == -9
    assert storage.swap("key", b"old", b"new")


def test_files_get_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    open_storage(tmp_path).write("ours", b"")
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_store_below_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Not a directory"):
        open_storage(tmp_path / "file" / "store").check_writable()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_refused(tmp_path):
    (tmp_path / "closed").mkdir(mode=0o555)
    with pytest.raises(StoreError, match="Permission denied"):
        open_storage(tmp_path / "closed" / "store").check_writable()
