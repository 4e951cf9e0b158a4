import numpy as np
import pytest

from tests.tables import customers, published
from wrapsel.data.checks.drift import compare_with_live
from wrapsel.data.reading.frames import table_from_frame

NEW = customers(800, seed=1)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    live = published(customers(800), tmp_path_factory.mktemp("live")).manifest

    def compare(frame, exclude=()):
        return compare_with_live(
            table_from_frame(frame.drop(columns="churn"), frame["churn"]), live, exclude
        )

    return compare


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (
            NEW.assign(age=np.where(NEW["age"] > 0, "old", "young")),
            "was numeric and is now categorical",
        ),
        (NEW.assign(age=NEW["age"].mask(NEW["visits"] > 0)), "empty, and was 0% empty"),
        (NEW.assign(plan=NEW["plan"] + "-2"), "new categories in 100%"),
        (NEW.assign(age=0.0), "one value"),
        (NEW[:200], "200 rows, and had 800"),
    ],
)
def test_what_would_mislead_the_model_stops_the_run(compared, frame, message):
    (finding,) = compared(frame)[0]
    assert message in finding.message
    assert "--force" in finding.message


def test_plain_drift_and_a_few_new_categories_are_only_reported(compared):
    frame = NEW.assign(age=NEW["age"] + 1, plan=NEW["plan"].mask(NEW.index < 8, "gold"))
    findings, drifts = compared(frame.drop(columns="noise_1"))
    assert findings == []
    assert [drift.column for drift in drifts if drift.drifted] == ["age"]
    assert [drift.column for drift in drifts if drift.note] == ["plan"]


def test_an_excluded_column_may_change(compared):
    assert compared(NEW.assign(age=0.0), exclude=["age"])[0] == []
