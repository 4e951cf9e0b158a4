import errno
import itertools
import os

import pytest

from tests.registry.helpers import (
    NAME,
    ROWS,
    files_of,
    intercept,
    processes,
    publish,
    publish_all,
    publish_until_killed,
    statuses,
)
from wrapsel.errors import StoreError
from wrapsel.registry.loading import load
from wrapsel.registry.registry import Registry


def stop_at(filename, registry, store, score):
    """Publish up to the write of this file."""

    def stop(key):
        if key.endswith(filename):
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        intercept(patch.setattr, store, stop)
        publish(registry, score)


def assert_a_rerun_ends_well(registry, store, score):
    assert load(NAME, store).predict(ROWS)[0] == score - 1
    run = registry.find_run(f"run-{score}")
    assert run is None or not run.settled
    assert publish(registry, score).status == "promoted"
    assert statuses(registry) == [(earlier, "promoted") for earlier in range(int(score) + 1)]
    assert registry.promote(registry.live().version).holdout.score == score  # checks each file


def test_a_kill_before_any_write_keeps_the_live_model_and_a_rerun_finishes(registry, store):
    publish(registry, 0.0)
    for writes in itertools.count():
        score = writes + 1.0
        arguments = (os.environ["AWS_ENDPOINT_URL"], store, score, writes)
        process = processes().Process(target=publish_until_killed, args=arguments)
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == -9
        assert_a_rerun_ends_well(registry, store, score)
    assert writes >= 10


def test_a_disk_that_fills_at_any_write_gives_a_clear_error(tmp_path):
    registry, sync = Registry(tmp_path, NAME), os.fsync
    publish(registry, 0.0)
    for writes in range(10):
        room = iter(range(writes))

        def sync_until_full(descriptor, room=room):
            if os.path.isfile(descriptor) and next(room, None) is None:  # noqa: PTH113
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            sync(descriptor)

        with pytest.MonkeyPatch.context() as patch, pytest.raises(StoreError, match="No space"):
            patch.setattr(os, "fsync", sync_until_full)
            publish(registry, writes + 1.0)
        assert not list(tmp_path.rglob("*.tmp"))
        assert_a_rerun_ends_well(registry, tmp_path, writes + 1.0)


def test_a_stopped_run_is_pending_and_faces_a_newer_live_version(registry, store):
    publish(registry, 1.0)
    stop_at("live.json", registry, store, 2.0)
    pending = registry.versions()[-1]
    assert pending.status == "pending"
    assert not registry.manifest(pending.version).verdict.promote
    publish(registry, 3.0)
    rerun = publish(registry, 2.0)
    assert (rerun.reason, rerun.manifest.version) == ("worse than 3.0", pending.version)
    assert statuses(registry) == [(1.0, "promoted"), (2.0, "rejected"), (3.0, "promoted")]


def test_a_stopped_rejection_is_finished_as_one(registry, store):
    publish(registry, 2.0)
    stop_at("manifest.json", registry, store, 1.0)
    assert statuses(registry) == [(2.0, "promoted")]
    assert publish(registry, 1.0).status == "rejected"


def test_a_verdict_on_one_model_never_promotes_another(registry, store):
    stop_at("live.json", registry, store, 2.0)
    publish(registry, 1.0)
    assert publish(registry, 2.0, features=("z",)).status == "promoted"
    assert registry.live().features == ("z",)
    assert statuses(registry) == [(2.0, "rejected"), (1.0, "promoted"), (2.0, "promoted")]


def test_a_rerun_stores_again_what_was_cleared_as_debris(registry, store):
    stop_at("manifest.json", registry, store, 1.0)
    files_of(store).delete_folder("versions")
    assert publish(registry, 1.0).status == "promoted"
    assert load(NAME, store).predict(ROWS)[0] == 1.0


@pytest.mark.parametrize("landed", [False, True])
@pytest.mark.parametrize("status", [500, 503, 409, 412])
def test_a_publish_outlasts_a_bad_answer_to_every_write(proxy, status, landed):
    refused = set()

    def refuse_once(request):
        conditional = "If-Match" in request.headers or "If-None-Match" in request.headers
        write = (request.path, request.body)
        if request.command != "PUT" or write in refused or (status == 412 and not conditional):
            return None
        refused.add(write)
        if landed:
            request.forward()
        return status

    proxy.fault = refuse_once
    registry = Registry(proxy.store, NAME)
    assert [publish(registry, score).status for score in (2.0, 1.0)] == ["promoted", "rejected"]
    assert statuses(registry) == [(2.0, "promoted"), (1.0, "rejected")]
    assert len(refused) >= 5


def test_a_rollback_whose_answer_is_lost_and_overtaken_happens_once(proxy):
    registry = Registry(proxy.store, NAME)
    versions = publish_all(registry, 1.0, 2.0, 3.0)

    def overtake(request):
        if request.command != "PUT":
            return None
        proxy.fault = lambda request: None
        request.forward()
        registry.pin()
        return 500

    proxy.fault = overtake
    registry.rollback()
    assert [info.version for info in registry.versions() if info.pinned] == [versions[1]]
