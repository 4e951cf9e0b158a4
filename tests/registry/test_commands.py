import os
import pickle
import random
import subprocess
import sys
import time

import pytest

from tests.registry.helpers import (
    NAME,
    files_of,
    intercept,
    make_manifest,
    publish,
    publish_all,
    statuses,
)
from wrapsel.errors import StoreError
from wrapsel.records.store import Index, Summary
from wrapsel.registry.documents import encode
from wrapsel.registry.registry import Registry

LIST_AND_SHOW = """
import sys
from wrapsel.registry.registry import Registry
registry = Registry(*sys.argv[1:])
registry.versions(), registry.manifest()
print({"sklearn", "pandas", "prefect", "great_expectations", "boto3"} & set(sys.modules))
"""


def test_rollbacks_walk_back_through_what_was_live(registry):
    first, second, _, _ = publish_all(registry, 1.0, 2.0, 0.0, 3.0)
    assert registry.rollback().version == second
    assert registry.history() == (first, second)
    assert registry.rollback().version == first
    expected = ["promoted", "rolled-back", "rejected", "rolled-back"]
    assert [info.status for info in registry.versions()] == expected
    with pytest.raises(StoreError, match="was live before"):
        registry.rollback()


def test_a_rollback_to_a_named_version_undoes_all_after_it(registry):
    first, _, third = publish_all(registry, 1.0, 2.0, 3.0)
    registry.rollback(first)
    registry.promote(third)
    assert statuses(registry) == [(1.0, "promoted"), (2.0, "rolled-back"), (3.0, "promoted")]


def test_an_identical_run_does_not_undo_a_rollback_even_after_pruning(registry):
    first, _ = publish_all(registry, 1.0, 2.0)
    registry.rollback()
    assert publish(registry, 2.0).status == "unchanged"
    registry.prune(0)
    assert "rolled back" in publish(registry, 2.0).reason
    assert registry.live().version == first


def test_a_damaged_version_can_be_left_but_not_returned_to(registry, store):
    first, second, third = publish_all(registry, 1.0, 2.0, 3.0)
    files_of(store).write(f"versions/{third}/manifest.json", b"{")
    files_of(store).write(f"versions/{first}/model.joblib", b"changed")
    assert registry.rollback().version == second
    for move in (registry.rollback, lambda: registry.promote(first), lambda: registry.pin(first)):
        with pytest.raises(StoreError, match="changed or truncated"):
            move()
    assert registry.live().version == second
    assert registry.versions()[-1].status == "unreadable"


def test_a_pin_holds_until_it_is_lifted(registry):
    first, _ = publish_all(registry, 1.0, 2.0)
    registry.pin(first)
    assert publish(registry, 3.0).status == "rejected"
    assert [info.pinned for info in registry.versions()] == [True, False, False]
    registry.unpin()
    assert publish(registry, 4.0).status == "promoted"


def test_commands_on_an_empty_store_explain_and_write_nothing(registry, store):
    assert (registry.live(), registry.versions(), registry.prune(0)) == (None, [], [])
    for command in (registry.manifest, registry.rollback, registry.pin, registry.unpin):
        with pytest.raises(StoreError, match="no model named"):
            command()
    assert files_of(store).entries() == []


def test_pruning_keeps_the_newest_and_the_live_version(registry, store):
    versions = publish_all(registry, 1.0, 5.0, 2.0, 3.0)
    assert registry.prune(1, dry_run=True) == versions[::2]
    assert len(registry.versions()) == 4
    assert registry.prune(1) == versions[::2]
    assert statuses(registry) == [(5.0, "promoted"), (3.0, "rejected")]
    assert len(files_of(store).entries("runs")) == 2
    assert registry.find_run("run-1.0") is None


def test_the_index_does_not_bring_back_a_version_that_lost_its_manifest(registry, store):
    first, _ = publish_all(registry, 1.0, 2.0)
    files_of(store).delete(f"versions/{first}/manifest.json")
    assert statuses(registry) == [(2.0, "promoted")]


def test_a_version_promoted_just_before_pruning_survives(registry, store, monkeypatch):
    first, second = publish_all(registry, 1.0, 2.0)
    moves = [first]
    intercept(monkeypatch.setattr, store, lambda _: moves and registry.promote(moves.pop()))
    assert registry.prune(0) == [second]
    assert registry.pin().version == first


def test_a_version_pruned_just_before_its_promotion_does_not_go_live(registry, store, monkeypatch):
    first, second = publish_all(registry, 1.0, 2.0)
    keeps = [0]
    intercept(monkeypatch.setattr, store, lambda _: keeps and registry.prune(keeps.pop()))
    with pytest.raises(StoreError, match="no version"):
        registry.promote(first)
    assert registry.live().version == second


def test_pruning_at_every_write_does_not_disturb_a_publish(registry, store, monkeypatch):
    publish(registry, 1.0)
    idle, last = [True], [None]

    def prune(key):
        # A local swap holds the lock while it writes, so pruning comes only before that.
        if idle and key != last[0]:
            idle.pop()
            registry.prune(0)
            idle.append(True)
            last[0] = key

    intercept(monkeypatch.setattr, store, prune)
    assert publish(registry, 2.0).status == "promoted"
    idle.clear()
    assert registry.pin().holdout.score == 2.0


def test_pruning_clears_debris_only_once_it_is_old(tmp_path):
    registry, files = Registry(tmp_path, NAME), files_of(tmp_path)
    publish(registry, 1.0)
    kept = {entry.key for entry in files.entries()}
    registry.checkpoints("stopped").put("job", b"result")
    files.write("versions/half/model.skops", b"")
    files.write("runs/.draft.tmp", b"")
    registry.prune(5)
    assert len(files.entries()) == len(kept) + 3
    long_ago = time.time() - 30 * 86400
    for entry in files.entries():
        os.utime(files.uri(entry.key), (long_ago, long_ago))
    registry.prune(5)
    assert {entry.key for entry in files.entries()} == kept


def test_more_than_a_thousand_versions_are_listed_from_a_few_reads(registry, store, monkeypatch):
    files, old = files_of(store), [f"20200101-{number:06d}" for number in range(1005)]
    for version in old:
        files.write(f"versions/{version}/manifest.json", encode(make_manifest(version=version)))
    behind = Index(versions=dict.fromkeys(old[:-50], Summary(status="rejected")))
    files.write("index.json", encode(behind))
    newest = publish(registry, 2.0).manifest.version
    reads = []
    intercept(monkeypatch.setattr, store, reads.append, methods=["read"])
    listed = registry.versions()
    assert [info.version for info in listed] == [*old, newest]
    assert [(info.score, info.n_features) for info in listed if info.live] == [(2.0, 1)]
    assert len(reads) < 10


def test_listing_and_showing_import_no_heavy_library(tmp_path):
    publish(Registry(tmp_path, NAME), 1.0)
    command = [sys.executable, "-c", LIST_AND_SHOW, tmp_path, NAME]
    assert subprocess.check_output(command, text=True).strip() == "set()"


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_commands_leaves_one_whole_live_version(tmp_path, seed):
    registry, chance = Registry(tmp_path, NAME), random.Random(seed)
    publish(registry, 0.0)
    for _ in range(30):
        version = chance.choice(registry.versions()).version
        command = chance.choice(["publish", "publish", "promote", "rollback", "pin", "prune"])
        if command == "publish":
            publish(registry, float(chance.randrange(12)))
            registry.unpin()
        else:
            getattr(registry, command)(chance.randrange(4) if command == "prune" else version)
        listed = registry.versions()
        (live,) = (info for info in listed if info.live)
        assert live.status == "promoted"
        assert registry.read_file(live.version, "model.skops")
        files_of(tmp_path).delete("index.json")
        assert registry.versions() == listed


def test_checkpoints_belong_to_one_run_and_travel_to_workers(registry):
    checkpoints, other = registry.checkpoints("run"), registry.checkpoints("other")
    checkpoints.put("../fold 1/rfe", b"")
    other.put("job", b"kept")
    assert pickle.loads(pickle.dumps(checkpoints)).get("../fold 1/rfe") == b""
    assert checkpoints.get("job") is None
    checkpoints.clear()
    assert (checkpoints.get("../fold 1/rfe"), other.get("job")) == (None, b"kept")


def test_a_torn_checkpoint_is_ignored(registry, store):
    registry.checkpoints("run").put("job", b"result")
    files = files_of(store)
    (entry,) = files.entries()
    files.write(entry.key, files.read(entry.key)[:-1])
    assert registry.checkpoints("run").get("job") is None
