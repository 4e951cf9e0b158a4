import pytest

from wrapsel.errors import StoreError
from wrapsel.storage.location import open_storage


def first(method, *faults):
    """Meet the first requests of this method with these faults."""
    left = list(faults)
    return lambda request: left.pop(0) if left and request.command == method else None


@pytest.mark.parametrize("status", [500, 503, 409, 412])
def test_a_swap_outlasts_passing_refusals(proxy, status):
    storage = open_storage(proxy.store)
    proxy.fault = first("PUT", status, status)
    assert storage.swap("key", None, b"1")
    assert storage.read("key") == b"1"


@pytest.mark.parametrize("expected", [None, b"old"])
def test_a_swap_that_landed_unanswered_counts_as_made(proxy, expected):
    storage = open_storage(proxy.store)
    if expected:
        storage.write("key", expected)

    def lose_the_answer(request):
        if request.command == "PUT":
            proxy.fault = lambda request: None
            request.forward()
            return 500
        return None

    proxy.fault = lose_the_answer
    assert storage.swap("key", expected, b"new")
    assert storage.read("key") == b"new"


def test_a_download_that_breaks_off_is_repeated(proxy):
    storage = open_storage(proxy.store)
    storage.write("key", b"x" * 1000)
    proxy.fault = first("GET", "cut", 503)
    assert storage.read("key") == b"x" * 1000


@pytest.mark.parametrize(("status", "remedy"), [(403, "credentials"), (503, "try again later")])
def test_a_lasting_refusal_names_its_remedy(proxy, status, remedy):
    proxy.fault = lambda request: status
    with pytest.raises(StoreError, match=remedy):
        open_storage(proxy.store).check_writable()


def test_a_missing_bucket_is_not_taken_for_a_missing_key(s3_bucket):
    storage = open_storage(f"s3://{s3_bucket}-not/store")
    for action in (storage.check_writable, lambda: storage.read("k"), lambda: storage.stat("k")):
        with pytest.raises(StoreError, match="Create the bucket"):
            action()


def test_a_server_that_ignores_conditions_is_refused(proxy):
    proxy.fault = lambda request: 200 if "If-None-Match" in request.headers else None
    storage = open_storage(proxy.store)
    with pytest.raises(StoreError, match="ignores conditional writes"):
        storage.check_writable()
    assert storage.entries() == []
