"""UiPath's own SDK, unmodified, against the routes that translate for it."""

import sys
from datetime import datetime, timezone

import pytest
from support import cli, statuses
from uipath.platform import UiPath
from uipath.platform.errors import EnrichedException
from uipath.platform.orchestrator.queues import CommitType, QueueItem, TransactionItemResult

DONE = {"IsSuccessful": True}


@pytest.fixture
def sdk_of(server, monkeypatch):
    monkeypatch.setenv("UIPATH_ROBOT_KEY", "robot")
    url = f"{server.url}/uipath/default"
    return lambda client: UiPath(base_url=url, secret=client._run._token).queues


@pytest.fixture
def sdk(sdk_of, client):
    return sdk_of(client)


def refusal(call, *arguments):
    with pytest.raises(EnrichedException) as raised:
        call(*arguments)
    return raised.value.status_code


def test_under_muster_exec_it_needs_no_configuration(queue):
    robot = f"""
from uipath.platform import UiPath
queues, name = UiPath().queues, {queue.name!r}
queues.create_item({{"SpecificContent": {{"n": 1}}}}, name)
while item := queues.create_transaction_item({{}}, name):
    queues.complete_transaction_item(item["Id"], {{"IsSuccessful": True}})
"""
    cli("exec", "--compat", "uipath", "--", sys.executable, "-c", robot)
    assert statuses(queue) == ["processed"]


def test_an_added_item_has_its_fields(sdk, queue):
    due = datetime(2040, 1, 2, 3, 4)
    content = {"Long": 12345678901234567890123}
    new = QueueItem(
        specific_content=content, priority="High", reference="A-1", due_date=due, progress="Fresh"
    )
    added = sdk.create_item(new, queue.name)
    assert (added["Status"], added["Priority"], added["SpecificContent"]) == (
        "New",
        "High",
        content,
    )
    [item] = queue.list()
    assert (item.id, item.data, item.priority, item.reference) == (added["Id"], content, 3, "A-1")
    assert (item.deadline, item.progress) == (due.replace(tzinfo=timezone.utc), "Fresh")


@pytest.mark.parametrize(
    ("mode", "added"),
    [(CommitType.STOP_ON_FIRST_FAILURE, "ab"), (CommitType.PROCESS_ALL_INDEPENDENTLY, "abc")],
)
def test_bulk_adding_past_a_duplicate(sdk, new_queue, mode, added):
    queue = new_queue("--unique-references")
    answer = sdk.create_items([{"Reference": letter} for letter in "abac"], queue.name, mode)
    assert not answer["Success"]
    assert [(it["Ordinal"], it["ErrorCode"]) for it in answer["FailedItems"]] == [
        (3, "duplicate_reference")
    ]
    assert "".join(item.reference for item in queue.list()) == added


def test_bulk_adding_all_or_nothing(sdk, new_queue):
    queue, mode = new_queue("--unique-references"), CommitType.ALL_OR_NOTHING
    assert refusal(sdk.create_items, [{"Reference": "a"}] * 2, queue.name, mode) == 409
    assert statuses(queue) == []
    assert sdk.create_items([{"Reference": "a"}, {"Reference": "b"}], queue.name, mode)["Success"]
    assert statuses(queue) == ["new", "new"]


def test_each_kind_of_result(sdk, queue):
    queue.add_all([{}] * 4)
    results = [
        TransactionItemResult(is_successful=True, output={"paid": 5}, progress="Done"),
        {
            "IsSuccessful": False,
            "ProcessingException": {"Type": "BusinessException", "Reason": "No"},
        },
        {"IsSuccessful": False, "ProcessingException": {"Reason": "Down", "Details": "503"}},
        {"DeferDate": datetime(2040, 1, 1, tzinfo=timezone.utc)},
    ]
    for result in results:
        started = sdk.create_transaction_item({}, queue.name)
        assert started["Status"] == "InProgress"
        sdk.update_progress_of_transaction_item(started["Key"], "Working")
        sdk.complete_transaction_item(started["Id"], result)
    assert sdk.create_transaction_item({}, queue.name) is None
    assert [(item.status, item.progress, item.output, item.error) for item in queue.list()] == [
        ("processed", "Done", {"paid": 5}, None),
        ("failed", "Working", None, {"kind": "business", "message": "No"}),
        ("failed", "Working", None, {"kind": "technical", "message": "Down: 503"}),
        ("new", "Working", None, None),
    ]
    listed = sdk.list_items(queue.name)["value"]
    assert [item["Status"] for item in listed] == ["Successful", "Failed", "Failed", "New"]
    assert listed[1]["ProcessingException"] == {"Type": "BusinessException", "Reason": "No"}


def test_a_long_progress_is_cut_in_every_call(sdk, queue):
    def long(word):
        return f"{word} " * 5000

    def has_start_of(word):
        note = list(queue.list())[-1].progress
        return 100 < len(note) < len(long(word)) and long(word).startswith(note[:-1])

    sdk.create_item({"Progress": long("added")}, queue.name)
    assert has_start_of("added")
    started = sdk.create_transaction_item({}, queue.name)
    sdk.update_progress_of_transaction_item(started["Id"], long("working"))
    assert has_start_of("working")
    sdk.complete_transaction_item(started["Id"], DONE | {"Progress": long("done")})
    assert has_start_of("done") and statuses(queue) == ["processed"]
    sdk.create_transaction_item({"SpecificContent": {}, "Progress": long("begun")}, queue.name)
    assert has_start_of("begun")
    sdk.create_items([{"Progress": long("many")}], queue.name, CommitType.ALL_OR_NOTHING)
    assert has_start_of("many")


def test_the_cut_leaves_no_part_of_a_secret(sdk, client, queue):
    secret, name = "Zq" * 3000, f"long-{queue.add({}).id}"
    cli("vault", "add", name, input=secret)
    cli("vault", "grant", name, "user", "tester")
    assert client.secret(name) == secret
    started = sdk.create_transaction_item({}, queue.name)
    sdk.complete_transaction_item(started["Id"], DONE | {"Progress": f"Sent {secret}"})
    assert [item.progress for item in queue.list()] == ["Sent •••"]


def test_a_failure_keeps_its_output(sdk, queue):
    queue.add({})
    started = sdk.create_transaction_item({}, queue.name)
    sdk.complete_transaction_item(started["Id"], {"IsSuccessful": False, "Output": {"page": 3}})
    [listed] = sdk.list_items(queue.name)["value"]
    assert (listed["Status"], listed["Output"]) == ("Failed", {"page": 3})


def test_a_transaction_with_content_starts_that_very_item(sdk, queue):
    queue.add("more urgent", priority=3)
    content = {"SpecificContent": {"own": True}, "Progress": "Begun"}
    started = sdk.create_transaction_item(content, queue.name)
    assert (started["SpecificContent"], started["Status"]) == ({"own": True}, "InProgress")
    assert statuses(queue) == ["new", "in_progress"]
    assert [item.progress for item in queue.list()] == [None, "Begun"]


def test_a_result_applies_only_to_the_callers_own_open_attempt(sdk, sdk_of, other, queue):
    item = queue.add({})
    assert refusal(sdk.complete_transaction_item, item.id, DONE) == 409
    sdk.create_transaction_item({}, queue.name)
    assert refusal(sdk_of(other).complete_transaction_item, item.id, DONE) == 409
    cli("item", "unlock", item.id, "write", "--force")
    cli("item", "retry", item.id)
    assert refusal(sdk.complete_transaction_item, item.id, DONE) == 409
    sdk_of(other).create_transaction_item({}, queue.name)
    assert refusal(sdk.complete_transaction_item, item.id, DONE) == 409
    assert statuses(queue) == ["in_progress"]


def test_a_resent_result_is_accepted_and_changes_nothing(sdk, new_queue):
    queue = new_queue("--max-attempts", "3")
    item = queue.add({})
    for result in ({"IsSuccessful": False}, DONE):
        sdk.create_transaction_item({}, queue.name)
        sdk.complete_transaction_item(item.id, result)
        sdk.complete_transaction_item(item.id, result)
    assert [(item.status, item.attempts_used) for item in queue.list()] == [("processed", 2)]


def test_a_list_that_is_cut_says_where_it_goes_on(sdk, queue):
    ids = queue.add_all([{}] * 1001)
    first = sdk.list_items(queue.name)
    rest = sdk.request("GET", f"/orchestrator_/odata/{first['@odata.nextLink']}").json()
    assert [item["Id"] for item in first["value"] + rest["value"]] == ids
    assert first["@odata.count"] == 1001 and "@odata.nextLink" not in rest


@pytest.mark.own_server
def test_a_list_of_no_queue_covers_them_all(sdk, new_queue):
    ids = [new_queue().add({}).id for _ in range(3)]
    assert sorted(item["Id"] for item in sdk.list_items()["value"]) == ids


@pytest.mark.own_server
def test_a_list_skips_nothing_when_its_cursors_queue_is_deleted(sdk, new_queue):
    doomed, kept = new_queue(), new_queue()
    early = kept.add({})
    doomed.add_all([{}] * 1001)
    link = sdk.list_items()["@odata.nextLink"]
    cli("queue", "delete", doomed.name, "--confirm")
    rest = sdk.request("GET", f"/orchestrator_/odata/{link}").json()
    assert [item["Id"] for item in rest["value"]] == [early.id]


def test_every_route_checks_its_caller(server, sdk, queue):
    cli("user", "add", "onlooker", "--role", "viewer", "--data-dir", server.data_dir)
    viewer = cli("user", "token", "onlooker", "--data-dir", server.data_dir)
    queue.add({})
    held = sdk.create_transaction_item({}, queue.name)["Id"]
    for token, status in (("mst_wrong", 401), (viewer, 403)):
        theirs = UiPath(base_url=f"{server.url}/uipath/default", secret=token)
        # Each use of `queues` has its own connection, which the server may close on a bad token.
        assert [
            refusal(theirs.queues.create_item, {}, queue.name),
            refusal(theirs.queues.create_items, [{}], queue.name, CommitType.STOP_ON_FIRST_FAILURE),
            refusal(theirs.queues.create_transaction_item, {}, queue.name),
            refusal(theirs.queues.create_transaction_item, {"SpecificContent": {}}, queue.name),
            refusal(theirs.queues.update_progress_of_transaction_item, held, "Mine"),
            refusal(theirs.queues.complete_transaction_item, held, DONE),
        ] == [status] * 6
        if status == 401:
            assert refusal(theirs.queues.list_items, queue.name) == status
    assert statuses(queue) == ["in_progress"]


def test_what_cannot_be_translated_is_refused(sdk, queue):
    assert refusal(sdk.create_item, {"SpecificContnet": {}}, queue.name) == 400
    assert refusal(sdk.create_item, {}, "no such queue") == 404
    assert refusal(sdk.create_item, {}, queue.name) == 400
    assert refusal(sdk.complete_transaction_item, "not-an-id", DONE) == 404
    assert refusal(sdk.complete_transaction_item, 1, {}) == 400
    refused_first = [{"Reference": "\0"}, {}]
    answer = sdk.create_items(refused_first, queue.name, CommitType.STOP_ON_FIRST_FAILURE)
    assert [item["Ordinal"] for item in answer["FailedItems"]] == [1]
    assert statuses(queue) == []
