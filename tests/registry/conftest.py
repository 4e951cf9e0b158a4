import pytest

from tests.registry.helpers import NAME
from tests.storage.helpers import proxy, store  # noqa: F401
from wrapsel.registry.registry import Registry


@pytest.fixture
def registry(store):  # noqa: F811
    return Registry(store, NAME)
