"""What a robot's exception quotes reaches no table, log or page in clear."""

import json
import os
import subprocess
import urllib.request
import zipfile
from pathlib import Path

import pytest
from support import agent, cli, cli_json

pytestmark = pytest.mark.own_server

QUOTES_A_PASSWORD = """
import http.client, pprint, subprocess, muster
login = muster.secret("erp")
pprint.pprint(login, width=30)
try:
    http.client.HTTPConnection(f"robot:{login['password']}@127.0.0.1")
except http.client.InvalidURL as error:
    print(error)
try:
    subprocess.run(f"false --split {login['password']}".split(), check=True)
except subprocess.CalledProcessError as error:
    print(error)
for item in muster.queue():
    with item:
        item.set_progress(f"Signing in with {login['password']}")
        subprocess.run(["false", "--password", login["password"]], check=True)
"""
QUOTES_THE_DATA = """
import muster
try:
    for item in muster.queue():
        with item:
            int(item.data["iban"])
except ValueError as error:
    raise RuntimeError(f"Giving up: {error}") from error
"""
QUOTES_THE_DATA_OUTSIDE_A_BLOCK = """
import asyncio, concurrent.futures, multiprocessing, muster

def read(data):
    int(data["iban"])

def fetch_and_read():
    read(next(iter(muster.queue().list())).data)

def in_a_process(method, target, *args):
    process = multiprocessing.get_context(method).Process(target=target, args=args)
    process.start()
    process.join()

async def in_a_task_and_a_callback(data):
    async def task():
        read(data)
    asyncio.create_task(task())
    asyncio.get_running_loop().call_soon(read, data)
    await asyncio.sleep(0)

class Finalised(dict):
    __del__ = read

if __name__ == "__main__":
    in_a_process("spawn", fetch_and_read)
    for item in {items}:
        for method in ["fork", "spawn", "forkserver"]:
            in_a_process(method, read, item.data)
        asyncio.run(in_a_task_and_a_callback(item.data))
        future = concurrent.futures.Future()
        future.add_done_callback(lambda done: read(done.result()))
        future.set_result(item.data)
        Finalised(item.data)
        read(item.data)
"""
#: Four processes, a task, two callbacks, a finaliser and the main thread.
UNCAUGHT_ERRORS = 9


def publish(source):
    cli("robot", "new", "bot")
    Path("bot/main.py").write_text(source)
    cli("robot", "publish", "bot")


def log_of_a_run(queue):
    with agent(os.environ) as group:
        command = ["muster", "run", "start", "bot", "--host-group", group, "--queue", queue.name]
        done = subprocess.run([*command, "--follow"], capture_output=True, text=True, timeout=180)
    assert done.returncode != 0
    return done.stdout + done.stderr


def all_tables(server):
    cli("backup", "all.zip", "--data-dir", server.data_dir)
    with zipfile.ZipFile("all.zip") as backup:
        return "".join(backup.read(name).decode() for name in backup.namelist())


def send(server, method, path, body):
    headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
    request = urllib.request.Request(
        f"{server.url}/api/v1{path}", json.dumps(body).encode(), headers, method=method
    )
    urllib.request.urlopen(request).close()


def test_a_password_in_a_failed_command_is_masked_before_it_is_stored(server, queue):
    publish(QUOTES_A_PASSWORD)
    cli("vault", "add", "erp", "--username", "robot", input="hunter2-Zq9 purple:walrus\n")
    cli("vault", "grant", "erp", "robot", "bot")
    item = queue.add("work")
    log = log_of_a_run(queue)
    item.refresh()
    masked = "['false', '--password', '•••']"
    assert masked in item.error["message"] and masked in log
    assert "['false', '--split', '•••']" in log
    assert item.progress == "Signing in with •••"
    assert masked in cli_json("item", "history", item.id)[-1]["detail"]
    tables = all_tables(server)
    assert masked in tables and "nonnumeric port: '•••@127.0.0.1'" in log
    assert not any(piece in tables for piece in ["hunter2", "purple", "walrus"])


def test_an_encrypted_items_error_stays_out_of_the_log_and_the_tables(server, client):
    publish(QUOTES_THE_DATA)
    send(server, "POST", "/vault", {"name": "key", "kind": "aes"})
    send(server, "POST", "/queues", {"name": "sealed", "encryption_key": "key"})
    cli("vault", "grant", "key", "robot", "bot")
    queue = client.queue("sealed")
    item = queue.add({"iban": "DE00-SECRET"})
    log = log_of_a_run(queue)
    item.refresh()
    assert "DE00-SECRET" in item.error["message"]
    assert f"ValueError: see the encrypted error of item {item.id}" in log
    tables = all_tables(server)
    assert "failed (technical)" in tables and "SECRET" not in log + tables


@pytest.mark.parametrize("items", ["muster.queue()", "muster.queue().list()"])
@pytest.mark.parametrize("key", ["key", None])
def test_an_error_outside_a_block_shows_its_text_only_for_a_plain_item(server, client, key, items):
    publish(QUOTES_THE_DATA_OUTSIDE_A_BLOCK.format(items=items))
    send(server, "POST", "/vault", {"name": "key", "kind": "aes"})
    send(server, "POST", "/queues", {"name": "work", "encryption_key": key})
    cli("vault", "grant", "key", "robot", "bot")
    queue = client.queue("work")
    assert queue.add({"iban": "DE00-SECRET"}).encrypted == (key is not None)
    # The item stays encrypted, although its queue no longer is.
    send(server, "PATCH", "/queues/work", {"encryption_key": None})
    log = log_of_a_run(queue)
    assert ("DE00-SECRET" in log) == (key is None)
    text = "text withheld, as it may quote" if key else "invalid literal"
    assert log.count(f"ValueError: {text}") == UNCAUGHT_ERRORS, log
