"""Steers made-up requests to what exists, and keeps them from waiting or naming another host."""

import os
import zlib

import requests
import schemathesis

URL, TOKEN = os.environ["MUSTER_URL"], os.environ["MUSTER_TOKEN"]
EXISTING = {"name": "sample", "id": 1, "version": "1.0.0"}
NAMING = ("queue", "robot", "host_group")


def open_run():
    headers = {"Authorization": f"Bearer {TOKEN}"}
    url = f"{URL}/api/v1/runs/external"
    return requests.post(url, json={"name": "sample"}, headers=headers, timeout=30).json()


@schemathesis.hook
def before_call(context, case, kwargs):
    path, names = case.path.removeprefix("/api/v1"), case.path_parameters or {}
    body = case.body if isinstance(case.body, dict) else {}
    if case.method != "DELETE" and zlib.crc32(repr((names, case.query, body)).encode()) % 4:
        names.update({name: EXISTING[name] for name in names if name in EXISTING})
        body.update({name: "sample" for name in NAMING if name in body})
        if case.method == "PATCH":
            body.pop("name", None)
    for fields in (body, case.query or {}):
        if str(fields.get("timeout_ms")).lstrip("-").replace(".", "").isdigit():
            fields["timeout_ms"] = 1
    if "url" in body:
        body["url"] = f"{URL}/hook"
    # These would revoke the tokens that it calls with.
    if case.method == "DELETE" and ("tokens" in path or "agent-keys" in path):
        names["id"] = f"{names.get('id')}0000"
    if path.endswith("/poll") and isinstance(body.get("running", []), list):
        body["running"] = [*body.get("running", []), -7]
        body.pop("killing", None)

    token = os.environ["AGENT_KEY"] if path.startswith("/agent/") else TOKEN
    is_own = path.startswith("/runs/{id}/") and case.method == "POST" and "stop" not in path
    if is_own or path.endswith(("/claim", "/collect")):
        run = open_run()
        token = run["token"]
        names.update({"id": run["id"]} if is_own else {})
    case.headers["Authorization"] = f"Bearer {token}"
