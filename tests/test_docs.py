"""The examples in the manual and the docstrings run, and the manual names every setting."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from tests.tables import customers, published, saved
from wrapsel.cli.arguments import build_parser
from wrapsel.cli.main import main
from wrapsel.settings import Settings
from wrapsel.settings.loading import load_settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("python-api", "own-model", "filters", "serving", "report")
        ),
    ],
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("churn", "demo"):
        published(customers(200), tmp_path, name=name, store="wrapsel-store")
    saved(customers(5), tmp_path, "new.csv")
    assert examples(page, "python")
    exec("\n".join(examples(page, "python")), {})


def test_the_settings_and_suite_examples_are_valid(tmp_path):
    (path := tmp_path / "run.yaml").write_text(examples("docs/settings.md", "yaml")[0])
    assert load_settings(path).n_features == (3, 12)
    path.write_text(examples("docs/own-model.md", "yaml")[0])
    assert load_settings(path).monotone == {"interest_rate": 1, "income": -1}
    (suite := tmp_path / "suite.json").write_text(examples("docs/checks.md", "json")[0])
    data = saved(customers(100).assign(tenure=[3, 4] * 50), tmp_path)
    assert main(["validate", data, "--target", "churn", "--suite", str(suite)]) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for line in "".join(examples(page, "sh")).replace("\\\n", "").splitlines():
        if command := re.match(r"(?:\.venv/bin/)?wrapsel (.*)", line):
            assert build_parser().parse_args(shlex.split(command[1], comments=True)).command
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            }


def test_every_setting_is_in_the_manual():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "module",
    [
        "search.elimination",
        "search.sizing",
        "selectors.sequential",
        "selectors.filter",
        "selectors.auto",
        "selectors.relevance",
    ],
)
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(import_module(f"wrapsel.{module}"))
    assert outcome.attempted
    assert not outcome.failed
