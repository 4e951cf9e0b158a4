import io
import json
import shlex
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import wrapsel
from tests.tables import customers, published, saved
from wrapsel.registry.registry import Registry
from wrapsel.report.repeat import recipe

pytestmark = pytest.mark.xdist_group("flows")
QUICK = ("--model", "linear", "--workers", 1)


@pytest.fixture
def two_versions(tmp_path):
    table = customers(1500)
    first, second = (published(table[:rows], tmp_path).manifest.version for rows in (900, 1500))
    return ("--name", "model", "--store", tmp_path / "store"), first, second


def test_run_prints_json_on_stdout_and_its_stages_on_stderr(cli, tmp_path):
    (config := tmp_path / "run.yaml").write_text("target: churn\npositive: no\nn_features: 1\n")
    data = saved(customers().assign(row=range(600)), tmp_path)
    code, out, err = cli(
        "run", data, "--config", config, "--n-features", 3, "--store", tmp_path, "--json", *QUICK
    )
    result = json.loads(out)
    assert (code, result["status"], result["features"]) == (
        0,
        "promoted",
        ["income", "age", "plan"],
    )
    assert list(result["excluded"]) == ["row"]
    assert min(result[f"{kind}_score"] for kind in ("holdout", "baseline", "nested")) > 0.85
    assert (tmp_path / "customers-churn" / "versions" / result["version"]).samefile(result["uri"])
    assert "Searching subsets" in err


def test_refused_data_exits_3_names_the_column_and_publishes_nothing(cli, tmp_path):
    frame = customers()
    frame.loc[3, "visits"] = np.inf
    store = tmp_path / "store"
    code, out, err = cli(
        "run", saved(frame, tmp_path), "--target", "churn", "--store", store, *QUICK
    )
    assert (code, out) == (3, "")
    assert "visits" in err
    assert "Traceback" not in err
    assert not [path for path in store.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--target", "chrun"), "'churn'"),
        (("--target", "churn", "--method", "sideways"), "forward"),
        (("--target", "churn", "--name", "../up"), "name"),
        ((), "No target"),
    ],
)
def test_bad_settings_exit_2_with_the_remedy(cli, tmp_path, flags, message):
    code, _, err = cli("run", saved(customers(), tmp_path), "--store", tmp_path, *QUICK, *flags)
    assert code == 2
    assert message in err


def test_validate_reports_types_and_leaks(cli, tmp_path):
    frame = customers().assign(empty=[1.0] + [None] * 599)
    code, out, _ = cli("validate", saved(frame, tmp_path), "--target", "Churn", "--json")
    found = json.loads(out)
    assert (code, found["ok"], found["rows"], found["task"]) == (0, True, 600, "classification")
    assert (found["columns"]["plan"], list(found["excluded"])) == ("categorical", ["empty"])

    leaky = saved(frame.assign(left=frame["churn"].str.upper()), tmp_path)
    code, out, _ = cli("validate", leaky, "--target", "churn", "--json")
    assert (code, json.loads(out)["ok"]) == (3, False)
    assert "--exclude" in json.loads(out)["problems"][0]
    assert cli("validate", leaky, "--target", "churn", "--allow", "left")[0] == 0


def test_predict_needs_only_the_chosen_columns_and_passes_ids_through(cli, two_versions, tmp_path):
    model, _, _ = two_versions
    (rows := tmp_path / "new.csv").write_text("id;plan;age;income\n007;NA;3;\n=1+1;gold;;3,5\n")
    code, out, _ = cli("predict", rows, *model, "--keep", "id")
    answers = pd.read_csv(io.StringIO(out), dtype=str)
    assert (code, list(answers)) == (0, ["id", "prediction", "proba_no", "proba_yes"])
    assert answers[["id", "prediction"]].to_numpy().tolist() == [["007", "no"], ["'=1+1", "yes"]]

    rows.write_text("plan,age\nplus,1\n")
    code, _, err = cli("predict", rows, *model)
    assert code == 3
    assert "income" in err


def test_batches_predicted_side_by_side_come_out_in_order(cli, two_versions, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    rows = customers(5000).assign(id=range(5000))
    for part, (start, stop) in enumerate(pairwise([0, 4000, 4001, 4900, 4950, 5000])):
        saved(rows[start:stop], folder, f"{part}.csv")
    code, out, err = cli("predict", folder, *two_versions[0], "--keep", "id")
    answers, pipeline = pd.read_csv(io.StringIO(out)), wrapsel.load("model", tmp_path / "store")
    assert (code, err, answers["id"].tolist()) == (0, "", list(range(5000)))
    assert answers["prediction"].tolist() == pipeline.predict(rows).tolist()


def test_the_commands_that_the_demo_offers_work(cli, tmp_path):
    code, out, _ = cli("demo", "--store", tmp_path / "my store")
    assert code == 0
    predicted = cli(*shlex.split(out.splitlines()[-1])[2:])[1]
    assert len(pd.read_csv(io.StringIO(predicted))) == 569
    repeat = recipe(Registry(tmp_path / "my store", "demo").manifest()).command
    assert json.loads(cli(*shlex.split(repeat)[1:], "--json")[1])["status"] == "unchanged"


def test_versions_move_by_hand(cli, two_versions):
    model, first, second = two_versions

    def live():
        return [
            (info["version"], info["live"])
            for info in json.loads(cli("versions", *model, "--json")[1])
        ]

    assert live() == [(first, False), (second, True)]
    assert cli("rollback", *model)[0] == 0
    assert json.loads(cli("show", *model, "--json")[1])["version"] == first
    assert first in cli("show", *model)[1]
    cli("promote", *model, "--version", second)
    cli("pin", *model)
    assert "live, pinned" in cli("versions", *model)[1]
    cli("unpin", *model)
    assert json.loads(cli("prune", *model, "--keep", 1, "--json")[1])["removed"] == [first]
    assert live() == [(second, True)]


def test_control_characters_in_names_do_not_reach_the_terminal(cli, tmp_path):
    published(customers().rename(columns={"income": "\x1b[31m[b]pay"}), tmp_path)
    out = cli("show", "--name", "model", "--store", tmp_path / "store")[1]
    assert "\x1b" not in out
    assert r"\x1b[31m[b]pay" in out


@pytest.mark.parametrize("arguments", [["--help"], ["versions", "--name", "x"]])
def test_light_commands_import_no_heavy_library(tmp_path, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "wrapsel", *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert not imported & {"sklearn", "prefect", "great_expectations", "pandas", "boto3"}


def test_the_library_imports_no_outside_system():
    script = "import sys; from wrapsel import *; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not imported & {"prefect", "great_expectations", "boto3"}
