"""The examples, the first-robot page and the wheel, each as a user would run it."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import REPOSITORY, agent, cli, run, statuses

EXAMPLES = REPOSITORY / "examples"
ALL_BUT_THE_NEGATIVE = ["processed", "processed", "failed", "processed"]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


@pytest.fixture
def bare_python(tmp_path):
    """An environment whose Python has no package installed."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    return {"PATH": f"{tmp_path / 'bare/bin'}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("example", "first_output", "files"),
    [
        ("performer", {"posted": "120.50"}, []),
        ("shell", {"posted": "120.50"}, []),
        ("browser", {"answer": "Posted INV-001"}, ["screenshot.png"]),
    ],
)
def test_an_agent_runs_the_example(new_queue, example, first_output, files):
    queue = new_queue("--unique-references")
    with agent(os.environ) as group:
        for robot in ("dispatcher", "dispatcher", example):
            if robot not in cli("robot", "list", "--field", "name").split():
                cli("robot", "publish", EXAMPLES / robot)
            cli("run", "start", robot, "--host-group", group, "--queue", queue.name, "--follow")
    assert statuses(queue) == ALL_BUT_THE_NEGATIVE
    first = next(queue.list())
    assert (first.output, first.files()) == (first_output, files)


def test_every_example_is_tested():
    folders = {path.name for path in EXAMPLES.iterdir() if path.is_dir()}
    assert folders == {"dispatcher", "performer", "shell", "browser"}


def test_the_commands_beside_the_examples(client):
    [commands] = code_blocks(EXAMPLES / "README.md", "sh")
    run("sh", "-ec", commands, cwd=REPOSITORY)
    assert statuses(client.queue("invoices")) == ALL_BUT_THE_NEGATIVE


def test_a_published_robot_gets_the_client_its_inputs_and_its_secrets(queue, bare_python):
    Path("reader").mkdir()
    Path("reader/robot.toml").write_text("""
        name = "reader"
        version = "1"
        command = ["python3", "main.py"]
        secrets = ["erp"]
        inputs.copies = { type = "number" }
    """)
    Path("reader/main.py").write_text(
        "import muster\nmuster.queue().add([muster.inputs(), muster.secret('erp')])"
    )
    cli("robot", "publish", "reader")
    cli("vault", "add", "erp", "--username", "robot", input="hunter 2\n")
    cli("vault", "grant", "erp", "robot", "reader")
    with agent(os.environ | bare_python) as group:
        options = ["--host-group", group, "--queue", queue.name, "--input", "copies=2"]
        cli("run", "start", "reader", *options, "--follow")
    assert next(queue.list()).data == [{"copies": 2}, {"username": "robot", "password": "hunter 2"}]


def test_the_first_robot_page(tmp_path, bare_python):
    page = REPOSITORY / "docs/first-robot.md"
    commands, [shown] = code_blocks(page, "sh"), code_blocks(page, "python")
    assert page.read_text().count("```") == 2 * (len(commands) + 1)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    elsewhere = {
        "MUSTER_LISTEN": address,
        "MUSTER_URL": f"http://{address}",
        "MUSTER_DATA_DIR": str(tmp_path / "data"),
        "MUSTER_WORK_DIR": str(tmp_path / "agent"),
    }
    with (tmp_path / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-ec", "\n".join(commands)],
            cwd=tmp_path,
            env=os.environ | bare_python | elsewhere,
            stdout=printed,
            start_new_session=True,
        )
        try:
            assert shell.wait(180) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    printed = (tmp_path / "printed").read_text()
    assert re.findall(r"Hello, (\w+)!", printed) == ["Ada", "Grace", "Edsger"]
    assert "1 ready, 2 needed" in printed
    assert (tmp_path / "greeter/main.py").read_text() == shown


def test_the_wheel_works_in_a_new_environment(client, bare_python, tmp_path):
    run("uv", "build", "--wheel", "--out-dir", "dist", REPOSITORY / "python")
    [wheel] = Path("dist").glob("muster_client-*-py3-none-any.whl")
    python = tmp_path / "bare/bin/python"
    run("uv", "pip", "install", "--no-index", "--python", python, wheel)
    assert list(tmp_path.glob("bare/lib/*/site-packages/muster/py.typed"))
    cli("queue", "create", "from the wheel")
    queue = client.queue("from the wheel")
    queue.add_all([{"amount": 5}, {"amount": 0}])
    [robot] = code_blocks(REPOSITORY / "python/README.md", "python")
    run(python, "-c", robot.replace("invoices", queue.name))
    assert statuses(queue) == ["processed", "failed"]
