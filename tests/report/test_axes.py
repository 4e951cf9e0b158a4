import numpy as np
import pytest

from wrapsel.report.axes import linear_axis, size_axis


def test_an_axis_holds_its_values_and_has_distinct_labels_at_any_scale():
    random = np.random.default_rng(0)
    for _ in range(2000):
        spread = 10 ** random.uniform(-9, 15)
        values = spread * (random.normal(size=3) + random.choice([0, 10, 1000]))
        axis = linear_axis(values.tolist())
        assert 0 < axis.at(values.min()) < axis.at(values.max()) < 100
        assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7


@pytest.mark.parametrize("values", [[], [0.0], [1.0, 1.0], [np.nan, -np.inf, 2.0]])
def test_an_axis_without_a_range_still_has_ticks(values):
    axis = linear_axis(values)
    assert axis.low < axis.high
    assert len(axis.ticks) >= 2


@pytest.mark.parametrize("sizes", [[1], [1, 2], [7, 30], [1, 30], [15, 9941], [1, 20_000]])
def test_sizes_are_marked_at_whole_numbers(sizes):
    axis = size_axis(sizes)
    assert axis.ticks
    assert all(tick == pytest.approx(round(tick)) for tick in axis.ticks)
    assert all(0 < axis.at(size) < 100 for size in sizes)
