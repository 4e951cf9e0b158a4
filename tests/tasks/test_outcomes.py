import html
import re

import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterFlowRunId

from tests.tables import customers, saved
from wrapsel.flows import retrain
from wrapsel.settings import Settings
from wrapsel.tasks import steps
from wrapsel.tasks.outcomes import markdown_table

pytestmark = pytest.mark.xdist_group("flows")
QUICK = {"target": "churn", "model": "linear", "workers": 1, "outer_folds": 2, "method": "rfe"}
MARKUP = "<b>*a*</b> | [x](y) `z` _w_"


@pytest.fixture
def events(prefect_server, monkeypatch):
    emitted = []
    monkeypatch.setattr(
        "wrapsel.tasks.outcomes.emit_event",
        lambda event, _resource, payload: emitted.append((event, payload)),
    )
    return emitted


def settings_for(frame, folder):
    return Settings(data=saved(frame, folder), store=str(folder / "store"), name="Ünï 1", **QUICK)


def artifacts(state):
    own = ArtifactFilterFlowRunId(any_=[state.state_details.flow_run_id])
    with get_client(sync_client=True) as client:
        found = client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id=own))
    return {each.key.removeprefix("uni-1-"): each.data for each in found if each.key}


def test_markup_in_a_cell_stays_text():
    text = f"{MARKUP}\n# www.example.com \\ &amp;"
    row = markdown_table(("a", "b"), [(text, "")]).splitlines()[2]
    cell = row.split("|")[1].strip()
    assert html.unescape(cell) == text
    assert re.fullmatch(r"([a-z ]|&#\d+;)+", cell)


def test_a_subflow_leaves_artifacts_and_an_event(events, tmp_path):
    settings = settings_for(customers(300).rename(columns={"income": MARKUP}), tmp_path)

    @flow
    def users_own():
        assert len(steps.read(settings).frame) == 300
        state = retrain(settings, return_state=True)
        return state.result(), artifacts(state)

    result, left = users_own()
    assert (set(left), left["progress"]) == ({"summary", "features", "validation", "progress"}, 100)
    assert MARKUP in html.unescape(left["features"])
    assert "<b>" not in left["features"]
    assert [(name, facts["version"]) for name, facts in events] == [
        ("wrapsel.model.promoted", result["version"])
    ]


def test_a_rejection_is_told_although_no_artifact_can_be_written(events, tmp_path, monkeypatch):
    monkeypatch.setattr("wrapsel.tasks.outcomes.create_markdown_artifact", None)
    settings = settings_for(customers(300), tmp_path).model_dump() | {"gate": {"min_score": 2}}
    assert retrain(Settings(**settings))["status"] == "rejected"
    assert [name for name, _ in events] == ["wrapsel.model.rejected"]


@pytest.mark.parametrize("rows", [0, 10], ids=["in reading", "in validation"])
def test_a_refusal_is_told_and_stores_nothing(events, tmp_path, rows):
    state = retrain(settings_for(customers(rows), tmp_path), return_state=True)
    assert state.is_failed()
    assert "| refused |" in artifacts(state)["validation"]
    assert [name for name, _ in events] == ["wrapsel.model.refused"]
    assert not (tmp_path / "store").exists()
