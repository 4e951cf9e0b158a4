"""Damaged data stops a run; a world that has changed does not."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.histories import DAMAGE, make
from tests.tables import live_score, night
from wrapsel.errors import RefusedError
from wrapsel.registry.registry import Registry

RANDOM = np.random.default_rng(0)


def grown(amounts=False, more=100):
    return pd.concat(
        [make(1000, amounts=amounts), make(more, seed=1, amounts=amounts)], ignore_index=True
    )


def flipped(frame, share):
    return frame.assign(
        y=frame["y"].mask(np.random.default_rng(1).random(len(frame)) < share, 1 - frame["y"])
    )


@pytest.mark.parametrize(
    ("amounts", "damage"),
    [
        (False, lambda frame: flipped(frame, 1)),
        (False, lambda frame: flipped(frame, 0.25)),
        (False, lambda frame: flipped(frame, 1).rename(columns={"x0": "first"})),
        (True, lambda frame: frame.assign(y=frame["y"] * 100)),
        (True, lambda frame: frame.assign(y=frame["y"] + 3)),
        (True, lambda frame: frame.assign(y=np.roll(frame["y"], 1))),
    ],
)
def test_known_rows_whose_target_has_changed_in_bulk_stop_the_run(tmp_path, amounts, damage):
    night(make(1000, amounts=amounts), tmp_path)
    with pytest.raises(RefusedError, match=r"(?s)Known rows have changed their target.*--force"):
        night(damage(grown(amounts)), tmp_path)
    assert len(Registry(tmp_path / "store", "model").versions()) == 1
    assert night(grown(amounts), tmp_path).status == "promoted"


@pytest.mark.parametrize("amounts", [False, True])
def test_force_lets_a_change_through_that_is_meant(tmp_path, amounts):
    night(make(1000, amounts=amounts), tmp_path)
    meant = DAMAGE["target times 100" if amounts else "target reversed"](grown(amounts), None)
    result = night(meant, tmp_path, force=True)
    assert result.status == "promoted"
    assert "Known rows" in result.manifest.validation.warnings[0].message
    assert night(meant[:1090], tmp_path).status == "promoted"


@pytest.mark.parametrize(
    ("amounts", "kind", "evidence"),
    [
        (False, "target reversed", "far below chance"),
        (True, "target reversed", "far below chance"),
        (True, "target times 100", "new scale"),
        (False, "target shuffled", "Nothing predicts"),
        (True, "target shuffled", "Nothing predicts"),
        (False, "target times 100", "lacks the class '1'"),
    ],
)
@pytest.mark.parametrize("known", [0, 1000])
def test_damage_to_new_rows_alone_stops_the_run(tmp_path, amounts, kind, evidence, known):
    night(first := make(1000, amounts=amounts), tmp_path)
    damaged = DAMAGE[kind](make(600, seed=1, amounts=amounts), RANDOM)
    if known and "lacks" in evidence:
        first = DAMAGE[kind](first, RANDOM)
    with pytest.raises(RefusedError, match=evidence):
        night(pd.concat([first[:known], damaged]), tmp_path)


@pytest.mark.parametrize(
    ("amounts", "change"),
    [
        (False, lambda frame: flipped(frame, 0.03)),
        (True, lambda frame: frame.assign(y=frame["y"].round(1))),
        (True, lambda frame: frame.assign(y=frame["y"] * 1.02)),
        (True, lambda frame: frame.assign(y=frame["y"].mask(frame.index % 40 == 0, 0))),
    ],
)
def test_a_few_corrections_and_small_revisions_are_no_damage(tmp_path, amounts, change):
    night(make(1000, amounts=amounts), tmp_path)
    assert night(change(grown(amounts)), tmp_path).status == "promoted"


def test_a_new_season_is_no_damage(tmp_path):
    winter, summer = make(1000, amounts=True), make(1000, [0, 1, 0, 2], seed=1, amounts=True)
    night(winter.assign(y=winter["y"] + 10), tmp_path)
    assert night(summer.assign(y=3 * (summer["y"] + 10)), tmp_path).status == "promoted"


@pytest.mark.parametrize("key", [None, "customer"])
def test_the_same_customers_with_a_new_month_s_values_are_no_damage(tmp_path, key):
    for month in range(2):
        frame = make(1000, seed=month).assign(customer=[f"c{at}" for at in range(1000)])
        frame["x5"] = make(1000)["x5"]
        assert night(frame, tmp_path, key=key).status == "promoted"


def test_a_window_over_few_distinct_rows_is_no_damage(tmp_path):
    frame = make(6000)[["x0", "x1", "x2", "y"]].clip(-1, 1).round()
    for start in range(0, 4000, 800):
        night(frame[start : start + 2000], tmp_path)
    assert live_score(tmp_path, frame) > 0.8


@pytest.mark.parametrize("amounts", [False, True])
def test_a_new_column_that_removes_most_of_the_error_stops_the_run(tmp_path, amounts):
    night(make(1000, amounts=amounts), tmp_path)
    frame = grown(amounts)
    frame["late"] = frame["y"] + RANDOM.normal(0, 0.3 if amounts else 0.25, len(frame))
    with pytest.raises(RefusedError, match=r"new column 'late' removes \d+%.*--exclude"):
        night(frame, tmp_path)
    assert night(frame, tmp_path, exclude="late").status == "promoted"
    assert "late" in night(frame, tmp_path, allow="late").manifest.features


@pytest.mark.parametrize("share", [0.97, 0.8])
def test_a_column_that_is_filled_for_positives_only_stops_the_run(tmp_path, share):
    night(make(1000), tmp_path)
    frame = grown()
    filled = (frame["y"] == 1) & (RANDOM.random(len(frame)) < share)
    with pytest.raises(RefusedError, match=r"'late'.*--exclude"):
        night(frame.assign(late=frame["x5"].add(9).where(filled)), tmp_path)
