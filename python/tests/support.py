import json
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE = 60


def run(*command, status=0, **options):
    """Returns what it printed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()


def cli(*arguments, **options):
    return run("muster", *map(str, arguments), **options)


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json"))


def statuses(queue):
    return [item.status for item in queue.list(sort="created_asc")]


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline, f"gave up waiting; last saw {seen!r}"
        time.sleep(0.02)
    return seen


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(PATIENCE)


def started_python(source):
    return started(sys.executable, "-u", "-c", source)


@contextmanager
def agent(environment):
    """Yields the name of a new host group with one account."""
    group = f"group {uuid.uuid4().hex[:8]}"
    cli("host", "create-group", group)
    environment = environment | {"MUSTER_TOKEN": cli("host", "key", group)}
    with started("muster", "agent", "--account", group, "--work-dir", "agent", env=environment):
        yield group


class Server:
    def __init__(self, data_dir):
        self.data_dir = data_dir
        self.url = "http://127.0.0.1:0"

    def __enter__(self):
        self.start()
        cli("user", "add", "tester", "--role", "admin", "--data-dir", self.data_dir)
        self.token = cli("user", "token", "tester", "--data-dir", self.data_dir)
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """After a stop, on the same port."""
        listen = self.url.removeprefix("http://")
        command = ["muster", "serve", "--listen", listen, "--data-dir", self.data_dir]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate(timeout=PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.communicate()
