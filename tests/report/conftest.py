import pytest

from tests.report.runs import MARKUP, reported
from tests.tables import customers


@pytest.fixture(scope="session")
def store_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="session")
def first(store_folder):
    return reported(customers(500), store_folder, nested=True, exclude="colour")


@pytest.fixture(scope="session")
def rejected(store_folder, first):
    return reported(customers(900), store_folder, first[0], n_features=1, exclude="colour")


@pytest.fixture(scope="session")
def amounts(tmp_path_factory):
    frame = customers(300).assign(spend=lambda table: 5e4 * table["income"] + 3e4 * table["age"])
    frame = frame.drop(columns="noise_1").assign(spend=frame["spend"] + 2e4 * frame["noise_1"])
    return reported(frame, tmp_path_factory.mktemp("amounts"), target="spend", method="rfecv")


@pytest.fixture(scope="session")
def marked_up(tmp_path_factory):
    """Markup in every column's name, the target's name and the labels."""
    frame = customers(400)
    frame["churn"] += MARKUP
    return reported(
        frame.add_suffix(MARKUP),
        tmp_path_factory.mktemp("markup"),
        target=f"churn{MARKUP}",
        exclude=f"colour{MARKUP}",
        method="forward",
    )
