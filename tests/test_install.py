"""The package as users install it, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration
ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run("git", "clone", "--quiet", ROOT, folder := tmp_path_factory.mktemp("clone"))
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    run(sys.executable, "-m", "build", "--outdir", clone / "dist", clone)
    return next((clone / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_one_name(clone, wheel):
    tracked = run("git", "ls-files", "wrapsel", "flows", "tasks", cwd=clone).splitlines()
    expected = {
        f"wrapsel/{path.removeprefix('wrapsel/')}" for path in tracked if (clone / path).is_file()
    }
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
    } == expected


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_quietly_from_an_install(source, clone, wheel, tmp_path):
    site, package = tmp_path / "site", wheel if source == "wheel" else f"git+{clone.as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, package)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(
        sys.executable, "-c", "import wrapsel.flows as f; print(f.__file__)", **options
    )

    demo = subprocess.run(
        [site / "bin/wrapsel", "demo", "--json"], capture_output=True, text=True, **options
    )
    assert demo.returncode == 0, demo.stderr
    result = json.loads(demo.stdout)
    assert (result["status"], result["holdout_score"] > 0.97) == ("promoted", True)
    assert Path(result["uri"], "report.html").exists()
    assert all(
        line.split()[0].removesuffix("s").replace(".", "").isdigit()
        for line in demo.stderr.splitlines()
    )
