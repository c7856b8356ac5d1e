"""The keys and metadata that a `start` gives its children."""

import pytest

from statedeck import ExpressionError, WorkflowError
from statedeck.operations.reporting.documents import to_document
from tests.durable.support import RUNS, WAITS, queue, settle, starts
from tests.runtime.support import accepts, race


def named(name="spawn", **fields):
    command = starts(name=name)
    return command | {"start": command["start"] | fields}


def on_go(*commands):
    return {"open": accepts(Go={"commands": list(commands)})}


@pytest.mark.parametrize("send", [lambda order: order.trigger_event("Go"), queue], ids=["sent", "queued"])
def test_each_child_gets_its_key_and_metadata(runtime, family, send):
    command = named(key="item", metadata={"seat": "item", "show": "context.show"})
    order, _ = family(on_go(command, {"name": "log"}), RUNS, ["A1", 7], show="Tosca")

    send(order)
    settle(runtime)

    assert [(each.key, each.metadata) for each in runtime.get_children(order.uuid)] == [
        ("A1", {"seat": "A1", "show": "Tosca"}),
        ("7", {"seat": 7, "show": "Tosca"}),
    ]


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (["a", "a"], 'Two children would have the key "a"'),
        (["taken"], 'An instance of "item" already has the key "taken"'),
        ([None], "A key is text or a whole number, and this is null"),
        ([" "], "A key must not be blank"),
    ],
)
def test_a_key_that_cannot_be_had_names_the_command_and_starts_nothing(runtime, family, items, words):
    order, _ = family(on_go(named(key="item"), {"name": "log"}), WAITS, items)
    runtime.create_instance("item", key="taken")

    with pytest.raises(ExpressionError, match=f'Command "spawn".*{words}'):
        order.trigger_event("Go")

    assert runtime.get_children(order.uuid) == []
    assert [each.handler for each in runtime.get_failed_attempts(order.uuid)] == ["spawn"]


def test_two_commands_cannot_give_one_key(family):
    order, _ = family(on_go(named(key="item"), named("again", key="item")), WAITS, ["a"])

    with pytest.raises(ExpressionError, match=r'Command "again".*Two children'):
        order.trigger_event("Go")


def test_of_two_parents_that_race_for_a_key_one_is_told_why(runtime, family):
    first, _ = family(on_go(named(key="item")), WAITS, ["a"])
    second = runtime.get_handle(runtime.create_instance("order", {"items": ["a"]}).uuid)

    outcomes = race(lambda: first.trigger_event("Go"), lambda: second.trigger_event("Go"))

    (refused,) = [each for each in outcomes if isinstance(each, WorkflowError)]
    assert 'already has the key "a"' in str(refused)


def test_a_secret_stays_masked_in_metadata_and_cannot_be_a_key(runtime, family):
    secret = "hunter2-hunter2"
    events = {
        "Go": {"commands": [named(metadata={"note": "context.password"})]},
        "Leak": {"commands": [named("leak", key="context.password")]},
    }
    order, _ = family({"open": accepts(**events)}, RUNS, [1], password=secret)

    order.trigger_event("Go")
    with pytest.raises(ExpressionError, match="holds a secret") as refusal:
        order.trigger_event("Leak")

    (child,) = runtime.get_children(order.uuid)
    assert child.metadata == {"note": secret}
    assert secret not in str(to_document(runtime, child)) + str(refusal.value)
