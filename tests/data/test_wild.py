import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wrapsel
from benchmarks.histories import make
from tests.tables import live_score, night, saved
from wrapsel.data.wild import column_limits

FRAME, FRESH = make(1200, amounts=True), make(5000, seed=9, amounts=True)


def with_cells(column, rows, value, frame=FRAME):
    return frame.assign(**{column: frame[column].mask(frame.index.isin(rows), value)})


def wild_cells(values, amounts=None):
    low, high = column_limits(np.array(values, dtype=float)[:, None], amounts)
    return [value for value in values if value < low[0] or value > high[0]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(40, 500), st.floats(30, 1e300), st.sampled_from([-1, 1]))
def test_a_far_value_is_wild_and_no_other(seed, rows, size, sign):
    values = [*np.random.default_rng(seed).normal(size=rows), np.nan, sign * size]
    assert wild_cells(values) == [sign * size]


def test_far_values_that_are_many_or_explain_the_target_are_data():
    random = np.random.default_rng(0)
    assert wild_cells([*random.normal(size=1000), *random.normal(500, 9, 40)]) == []
    assert wild_cells([0] * 990 + [1, 2, 3, 500]) == []
    seats = [*random.integers(1, 5, 1000), *[500] * 20]
    assert wild_cells(seats, 10.0 * np.array(seats)) == []
    assert wild_cells(seats, random.normal(size=1020)) == [500] * 20


@pytest.mark.parametrize(
    ("column", "rows", "value"),
    [
        *((column, [row], 9999) for column in ("x0", "y") for row in range(5)),
        ("x1", range(0, 1200, 100), -9999),
    ],
)
def test_a_wild_cell_is_named_and_a_good_model_goes_live(tmp_path, column, rows, value):
    result = night(with_cells(column, rows, value), tmp_path)
    (warning,) = result.manifest.validation.warnings
    assert f"{column!r} has a wild value, {value} in row {rows[0] + 1}" in warning.message
    assert result.status == "promoted"
    assert min(result.manifest.nested.score, result.manifest.holdout.score) > 0.65
    assert live_score(tmp_path, FRESH) > 0.775


def test_allow_leaves_the_target_as_it_is(tmp_path):
    assert not night(with_cells("y", [0], 9999), tmp_path, allow="y").manifest.validation.warnings


def test_the_selector_is_not_misled_by_a_wild_cell():
    frame = with_cells("y", [7], 99999, with_cells("x0", [3], 9999))
    selector = wrapsel.AutoSelector(model="linear").fit(frame.drop(columns="y"), frame["y"])
    assert (sorted(selector.features_), selector.nested_score_ > 0.7) == (["x0", "x1", "x2"], True)


@pytest.mark.parametrize("model", ["linear", "tree"])
def test_a_wild_value_gives_no_wild_prediction(tmp_path, cli, model):
    night(with_cells("x1", [0], 1e39), tmp_path, model=model, method="rfe", n_features=3)
    rows = with_cells("x0", [1], 1e39, with_cells("x0", [2], -9999))[:4]
    predicted = wrapsel.load("model", tmp_path / "store").predict(rows)
    assert np.abs(predicted).max() < 2 * FRAME["y"].abs().max()
    code, out, error = cli(
        "predict", saved(rows, tmp_path), "--name", "model", "--store", tmp_path / "store"
    )
    assert (code, [float(line) for line in out.split()[1:]]) == (0, pytest.approx(predicted))
    assert "'x0' has a wild value, 1e+39 in row 2, and 1 more" in error


def test_a_trend_goes_on_past_the_training_rows(tmp_path):
    night(FRAME, tmp_path)
    rows = FRAME[:3].assign(x0=[0, 2.5, 5], x1=0, x2=0, x3=0, x4=0, x5=0)
    steps = np.diff(wrapsel.load("model", tmp_path / "store").predict(rows))
    assert steps[0] == pytest.approx(steps[1])
