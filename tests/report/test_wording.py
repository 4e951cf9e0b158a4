import pytest

from wrapsel.records.details import Step
from wrapsel.report.wording import number, step_text


@pytest.mark.parametrize(
    ("added", "dropped", "after", "taken", "text"),
    [
        (["debt_ratio"], [], 0.9, True, "Adding debt_ratio raised AUC from 0.840 to 0.900."),
        ([], list("abcde"), 0.8401, True, "Dropping a, b, c and 2 more left AUC at 0.840."),
        (["A"], ["b"], 0.8, True, "Adding A and dropping b lowered AUC from 0.840 to 0.800."),
        (["a"], [], 0.84, False, "The search settled here: adding a would have left AUC at 0.840."),
    ],
)
def test_a_step_reads_as_a_sentence(added, dropped, after, taken, text):
    step = Step(added=added, dropped=dropped, size=2, before=0.84, after=after, taken=taken)
    assert step_text(step, "roc_auc") == text


@pytest.mark.parametrize("power", range(-12, 16))
def test_a_number_keeps_its_leading_digits_at_any_scale(power):
    value = -1.2345 * 10.0**power
    assert float(number(value).replace(",", "")) == pytest.approx(value, rel=0.005, abs=0)
