"""Storage under a prefix of an S3 bucket."""

import random
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, BinaryIO, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    IncompleteReadError,
    ReadTimeoutError,
    ResponseStreamingError,
)

from wrapsel.errors import StoreError
from wrapsel.storage.base import Entry

_ATTEMPTS = 5
_CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
    connect_timeout=10,
    max_pool_connections=16,
)
_BROKEN_DOWNLOAD = (IncompleteReadError, ReadTimeoutError, ResponseStreamingError)
_ABSENT = ("NoSuchKey", "404")
Result = TypeVar("Result")


class S3Storage:
    """Credentials, region and endpoint come from boto3's usual settings."""

    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = prefix.rstrip("/")

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return S3Storage, (self._bucket, self._prefix)

    def uri(self, key: str = "") -> str:
        return f"s3://{self._bucket}/{self._path(key)}".rstrip("/")

    def entries(self, prefix: str = "") -> list[Entry]:
        found = [
            Entry(
                item["Key"].removeprefix(self._folder("")),
                item["Size"],
                item["LastModified"],
                item["ETag"],
            )
            for item in self._list(prefix, "Contents")
            if not item["Key"].endswith("/")
        ]
        return sorted(found, key=lambda entry: entry.key)

    def folders(self, prefix: str = "") -> list[str]:
        found = self._list(prefix, "CommonPrefixes", Delimiter="/")
        return sorted(item["Prefix"].removeprefix(self._folder(prefix))[:-1] for item in found)

    def stat(self, key: str) -> Entry | None:
        if not self._path(key):
            return None
        with self._explained("read", key):
            head = _unless_absent(lambda: self._client.head_object(**self._address(key)))
            if head is None:
                # HEAD gives the same answer for a missing bucket; a listing tells them apart.
                self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._path(key), MaxKeys=1)
                return None
        return Entry(key, head["ContentLength"], head["LastModified"], head["ETag"])

    def open(self, key: str) -> BinaryIO:
        if self.stat(key) is None:
            raise FileNotFoundError(self.uri(key))
        with self._explained("read", key), ExitStack() as on_failure:
            stream = on_failure.enter_context(tempfile.TemporaryFile())
            self._client.download_fileobj(**self._address(key), Fileobj=stream)
            on_failure.pop_all()
        stream.seek(0)
        return stream

    def read(self, key: str) -> bytes | None:
        with self._explained("read", key):
            return self._get(key)[0]

    def write(self, key: str, content: bytes) -> None:
        with self._explained("written", key):
            _retried(lambda: self._client.put_object(**self._address(key), Body=content))

    def swap(self, key: str, expected: bytes | None, content: bytes) -> bool:
        with self._explained("written", key):
            for attempt in range(_ATTEMPTS):
                # Reading first also keeps If-Match off a missing key, which MinIO would write.
                current, tag = self._get(key)
                if current != expected:
                    # A retried write is refused when its first attempt landed unanswered.
                    return attempt > 0 and current == content
                if self._put_if(key, content, tag):
                    return True
                _pause(attempt)
        raise StoreError(
            f"{self.uri(key)} cannot be written: the server keeps refusing a conditional write "
            "whose condition holds. Try again, or use a server that supports If-Match."
        )

    def delete(self, key: str) -> None:
        with self._explained("removed", key):
            _retried(lambda: self._client.delete_object(**self._address(key)))

    def delete_folder(self, prefix: str) -> None:
        for entry in self.entries(prefix):
            self.delete(entry.key)

    def check_writable(self) -> None:
        # Listing comes first, since SeaweedFS would create a mistyped bucket on a write.
        self.folders()
        key = f".{uuid.uuid4().hex}.tmp"
        self.write(key, b"wrapsel")
        try:
            with self._explained("written", key):
                ignored = self._put_if(key, b"", None) or self._put_if(key, b"", f'"{"0" * 32}"')
        finally:
            self.delete(key)
        if ignored:
            raise StoreError(
                f"The server behind {self.uri()} ignores conditional writes, so runs could "
                "overwrite each other. Use one that supports If-Match and If-None-Match."
            )

    @cached_property
    def _client(self) -> Any:
        # boto3's default session is not safe to share between threads.
        return boto3.Session().client("s3", config=_CONFIG)

    def _path(self, key: str) -> str:
        return "/".join(part for part in (self._prefix, key) if part)

    def _folder(self, prefix: str) -> str:
        path = self._path(prefix.rstrip("/"))
        return f"{path}/" if path else ""

    def _address(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._path(key)}

    def _list(self, prefix: str, part: str, **options: str) -> list[dict[str, Any]]:
        with self._explained("listed", prefix):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=self._folder(prefix), **options
            )
            return [item for page in pages for item in page.get(part, ())]

    def _get(self, key: str) -> tuple[bytes | None, str | None]:
        def download() -> tuple[bytes, str]:
            answer = self._client.get_object(**self._address(key))
            return answer["Body"].read(), answer["ETag"]

        return _unless_absent(lambda: _retried(download)) or (None, None)

    def _put_if(self, key: str, content: bytes, tag: str | None) -> bool:
        condition = {"IfMatch": tag} if tag else {"IfNoneMatch": "*"}
        try:
            self._client.put_object(**self._address(key), Body=content, **condition)
        except ClientError as error:
            if _status(error) in (409, 412) or _code(error) in _ABSENT:
                return False
            raise
        return True

    @contextmanager
    def _explained(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            cause = str(error).rstrip(".")
            raise StoreError(
                f"{self.uri(key)} cannot be {verb}: {cause}. {self._remedy(error)}"
            ) from error

    def _remedy(self, error: Exception) -> str:
        if _code(error) == "NoSuchBucket":
            return f"Create the bucket {self._bucket!r}, or correct its name."
        if _status(error) >= 500:
            return f"The server failed {_ATTEMPTS} times; try again later."
        return "Check the AWS credentials, their rights on the bucket, and AWS_ENDPOINT_URL."


def _code(error: Exception) -> str:
    return error.response["Error"].get("Code", "") if isinstance(error, ClientError) else ""


def _status(error: Exception) -> int:
    if not isinstance(error, ClientError):
        return 0
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


def _pause(attempt: int) -> None:
    time.sleep(random.uniform(0, 0.05 * 2**attempt))


def _retried(request: Callable[[], Result]) -> Result:
    """Retry what botocore does not: a conflict with another request, and a download cut short."""
    for attempt in range(_ATTEMPTS - 1):
        try:
            return request()
        except (ClientError, *_BROKEN_DOWNLOAD) as error:
            if isinstance(error, ClientError) and _status(error) != 409:
                raise
        _pause(attempt)
    return request()


def _unless_absent(request: Callable[[], Result]) -> Result | None:
    try:
        return request()
    except ClientError as error:
        if _code(error) in _ABSENT:
            return None
        raise
