"""Every test runs against the real `muster` that MUSTER_BIN names, on its private Postgres."""

import os
import sys
import uuid
from pathlib import Path

import pytest
from support import Server, cli

import muster


@pytest.fixture(scope="session", autouse=True)
def clean_environment():
    binary = Path(os.environ["MUSTER_BIN"]).resolve()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("MUSTER_", "UIPATH_", "RC_"))]:
            patch.delenv(name)
        folders = [binary.parent, Path(sys.executable).parent, os.environ["PATH"]]
        patch.setenv("PATH", os.pathsep.join(map(str, folders)))
        yield


@pytest.fixture(scope="session")
def shared_server(clean_environment, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(request, tmp_path, monkeypatch):
    """The environment points at it. A test that is marked `own_server` may stop it."""
    monkeypatch.chdir(tmp_path)
    if request.node.get_closest_marker("own_server"):
        server = Server(tmp_path / "server").__enter__()
        request.addfinalizer(server.stop)
    else:
        server = request.getfixturevalue("shared_server")
    monkeypatch.setenv("MUSTER_URL", server.url)
    monkeypatch.setenv("MUSTER_TOKEN", server.token)
    return server


@pytest.fixture
def client(server):
    with muster.Client() as client:
        yield client


@pytest.fixture
def other(server):
    """A second run."""
    with muster.Client() as client:
        yield client


@pytest.fixture
def new_queue(client):
    def create(*options):
        name = f"Rechnungen / März? {uuid.uuid4().hex[:8]}"
        cli("queue", "create", name, *options)
        return client.queue(name)

    return create


@pytest.fixture
def queue(new_queue):
    return new_queue()
