"""Keeps every test on loopback, and starts the servers that tests share."""

import os
import tempfile
import uuid
from pathlib import Path

import pytest

# Set before any library is imported, and inherited by every process that a test starts.
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    DO_NOT_TRACK="1",
    GX_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_HOME=tempfile.mkdtemp(prefix="wrapsel-prefect-"),
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS="180",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)
for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "PREFECT_API_URL", "PREFECT_API_KEY"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def real_tables():
    """The folder of public tables that WRAPSEL_TABLES names."""
    if "WRAPSEL_TABLES" not in os.environ:
        pytest.skip("WRAPSEL_TABLES names no folder of real tables")
    return Path(os.environ["WRAPSEL_TABLES"]).resolve()


@pytest.fixture(scope="session")
def s3_endpoint():
    """moto's server over HTTP, or the S3 server that WRAPSEL_TEST_S3_ENDPOINT names."""
    if endpoint := os.environ.get("WRAPSEL_TEST_S3_ENDPOINT"):
        yield endpoint
        return
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3_bucket(s3_endpoint, monkeypatch):
    """The name of a new, empty bucket."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    bucket = f"wrapsel-{uuid.uuid4().hex[:12]}"
    boto3.client("s3").create_bucket(Bucket=bucket)
    return bucket


@pytest.fixture(scope="session")
def prefect_server():
    """A real Prefect server on loopback, for flows in this process. Yields its API's URL."""
    from prefect.settings import get_current_settings

    from wrapsel.flows.temporary_server import prefect_api

    with prefect_api() as wait:
        wait()
        yield get_current_settings().api.url


@pytest.fixture
def cli(prefect_server, capsys):
    """Runs the `wrapsel` command in this process, and gives its exit code, stdout and stderr."""
    from wrapsel.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run
