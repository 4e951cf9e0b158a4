import pytest

from wrapsel.errors import SettingsError
from wrapsel.settings.loading import load_settings


def from_yaml(tmp_path, text, **flags):
    (path := tmp_path / "run.yaml").write_text(f"data: in/Sales 2024.csv.gz\ntarget: y\n{text}")
    return load_settings(path, **flags)


def test_flags_win_and_the_name_comes_from_data_and_target(tmp_path):
    settings = from_yaml(tmp_path, "seed: 3\nmethod: [rfe, forward]", seed="5", target="Net €")
    assert (settings.seed, settings.method) == (5, ("rfe", "forward"))
    assert settings.model_name == "sales-2024-net"


def test_labels_and_column_names_stay_text(tmp_path):
    settings = from_yaml(tmp_path, "positive: Yes\nexclude: [010, no, 1.10]\ncosts: {on: 2}")
    assert (settings.positive, settings.exclude) == ("Yes", ("010", "no", "1.10"))
    assert settings.costs == {"on": 2.0}


@pytest.mark.parametrize(("text", "value"), [("1", 1), ("0.5", 0.5), ("best", "best")])
def test_a_size_flag_tells_a_count_from_a_fraction(text, value):
    size = load_settings(data="d", target="y", n_features=text).n_features
    assert (size, type(size)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n_feature: 3", "Did you mean 'n_features'"),
        ("n_features: 0", "Give a count"),
        ("gap: 7D", "gap needs time"),
        ("include: a\nexclude: a", "both included and excluded"),
        ("group: y", "is the target"),
        ("gate: {margn: 1}", "gate.margn"),
        ("seed: [", "cannot be read"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=message):
        from_yaml(tmp_path, text)
