"""These fail when scikit-learn moves a private name, or when another module comes to need one."""

import re
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

import wrapsel
from wrapsel.models.sklearn_private import STORED_TYPES, check_parameters, split_gains


@pytest.mark.parametrize("path", STORED_TYPES)
def test_a_stored_type_is_where_it_was(path):
    kind = resolve_name(path)
    assert f"{kind.__module__}.{kind.__name__}" == path


def test_parameters_are_checked_as_a_fit_would():
    check_parameters(Ridge(1.0))
    with pytest.raises(ValueError, match="alpha"):
        check_parameters(Ridge(-1.0))


def test_split_gains_follow_the_square_of_each_effect():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    gains = split_gains(HistGradientBoostingRegressor(max_iter=40).fit(X, X @ [1, 0, 2]))
    assert gains / gains.sum() == pytest.approx([0.2, 0, 0.8], abs=0.03)


def test_no_other_module_names_anything_private():
    private = re.compile(
        r"sklearn[\w.]*\._[a-z]|from sklearn[\w.]* import (\([^)]*|.*)\b_"
        r"|(?<!self)(?<!\(\))\._[a-z]\w+"
    )
    found = {
        (path.name, match[0])
        for path in Path(wrapsel.__file__).parent.rglob("*.py")
        for match in private.finditer(path.read_text())
        if path.name != "sklearn_private.py"
    }
    # Python's own: a named tuple's method, and the exit that skips all handlers.
    assert {name for _, name in found} <= {"._replace", "._exit"}, found
