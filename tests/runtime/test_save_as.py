"""An event's `saveAs` keeps its subject in the context, and everything that reads history agrees."""

import pytest

from statedeck import InvalidArgumentError, Runtime, WorkflowError, limits, validate
from statedeck.operations.instances.past_context import context_as_of
from statedeck.testing import Harness, export_record, replay
from tests.replay.support import edited
from tests.runtime.support import accepts, add_stock_handlers, workflow

FORM = {"type": "object", "properties": {"amount": {"type": "number"}}}
SUBMIT = {
    "input": FORM,
    "guard": {"name": "isNew", "when": "get(context, 'request', null) != subject"},
    "saveAs": "request",
    "commands": [
        {"name": "double", "set": {"twice": "get(context.request, 'amount', 0) * 2"}},
        {"name": "log"},
    ],
}
ORDER = workflow({"new": accepts(Submit=SUBMIT, Note={"saveAs": "note"}, Close={"targetState": "closed"})})


@pytest.fixture
def order(runtime):
    add_stock_handlers(runtime)
    runtime.publish(ORDER)
    return runtime.create_instance("order").uuid


def test_the_subject_is_kept_after_the_guard_and_before_the_commands(runtime, order):
    outcomes = [runtime.trigger_event(order, "Submit", {"amount": 5}).outcome for _ in range(2)]

    assert outcomes == ["success", "guard-rejected"]
    assert runtime.get_instance(order).context == {"request": {"amount": 5}, "twice": 10, "log": 1}
    rejected, taken = runtime.get_history(order)
    assert [(each.path, each.value) for each in taken.details.subject_changes] == [
        (("request",), {"amount": 5})
    ]
    assert [each.path for each in taken.details.commands[0].changes] == [("twice",)]
    assert rejected.details.subject_changes == []


def test_no_subject_replaces_the_last_one_as_an_empty_form_or_null(runtime, order):
    for event in ("Submit", "Note"):
        runtime.trigger_event(order, event, {"amount": 5})
        runtime.trigger_event(order, event)

    context = runtime.get_instance(order).context
    assert (context["request"], context["note"]) == ({}, None)


def test_a_queued_event_keeps_its_subject_as_an_immediate_one_does(runtime, order):
    other = runtime.create_instance("order").uuid
    runtime.trigger_event(other, "Submit", {"amount": 5})
    runtime.enqueue_event(order, "Submit", {"amount": 5}, idempotency_key="k")

    while runtime.process_pending_executions().processed:
        pass

    (queued,), (immediate,) = runtime.get_history(order), runtime.get_history(other)
    assert runtime.get_instance(order).context == runtime.get_instance(other).context
    assert queued.details.subject_changes == immediate.details.subject_changes != []
    assert [run.changes for run in queued.details.commands] == [
        run.changes for run in immediate.details.commands
    ]


def test_a_command_that_changes_the_kept_subject_changes_neither_history_nor_the_callers(runtime):
    runtime.command("edit")(lambda subject, ctx: ctx.context["form"]["items"].append(2))
    runtime.publish(workflow({"new": accepts(Go={"saveAs": "form", "commands": [{"name": "edit"}]})}))
    uuid, subject = runtime.create_instance("order").uuid, {"items": [1]}

    runtime.trigger_event(uuid, "Go", subject)

    assert runtime.get_instance(uuid).context == {"form": {"items": [1, 2]}}
    assert runtime.get_history(uuid)[0].details.subject_changes[0].value == subject == {"items": [1]}


@pytest.mark.parametrize(
    ("subject", "error", "words"),
    [
        (object(), WorkflowError, 'Event "Note" cannot keep its subject'),
        ("x" * limits.CONTEXT_BYTES, InvalidArgumentError, "over the limit of 4 MB"),
    ],
    ids=["not JSON", "too large"],
)
def test_a_subject_that_cannot_be_kept_changes_nothing(runtime, order, subject, error, words):
    with pytest.raises(error, match=words):
        runtime.trigger_event(order, "Note", subject)

    assert runtime.get_instance(order).context == {}


def test_past_contexts_hold_what_was_kept(database_url):
    runtime = Runtime(database_url)
    add_stock_handlers(runtime)
    runtime.publish(ORDER)
    uuid = runtime.create_instance("order").uuid
    steps = [runtime.trigger_event(uuid, "Note", text).history_uuid for text in ("first", "second")]

    past = context_as_of(runtime, runtime.get_instance(uuid), steps[1])
    runtime.close()

    assert (past.before, past.after) == ({"note": "first"}, {"note": "second"})


@pytest.mark.parametrize("record_subjects", [True, False])
def test_a_run_replays_and_another_key_is_a_difference(database, open_runtime, record_subjects):
    runtime = open_runtime(database, record_subjects=record_subjects)
    add_stock_handlers(runtime)
    runtime.publish(ORDER)
    uuid = runtime.create_instance("order").uuid
    for subject in ({"text": "a"}, None, {"text": "b", "password": "hunter2-hunter2"}):
        runtime.trigger_event(uuid, "Note", subject)
    record = export_record(runtime, uuid)

    assert "hunter2" not in str(record)
    assert replay(record).verdict == "matched"
    assert replay(record, edited({"new.events.Note.saveAs": "remark"}, ORDER)).verdict == "differs"


def test_the_harness_keeps_it_too():
    run = Harness(ORDER).start()
    run.send("Note", "hello")

    assert run.context == {"note": "hello"}


def test_only_an_event_has_a_subject_to_keep():
    (error,) = validate(workflow({"new": {"onEnter": {"saveAs": "x", "targetState": "end"}}})).errors

    assert error.location == ("states", "new", "onEnter", "saveAs")


def test_timeouts_keep_what_the_loader_gives_and_one_that_fails_holds_up_no_other(runtime, clock):
    loaded = []

    @runtime.subject("order")
    def load(instance):
        loaded.append(instance.key)
        return {"id": int(instance.key)}

    runtime.publish(workflow({"new": accepts(Lapse={"timeout": {"afterHours": 1}, "saveAs": "order"})}))
    orders = [runtime.create_instance("order", key=key).uuid for key in ("1", "broken", "2")]
    clock.advance(hours=1)

    runtime.process_expired_workflows()

    contexts = [runtime.get_instance(uuid).context for uuid in orders]
    assert contexts == [{"order": {"id": 1}}, {}, {"order": {"id": 2}}]
    assert sorted(loaded) == ["1", "2", "broken"]
