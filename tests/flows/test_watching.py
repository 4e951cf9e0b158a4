import os
import uuid

import pytest
from prefect import get_client
from prefect.states import Cancelled, Completed, Crashed, Failed

from tests.tables import customers, saved
from wrapsel.data.arrivals import look
from wrapsel.data.reading.salvage import read_past_bad_files
from wrapsel.errors import WrapselError
from wrapsel.flows import retrain
from wrapsel.flows.watching import start_if_new
from wrapsel.settings import Settings

pytestmark = pytest.mark.xdist_group("flows")


@pytest.fixture
def poll(prefect_server, tmp_path):
    name = uuid.uuid4().hex
    with get_client(sync_client=True) as client:
        client.create_deployment(client.create_flow_from_name("idle"), name)
    return lambda marker=False, newest=False: start_if_new(
        str(tmp_path), f"idle/{name}", 0, marker, newest
    )


def put(path, second, content="a,churn\n1,no\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content)
    os.utime(path, (second, second))


def end(run, state):
    with get_client(sync_client=True) as client:
        client.set_flow_run_state(run.id, state, force=True)


def test_each_state_of_the_files_gets_one_run(poll, tmp_path):
    assert poll() is None
    put(tmp_path / "a.csv", 1)
    assert poll().parameters["data"] == str(tmp_path)
    put(tmp_path / ".b.csv.tmp", 2)
    assert poll() is None
    put(tmp_path / "b.csv", 3)
    assert poll(newest=True).parameters["data"] == str(tmp_path / "b.csv")


def test_a_burst_gets_no_run_until_it_is_over(poll, tmp_path, monkeypatch):
    put(tmp_path / "a.csv", 1)
    with monkeypatch.context() as patch:
        patch.setattr("wrapsel.flows.watching.sleep", lambda _: put(tmp_path / "b.csv", 1))
        assert poll() is None
    assert poll().parameters["data_state"] == look(str(tmp_path)).state


def test_a_marker_completes_only_the_older_files_below_it(poll, tmp_path):
    put(tmp_path / "day=1" / "a.csv", 10)
    put(tmp_path / "day=1" / "_SUCCESS", 10, "")
    assert poll(marker=True)
    put(tmp_path / "day=2" / "a.csv", 30)
    put(tmp_path / "_SUCCESS", 20, "")
    assert poll(marker=True) is None
    put(tmp_path / "_SUCCESS", 30, "")
    assert poll(marker=True)


@pytest.mark.parametrize(
    ("state", "attempts"),
    [
        (Crashed(), 3),
        (Failed(message="Flow run encountered an exception: StoreError: no answer"), 3),
        (Failed(message="Flow run encountered an exception: DataError: empty"), 1),
        (Cancelled(), 1),
        (Completed(), 1),
    ],
)
def test_only_a_run_that_was_cut_short_is_tried_again(poll, tmp_path, state, attempts):
    put(tmp_path / "a.csv", 1)
    for _ in range(attempts):
        end(poll(), state.fresh_copy())
    assert poll() is None


def test_a_run_does_not_train_on_files_that_changed_after_the_look(prefect_server, tmp_path):
    saved(customers(), tmp_path)
    seen = look(str(tmp_path)).state
    put(tmp_path / "half.csv", 1, "income,a")
    store = tmp_path / "_store"
    state = retrain(
        data=str(tmp_path), target="churn", store=str(store), data_state=seen, return_state=True
    )
    assert (state.name, store.exists()) == ("Superseded", False)


@pytest.mark.parametrize(("name", "content"), [("b.parquet", "junk"), ("b.csv", "x,y\n1,2\n")])
def test_a_bad_file_fails_while_it_is_the_newest_and_is_then_left_out(tmp_path, name, content):
    settings, rows = Settings(data=str(tmp_path), target="churn"), customers(50).to_csv(index=False)
    put(tmp_path / "day=1" / "a.csv", 1, rows)
    put(bad := tmp_path / "day=2" / name, 2, content)
    with pytest.raises(WrapselError):
        read_past_bad_files(settings)
    put(tmp_path / "day=3" / "c.csv", 3, rows)
    table, left_out = read_past_bad_files(settings)
    assert (len(table.frame), table.frame["day"].nunique(), left_out) == (100, 2, [str(bad)])


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ([], "--cron, --watch or both"),
        (["--cron", "at three"], "five fields"),
        (["--cron", "0 3 * * *", "--timezone", "Mars"], "Europe/Paris"),
        (["--watch", "."], "inside the data"),
        (["--watch", "in", "--every", "0"], "more than 0"),
    ],
)
def test_serve_refuses_bad_flags(cli, tmp_path, flags, remedy):
    (config := tmp_path / "settings.yaml").write_text("data: a.csv\ntarget: churn\n")
    code, _, error = cli("serve", "--config", config, *flags)
    assert code == 2
    assert remedy in error
