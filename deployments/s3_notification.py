"""An AWS Lambda handler that turns S3 notifications into the event that starts `on-data`.

It needs only the standard library. Set PREFECT_API_URL, WRAPSEL_NAME, and PREFECT_API_AUTH_STRING
if the server asks for a password.
"""

import base64
import json
import os
import uuid
from typing import Any
from urllib.parse import unquote_plus
from urllib.request import Request, urlopen


def handler(notification: dict[str, Any], _context: object = None) -> None:
    headers = {"Content-Type": "application/json"}
    if secret := os.environ.get("PREFECT_API_AUTH_STRING"):
        headers["Authorization"] = f"Basic {base64.b64encode(secret.encode()).decode()}"
    events = [_event(record) for record in notification.get("Records", [])]
    url = f"{os.environ['PREFECT_API_URL'].rstrip('/')}/events"
    urlopen(Request(url, json.dumps(events).encode(), headers), timeout=30).close()


def _event(record: dict[str, Any]) -> dict[str, Any]:
    bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
    # A marker stands for the folder that it completes.
    uri = f"s3://{bucket}/{key}".removesuffix("/_SUCCESS")
    return {
        # S3 may deliver a notification twice. Prefect drops an id that it has just seen.
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{uri} {record['eventTime']}")),
        "occurred": record["eventTime"],
        "event": "wrapsel.data.arrived",
        "resource": {"prefect.resource.id": f"wrapsel.data.{os.environ['WRAPSEL_NAME']}"},
        "payload": {"uri": uri},
    }
