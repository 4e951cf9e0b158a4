"""What happens to a table in a year, and needs no person."""

import os
import time

import numpy as np
import pandas as pd
import pytest

import tests.tables
from benchmarks.histories import make
from tests.tables import live_score, night
from wrapsel import AutoSelector
from wrapsel.data.arrivals import look
from wrapsel.errors import RefusedError, SettingsError

YEAR = 365 * 86_400
FRAME = make(1200)
WORDS = FRAME.assign(y=FRAME["y"].map({0: "stay", 1: "leave"}))


def warnings(result):
    return " ".join(warning.message for warning in result.manifest.validation.warnings)


def dated(monkeypatch, seconds):
    def saved(frame, folder):
        frame.to_csv(path := folder / "dated.csv", index=False)
        os.utime(path, (time.time() + seconds,) * 2)
        return str(path)

    monkeypatch.setattr(tests.tables, "saved", saved)


@pytest.mark.parametrize("seconds", [YEAR, -YEAR])
def test_a_file_with_a_wrong_date_holds_up_no_run(tmp_path, monkeypatch, seconds):
    for rows, offset in [(900, 0), (1000, seconds), (1100, 0)]:
        dated(monkeypatch, offset)
        assert night(FRAME[:rows], tmp_path).status == "promoted"


def test_an_older_snapshot_stays_out_unless_forced(tmp_path, monkeypatch):
    night(FRAME, tmp_path)
    dated(monkeypatch, -3600)
    assert "newer data" in night(FRAME[:1100], tmp_path).reason
    assert night(FRAME[:1100], tmp_path, force=True).status == "promoted"


def test_a_file_from_the_future_does_not_blind_the_watcher(tmp_path):
    for name, offset in [("a.csv", YEAR), ("b.csv", 0), ("_SUCCESS", 1)]:
        (tmp_path / name).write_text("x,y\n1,2\n")
        os.utime(tmp_path / name, (time.time() + offset,) * 2)
    assert look(str(tmp_path), newest=True).data.endswith("b.csv")
    assert look(str(tmp_path)).marked


@pytest.mark.parametrize("settings", [{}, {"exclude": "customerID"}])
def test_revised_values_without_a_key_leave_only_unseen_customers_to_judge(tmp_path, settings):
    frame = make(2000).assign(customerID=[f"c-{at:x}" for at in range(2000)])
    night(frame[:1500], tmp_path, **settings)
    revised = frame.assign(**{name: frame[name] * 1.3 for name in frame.columns[:6]})
    result = night(revised, tmp_path, **settings)
    assert result.status == "promoted"
    assert result.manifest.verdict.contests[0].rows == pytest.approx(100, abs=30)


def test_rows_that_are_numbered_afresh_each_night_are_still_new(tmp_path):
    for seed in range(2):
        result = night(make(1000, seed=seed).rename_axis("row").reset_index(), tmp_path)
    contest = result.manifest.verdict.contests[0]
    assert (contest.basis, contest.rows) == ("new rows", result.manifest.split.holdout_rows)


def with_labels(frame, labels):
    return frame.assign(y=[*frame["y"][: len(frame) - len(labels)], *labels])


@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (with_labels(WORDS, ["gone"]), "'gone' (1)"),
        (with_labels(FRAME, [2, 2, 3, 3, 3]), "2 (2), 3 (3)"),
    ],
)
def test_rare_classes_are_left_out_and_named(tmp_path, frame, named):
    night(frame[:1000], tmp_path)
    result = night(frame, tmp_path)
    assert (result.status, len(result.manifest.table_schema.classes)) == ("promoted", 2)
    assert named in warnings(result)
    selector = AutoSelector(model="linear", nested=False).fit(frame.drop(columns="y"), frame["y"])
    assert "x0" in selector.features_


def test_a_rare_class_may_come_and_go(tmp_path):
    for frame, classes in [
        (WORDS[:1000], 2),
        (with_labels(WORDS, ["odd"] * 12), 3),
        (WORDS[:1180], 2),
    ]:
        result = night(frame, tmp_path)
        assert (result.status, len(result.manifest.table_schema.classes)) == ("promoted", classes)


@pytest.mark.parametrize("settings", [{"positive": "leave"}, {"metric": "roc_auc"}])
def test_a_third_class_does_not_break_settings_for_two(tmp_path, settings):
    night(WORDS[:1000], tmp_path, **settings)
    result = night(with_labels(WORDS, ["odd"] * 12), tmp_path, **settings)
    assert (result.status, "'odd' (12)" in warnings(result)) == ("promoted", True)


def test_a_target_of_nothing_but_rare_classes_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="--task regression"):
        night(FRAME.assign(y=[f"k{at // 3}" for at in range(1200)]), tmp_path)


def test_columns_that_the_settings_name_may_be_dropped_upstream(tmp_path):
    settings = {"exclude": "note_1", "types": {"x5": "numeric"}, "allow": "x4"}
    frame = FRAME.assign(note_1=FRAME["y"], note_2=FRAME["x3"] ** 2)
    night(frame[:1000], tmp_path, **settings)
    for rows in (1100, 1200):
        result = night(frame[:rows].drop(columns=["note_1", "x4", "x5"]), tmp_path, **settings)
        assert (result.status, "'note_1'" in warnings(result)) == ("promoted", True)


def test_a_mistyped_exclusion_is_still_refused(tmp_path):
    frame = FRAME.rename(columns={"x0": "duration"})
    with pytest.raises(SettingsError, match="Did you mean 'duration'"):
        night(frame, tmp_path, exclude="duraton")
    assert "'long_gone'" in warnings(night(frame, tmp_path, exclude="long_gone"))


def test_an_excluded_column_stays_out_under_a_new_spelling(tmp_path):
    night(FRAME[:1000].rename(columns={"x0": "call_duration"}), tmp_path, exclude="call_duration")
    for rows in (1100, 1200):
        frame = FRAME[:rows].rename(columns={"x0": "Call Duration"})
        result = night(frame, tmp_path, exclude="call_duration")
        assert "'call_duration'" in result.manifest.excluded["Call Duration"]


@pytest.mark.parametrize("amounts", [False, True])
def test_a_renamed_column_goes_through_however_strong(tmp_path, amounts):
    frame = make(1200, [6, 1], amounts=amounts)
    night(frame[:1100], tmp_path)
    result = night(frame.rename(columns={"x0": "first"}), tmp_path)
    assert (result.status, result.manifest.verdict.added) == ("promoted", ("first",))


def test_a_dropped_column_goes_through_only_if_the_model_is_as_good(tmp_path):
    frame = FRAME.assign(twin=FRAME["x1"] + 0.1 * FRAME["x5"])
    night(frame[:1000].drop(columns="twin"), tmp_path)
    assert night(frame[:1100].drop(columns="x1"), tmp_path).status == "promoted"
    worse = night(frame.drop(columns=["x0", "x1"]), tmp_path)
    assert (worse.status, "--force" in worse.reason) == ("rejected", True)
    assert live_score(tmp_path, frame) > 0.83
    assert night(frame.drop(columns=["x0", "x1"]), tmp_path, force=True).status == "promoted"


@pytest.mark.parametrize(
    ("before", "task"),
    [
        (np.minimum(np.exp(FRAME["x0"] / 1.3).astype(int), 9), "regression"),
        (
            pd.qcut(FRAME["x0"] + FRAME["x1"] + make(1200, seed=5)["x0"], 10, labels=False),
            "classification",
        ),
    ],
)
def test_a_new_value_does_not_flip_a_live_model_s_task(tmp_path, before, task):
    frame = FRAME.assign(y=before)
    night(frame[:1000], tmp_path, n_features=2)
    result = night(with_labels(frame, [10] * 6), tmp_path, n_features=2)
    assert (result.status, result.manifest.table_schema.task) == ("promoted", task)
