"""A run's life: how it ends, how it is stopped, and how it meets outages."""

import os
import signal
import socket
import socketserver
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from support import PATIENCE, cli, cli_json, eventually, run, started_python, statuses

import muster
from muster import _wire

SLOW_ROBOT = """
import signal, time, muster
# A shell that starts the tests in the background has them ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
for item in muster.queue():
    with item:
        print(muster.default_client().run_id)
        time.sleep(600)
"""


def test_ctrl_c_abandons_the_item_although_attempts_are_left(new_queue, monkeypatch):
    queue = new_queue("--max-attempts", "3")
    queue.add("interrupted")
    monkeypatch.setenv("MUSTER_QUEUE", queue.name)
    with started_python(SLOW_ROBOT) as robot:
        run_id = int(robot.stdout.readline())
        robot.send_signal(signal.SIGINT)
        robot.wait(PATIENCE)
    assert statuses(queue) == ["abandoned"]
    assert cli_json("run", "show", run_id)["state"] == "failed"


@pytest.mark.parametrize(
    ("ending", "status", "item"),
    [("item.unlock('write')", 0, "new"), ("sys.exit(4)", 4, "abandoned")],
)
def test_exiting_frees_a_collected_item_only_if_it_was_let_go(queue, ending, status, item):
    queue.add("collected")
    source = f"[item] = muster.queue({queue.name!r}).collect('new', deny_writing=True)"
    run(sys.executable, "-c", f"import muster, sys; {source}; {ending}", status=status)
    assert statuses(queue) == [item]


def test_the_loop_ends_when_the_run_is_asked_to_stop(queue, client):
    queue.add_all([1, 2])
    assert not client.is_stopping()
    for item in queue.each(timeout=-1):
        with item:
            cli("run", "stop", client.run_id)
    assert client.is_stopping()
    assert statuses(queue) == ["processed", "new"]


def test_a_run_that_is_killed_interrupts_the_work(queue):
    queue.add("slow")
    with muster.Client(lease=8) as client:
        with pytest.raises(muster.RunEnded), client.queue(queue.name).wait():
            cli("run", "stop", client.run_id, "--kill")
            time.sleep(PATIENCE)
        with pytest.raises(muster.RunEnded):
            client.queue(queue.name).claim()
    assert statuses(queue) == ["abandoned"]


@pytest.mark.own_server
def test_a_run_that_cannot_renew_its_lease_interrupts_the_work(server):
    with (
        muster.Client(lease=3) as client,
        pytest.raises(muster.RunEnded, match="lease"),
        client.lock("portal"),
    ):
        server.stop()
        time.sleep(PATIENCE)


@pytest.mark.own_server
def test_work_goes_on_through_a_killed_server(server, queue):
    queue.add_all([1, 2])
    with ThreadPoolExecutor() as pool:
        for item in queue:
            with item:
                if item.data == 1:
                    server.kill()
                    restarting = pool.submit(server.start)
        restarting.result()
    assert [(item.status, item.attempt) for item in queue.list()] == [("processed", 1)] * 2


class LosesEveryOtherAnswer(socketserver.StreamRequestHandler):
    """A proxy that passes each request on, and drops the first answer to each."""

    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        length = int(head.lower().partition(b"content-length:")[2].split()[0])
        with socket.create_connection(self.server.upstream) as upstream:
            upstream.sendall(head + b"Connection: close\r\n\r\n" + self.rfile.read(length))
            answer = upstream.makefile("rb").read()
        if head in self.server.seen:
            self.wfile.write(answer)
        self.server.seen.add(head)


@pytest.mark.parametrize("named_in_the_environment", [False, True])
def test_a_request_whose_answer_was_lost_takes_effect_once(
    server, queue, monkeypatch, named_in_the_environment
):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), LosesEveryOtherAnswer) as proxy:
        proxy.upstream, proxy.seen = ("127.0.0.1", urlsplit(server.url).port), set()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        if named_in_the_environment:
            monkeypatch.setenv("http_proxy", url)
            monkeypatch.setenv("no_proxy", "")
            url = "http://muster.invalid"
        with muster.Client(url) as client:
            through = client.queue(queue.name)
            through.add("first")
            through.add_all(["second"])
            with through.wait():
                pass
        proxy.shutdown()
    assert statuses(queue) == ["processed", "new"]


def test_a_server_that_stays_away_is_unavailable():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(muster.Unavailable, match=url):
            muster.Client(url, "token", patience=0.1).queue("any").add(1)


def test_every_code_of_the_api_has_its_exception(client):
    reference = client._caller.call("GET", "openapi.json")
    codes = {kind.code for kind in muster.MusterError.__subclasses__()}
    assert codes == set(reference["components"]["schemas"]["Code"]["enum"])
    with pytest.raises(muster.NotFound):
        client.queue("no such queue").add(1)
    with pytest.raises(muster.Unauthenticated):
        muster.Client(token="mst_wrong").queue("any").add(1)


def test_a_named_lock_has_one_holder_and_a_line(client, other):
    with ThreadPoolExecutor() as pool:
        with client.lock("one at a time") as first:
            assert other.try_lock("one at a time") is None
            with pytest.raises(muster.Locked):
                other.lock("one at a time", timeout=0.05)
            waiting = pool.submit(other.lock, "one at a time")
            eventually(lambda: any(lock["waiters"] for lock in cli_json("lock", "list")))
        assert waiting.result().fence > first.fence
    assert not first.release()


def test_a_long_wait_for_a_lock_keeps_its_place_in_line(client, other, monkeypatch):
    def line():
        locks = [lock for lock in cli_json("lock", "list") if lock["name"] == "fair"]
        return [waiter["by"]["id"] for waiter in locks[0]["waiters"]]

    def short_parts(_timeout):
        while True:
            parts.append(200)
            yield parts[-1]

    parts = []
    with muster.Client() as later, ThreadPoolExecutor() as pool, client.lock("fair"):
        with monkeypatch.context() as patch:
            patch.setattr(_wire, "waits", short_parts)
            pool.submit(lambda: other.lock("fair").release())
            eventually(line)
        pool.submit(lambda: later.lock("fair").release())
        eventually(lambda: later.run_id in line())
        parts.clear()
        eventually(lambda: parts)
        assert eventually(lambda: len(now := line()) == 2 and now) == [other.run_id, later.run_id]


def test_a_lock_with_an_owner_outlives_its_run(client):
    with muster.Client() as earlier:
        earlier.lock("month end", owner="closing")
        earlier.lock("year end", owner="closing")
    assert client.try_lock("month end") is None
    assert client.unlock("month end", owner="closing")
    assert client.unlock_all(owner="closing") == 1


def test_inputs_come_from_the_environment(monkeypatch):
    assert "MUSTER_INPUTS" not in os.environ and muster.inputs() == {}
    monkeypatch.setenv("MUSTER_INPUTS", '{"region": "EU"}')
    assert muster.inputs() == {"region": "EU"}
