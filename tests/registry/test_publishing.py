import hashlib
import io

import joblib
import pytest

from tests.registry.helpers import (
    NAME,
    ROWS,
    constant_pipeline,
    files_of,
    intercept,
    make_manifest,
    publish,
    publish_all,
    statuses,
)
from wrapsel.errors import SettingsError, StoreError
from wrapsel.records.manifest import Verdict
from wrapsel.registry.registry import Registry


def test_a_version_holds_its_files_and_their_digests(registry, store):
    published = publish(registry, 1.0)
    manifest = registry.live()
    assert (published.status, published.manifest) == ("promoted", manifest)
    assert published.uri == f"{store}/{NAME}/versions/{manifest.version}"
    names = {"model.joblib", "model.skops", "probe.json", "report.html", "rows.bin"}
    stored = {name: registry.read_file(manifest.version, name) for name in names}
    assert manifest.files == {name: hashlib.sha256(stored[name]).hexdigest() for name in names}
    assert stored["report.html"].decode() == f"{manifest.version}: first"
    assert joblib.load(io.BytesIO(stored["model.joblib"])).predict(ROWS)[0] == 1.0


def test_files_come_first_then_the_manifest_and_the_pointer_last(registry, store, monkeypatch):
    keys = []
    intercept(monkeypatch.setattr, store, keys.append)
    publish(registry, 1.0)
    assert [key for key in keys if key.startswith("versions/")][-1].endswith("manifest.json")
    assert keys[-1] == "live.json"


def test_a_worse_version_is_stored_and_leaves_the_pointer_alone(registry, store):
    publish(registry, 2.0)
    pointer = files_of(store).read("live.json")
    rejected = publish(registry, 1.0)
    assert (rejected.status, rejected.reason) == ("rejected", "worse than 2.0")
    assert statuses(registry) == [(2.0, "promoted"), (1.0, "rejected")]
    assert files_of(store).read("live.json") == pointer


def test_an_identical_run_changes_nothing(registry, store):
    versions = publish_all(registry, 2.0, 1.0)
    assert registry.find_run("another") is None
    for score, version in zip((2.0, 1.0), versions, strict=True):
        assert registry.find_run(f"run-{score}").settled
        again = publish(registry, score)
        assert (again.status, again.manifest.version) == ("unchanged", version)
    assert files_of(store).folders("versions") == versions


def test_a_dry_run_answers_without_writing(registry, store):
    assert publish(registry, 2.0, dry_run=True).status == "promoted"
    assert files_of(store).entries() == []
    publish(registry, 2.0)
    before = files_of(store).entries()
    answers = [publish(registry, score, dry_run=True).status for score in (1.0, 2.0, 3.0)]
    assert answers == ["rejected", "unchanged", "promoted"]
    assert files_of(store).entries() == before


def test_older_data_never_replaces_newer_data(registry):
    publish(registry, 1.0, day=2)
    assert "newer data" in publish(registry, 2.0, day=1).reason
    overtaken = publish(registry, 9.0, day=3, meanwhile=lambda: publish(registry, 3.0, day=4))
    assert (overtaken.status, registry.live().holdout.score) == ("rejected", 3.0)


def test_an_older_copy_of_the_same_data_may_go_live(registry):
    data = publish(registry, 1.0, day=2).manifest.data
    older = data.model_copy(update={"modified": data.modified.replace(day=1)})
    assert publish(registry, 2.0, data=older).status == "promoted"


@pytest.mark.parametrize(("score", "status"), [(2.0, "rejected"), (4.0, "promoted")])
def test_the_loser_of_a_race_is_judged_again_and_shown_truly(registry, score, status):
    publish(registry, 1.0)
    loser = publish(registry, score, meanwhile=lambda: publish(registry, 3.0))
    verdict = registry.manifest(loser.manifest.version).verdict
    assert loser.status == dict(statuses(registry))[score] == status
    assert verdict == loser.manifest.verdict
    assert verdict.reason.endswith("than 3.0")


def test_a_pin_set_during_a_publish_holds(registry):
    publish(registry, 1.0)
    assert "pinned" in publish(registry, 2.0, meanwhile=registry.pin).reason
    assert registry.live().holdout.score == 1.0


@pytest.mark.parametrize("name", ["", ".", "..", "../x", "a/b", "a\\b", "/etc", "a\n", "é" * 200])
def test_a_name_or_version_cannot_leave_its_folder(tmp_path, name):
    with pytest.raises(SettingsError, match="model name"):
        Registry(tmp_path, name)
    with pytest.raises(SettingsError, match="version"):
        Registry(tmp_path, NAME).manifest(name)


def test_names_in_any_script_work_and_a_slip_gets_a_suggestion(store):
    publish(Registry(store, "größe-हिन्दी-模型 v1.2"), 1.0)
    with pytest.raises(StoreError, match="Did you mean 'größe"):
        Registry(store, "größe-हिन्दी-模型 v1.3").manifest()


def restoring(registry, version, meanwhile=lambda: None, dry_run=False):
    """Publish a version that loses to an earlier one."""

    def gate(live):
        return Verdict(promote=False, restored=version, reason="back", live_version=live.version)

    def render(manifest):
        meanwhile()
        return {"report.html": b""}

    draft = make_manifest(0.5), constant_pipeline(0.5), {}, ROWS
    return registry.publish(*draft, gate, render, dry_run)


def test_an_earlier_version_that_wins_goes_live_again(registry):
    first, second = publish_all(registry, 1.0, 2.0)
    assert restoring(registry, first, dry_run=True).manifest.version == first
    assert registry.live().version == second
    result = restoring(registry, first)
    assert (result.status, result.manifest.version) == ("promoted", first)
    assert restoring(registry, first).status == "unchanged"
    assert (registry.live().version, len(registry.versions())) == (first, 3)


def test_a_pin_that_comes_meanwhile_keeps_an_earlier_version_out(registry):
    first, second = publish_all(registry, 1.0, 2.0)
    result = restoring(registry, first, meanwhile=registry.pin)
    assert (result.status, registry.live().version) == ("rejected", second)


def test_a_version_that_was_rolled_back_is_not_restored(registry):
    first, second = publish_all(registry, 1.0, 2.0)
    registry.rollback()
    assert restoring(registry, second).status == "rejected"
    assert registry.live().version == first
