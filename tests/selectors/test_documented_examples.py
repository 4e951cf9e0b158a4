"""The examples in the manual and the docstrings run."""

import doctest
import re
from pathlib import Path

import pytest

from wrapsel.search import elimination, sizing
from wrapsel.selectors import sequential


def test_the_python_api_page_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})


@pytest.mark.parametrize("module", [elimination, sizing, sequential])
def test_docstring_examples_hold(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted
    assert not outcome.failed
