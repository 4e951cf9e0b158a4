"""A version's front, and a run that asks only for another size."""

import pytest

from tests.tables import customers, published
from wrapsel.records.details import Details
from wrapsel.registry.registry import Registry
from wrapsel.run.jobs.base import Job


@pytest.fixture
def stages(monkeypatch):
    seen, call = [], Job.__call__
    monkeypatch.setattr(
        Job, "__call__", lambda job, study: seen.append(job.stage) or call(job, study)
    )
    return seen


def test_a_version_stores_its_front_and_the_report_shows_it(tmp_path):
    manifest = published(
        customers().rename(columns={"age": "<b>age"}), tmp_path, model="boosting"
    ).manifest
    registry, columns = Registry(str(tmp_path / "store"), "model"), set()
    front = Details.model_validate_json(registry.read_file(manifest.version, "details.json")).front
    for size, row in enumerate(front, 1):
        columns = columns - set(row.dropped) | set(row.added)
        assert row.n_features == len(columns) == size
        assert size != len(manifest.features) or (
            columns == set(manifest.features) and row.is_measured
        )
    assert len(front) == 8
    table = registry.read_file(manifest.version, "report.html").decode().split('id="front"')[1]
    assert "&lt;b&gt;age" in table.split("</table>")[0]


@pytest.mark.parametrize("model", [None, "boosting"])
def test_another_size_reuses_the_search_and_ends_as_a_new_one_would(tmp_path, stages, model):
    (elsewhere := tmp_path / "other").mkdir()
    published(customers(450), tmp_path, True, model=model, outer_folds=2)
    stages.clear()
    reused = published(
        customers(450), tmp_path, True, model=model, outer_folds=2, n_features=2
    ).manifest
    assert set(stages) == {"size", "assess"}
    fresh = published(
        customers(450), elsewhere, True, model=model, outer_folds=2, n_features=2
    ).manifest
    assert len(reused.features) == 2
    assert (reused.features, reused.model, reused.nested) == (
        fresh.features,
        fresh.model,
        fresh.nested,
    )


@pytest.mark.parametrize(
    ("rows", "change"), [(301, {}), (300, {"seed": 1}), (300, {"exclude": ["age"]})]
)
def test_any_other_change_searches_anew(tmp_path, stages, rows, change):
    published(customers(300), tmp_path)
    stages.clear()
    published(customers(rows), tmp_path, n_features=2, **change)
    assert "select" in stages


def test_all_relevant_keeps_a_new_copy_whatever_is_live(tmp_path):
    published(frame := customers(), tmp_path, method="all-relevant")
    frame["wage"] = (
        frame["income"] + frame["noise_1"].sample(frac=1, random_state=0).to_numpy() / 3
    ).round(3)
    result = published(frame, tmp_path, method="all-relevant")
    assert set(result.manifest.features) == {"income", "age", "plan", "wage"}
