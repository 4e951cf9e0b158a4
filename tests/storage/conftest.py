from tests.storage.helpers import proxy, store  # noqa: F401
