"""Stores for tests, and a loopback proxy that makes an S3 server misbehave."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

ERROR_CODES = {
    403: "InvalidAccessKeyId",
    409: "ConditionalRequestConflict",
    412: "PreconditionFailed",
    500: "InternalError",
    503: "SlowDown",
}


@pytest.fixture(params=["local", "s3"])
def store(request, tmp_path):
    """The URI of a store that does not exist yet, on each kind of storage."""
    if request.param == "local":
        return str(tmp_path / "store")
    return f"s3://{request.getfixturevalue('s3_bucket')}/some/store"


@pytest.fixture
def proxy(s3_endpoint, s3_bucket, monkeypatch):
    """Stands before the S3 server. A test sets `proxy.fault` to a function of the request."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Relay)
    server.upstream = urlsplit(s3_endpoint).netloc
    server.store = f"s3://{s3_bucket}/store"
    server.fault = lambda request: None
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    yield server
    server.shutdown()
    server.server_close()


class _Relay(BaseHTTPRequestHandler):
    """A fault returns None to relay, a status to answer, or "cut" to break off the answer."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        """Pass the request on. A fault that calls this and then refuses loses the answer."""
        connection = http.client.HTTPConnection(self.server.upstream)
        connection.request(self.command, self.path, self.body, dict(self.headers))
        answer = connection.getresponse()
        content = answer.read()
        connection.close()
        return answer.status, dict(answer.getheaders()), content

    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault(self)
        if fault in ERROR_CODES:
            error = f"<Error><Code>{ERROR_CODES[fault]}</Code><Message>no</Message></Error>"
            status, headers, content = fault, {}, error.encode()
        elif fault == 200:
            status, headers, content = fault, {}, b""
        else:
            status, headers, content = self.forward()
        headers.pop("Transfer-Encoding", None)
        headers = {"Content-Length": len(content)} | headers | {"Connection": "close"}
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_PUT = do_HEAD = do_DELETE = relay

    def log_message(self, *_):
        pass
