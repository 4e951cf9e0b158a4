"""What a run tries, by the table's shape."""

import pytest

from tests.run.scripted import study_of
from wrapsel.errors import SettingsError
from wrapsel.run import plan


def families(**study):
    return {entrant.name: entrant.widest for entrant in plan.entrants(study_of(**study))}


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({"rows": 200}, "linear svm extra-trees"),
        ({"rows": 2000}, "linear svm extra-trees boosting"),
        ({"rows": 2000, "classes": 26}, "linear svm extra-trees"),
        ({"rows": 15_000, "classes": 3}, "linear knn extra-trees boosting"),
        ({"rows": 15_000, "total_rows": 1_000_000}, "linear boosting"),
        ({"method": "forward"}, "linear"),
        ({"model": "forest"}, "forest"),
    ],
)
def test_the_families_that_race(shape, expected):
    assert list(families(**shape)) == expected.split()


def test_a_slow_family_gets_fewer_columns_unless_the_user_named_it():
    widest = families(columns=5000)
    assert 40 <= widest["boosting"] < widest["linear"] == 5000
    assert families(columns=5000, model="boosting") == {"boosting": 5000}
    assert set(families(columns=5000, screen=25).values()) == {25}


def test_the_race_tries_the_significant_and_all_columns_whatever_size_is_asked_for():
    sizes = plan.race_sizes(study_of(columns=1000), significant=7, widest=1000)
    assert (sizes[0], sizes[-1], len(sizes)) == (7, 1000, 4)
    assert plan.race_sizes(study_of(columns=1000, n_features=12), 7, 1000) == sizes
    assert plan.asked_sizes(study_of(columns=1000, n_features=12), 8) == (12,)
    assert plan.asked_sizes(study_of(columns=1000), 8) == ()


def test_included_columns_bound_the_size():
    assert plan.size_limits(study_of(forced=(3, 4))) == (2, 20)
    with pytest.raises(SettingsError, match="2 are included"):
        plan.size_limits(study_of(forced=(3, 4), n_features=1))
