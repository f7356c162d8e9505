"""Robots written for `robocorp-workitems`, run by that package's own task runner."""

import sys
import textwrap
from pathlib import Path

import pytest
from support import cli, statuses


def run_task(body, *, inputs=None, outputs=None, status=0):
    Path("tasks.py").write_text(
        "from pathlib import Path\nfrom robocorp import workitems\n"
        "from robocorp.tasks import task\n"
        f"@task\ndef work():\n{textwrap.indent(textwrap.dedent(body), '    ')}"
    )
    queue = ["--queue", inputs.name] if inputs else []
    target = ["--input", f"output_queue={outputs.name}"] if outputs else []
    command = [sys.executable, "-m", "robocorp.tasks", "run", "tasks.py"]
    cli("exec", "--compat", "robocorp", *queue, *target, "--", *command, status=status)


def test_a_robot_that_only_produces(queue):
    producer = """
        Path("scan.pdf").write_bytes(b"%PDF")
        workitems.outputs.create({"n": 1})
        workitems.outputs.create({"n": 2}, files=["scan.pdf"])
        changed = workitems.outputs.create({"n": 0})
        changed.payload = {"n": 3}
        changed.save()
    """
    run_task(producer, outputs=queue)
    items = queue.claim(10)
    assert [(item.data["n"], item.files()) for item in items] == [
        (1, []),
        (2, ["scan.pdf"]),
        (3, []),
    ]
    assert items[1].read_file("scan.pdf") == b"%PDF"


def test_a_consumer_completes_and_fails_its_inputs(new_queue):
    inputs, outputs = new_queue(), new_queue()
    inputs.add("fine", files={"in.txt": b"abc"})
    inputs.add_all(["Business", "Application"])
    consumer = """
        for item in workitems.inputs:
            with item:
                workitems.outputs.create([item.payload, item.files])
                if item.payload != "fine":
                    raise getattr(workitems, item.payload + "Exception")("Bad", code="E1")
                assert item.get_file("in.txt").read_text() == "abc"
                item.payload = "edited"
                item.remove_file("in.txt")
                item.save()
    """
    run_task(consumer, inputs=inputs, outputs=outputs)
    assert [(item.status, item.data, item.error, item.files()) for item in inputs.list()] == [
        ("processed", "edited", None, []),
        ("failed", "Business", {"kind": "business", "message": "E1: Bad"}, []),
        ("failed", "Application", {"kind": "technical", "message": "E1: Bad"}, []),
    ]
    assert [item.data for item in outputs.list()] == [["fine", ["in.txt"]]]


def test_no_consumer_sees_an_output_before_it_is_whole(new_queue):
    outputs = new_queue()
    producer = f"""
        import muster
        from muster import queues
        consumer, put_file = muster.queue({outputs.name!r}), queues.put_file
        def look_then_put(*arguments):
            assert consumer.claim() == []
            put_file(*arguments)
        queues.put_file = look_then_put
        for name in "ab":
            Path(name).write_text(name)
        workitems.outputs.create("whole", files=["a", "b"])
        assert consumer.claim() == []
    """
    run_task(producer, outputs=outputs)
    assert outputs.wait(timeout=0).files() == ["a", "b"]


def test_without_an_output_queue_outputs_stay_with_their_input(queue):
    queue.add("only one")
    robot = """
        Path("receipt.txt").write_text("paid")
        workitems.outputs.create({"seen": workitems.inputs.current.payload}, files="receipt.txt")
    """
    run_task(robot, inputs=queue)
    [item] = queue.list()
    assert (item.status, item.output) == ("processed", [{"seen": "only one"}])
    assert item.read_file("receipt.txt") == b"paid"


def test_an_empty_queue_is_no_failure_and_no_made_up_item(queue):
    run_task("for item in workitems.inputs:\n    Path('worked').touch()", inputs=queue)
    assert not Path("worked").exists()


def test_a_producer_that_crashes_produces_nothing(queue):
    run_task("workitems.outputs.create(1)\nraise OSError('gone')", outputs=queue, status=1)
    assert statuses(queue) == []


def test_outputs_that_are_refused_fail_the_run(client):
    run_task("workitems.outputs.create(1)", outputs=client.queue("no such queue"), status=1)


def test_an_interrupted_input_is_abandoned(queue):
    queue.add("interrupted")
    run_task("with workitems.inputs.current:\n    raise SystemExit(9)", inputs=queue, status=9)
    assert statuses(queue) == ["abandoned"]


@pytest.mark.parametrize(
    ("leaving", "status", "item", "kind"),
    [
        ("raise KeyError('amount')", 1, "failed", "technical"),
        ("raise workitems.BusinessException('Bad')", 1, "failed", "business"),
        ("break", 0, "failed", "technical"),
        ("raise SystemExit(9)", 9, "abandoned", "lost"),
    ],
)
def test_a_loop_without_a_with_block_that_is_left(queue, leaving, status, item, kind):
    queue.add("left")
    run_task(f"for item in workitems.inputs:\n    {leaving}", inputs=queue, status=status)
    assert [(it.status, it.error["kind"]) for it in queue.list()] == [(item, kind)]
