"""Starting instances, with and without a business key."""

from datetime import timedelta

import pytest

from statedeck import DuplicateKeyError, Instance, InvalidArgumentError, UnknownWorkflowError
from tests.runtime.support import accepts, on_enter, race, step, steps_of, workflow


def test_a_new_instance_waits_in_the_initial_state_with_no_history(runtime, clock, observed):
    runtime.register(workflow({"new": accepts(Expire=step(to="gone", hours=2))}, version=3))
    now = clock.now()

    order = runtime.create_instance("order", {"total": 5}, {"shop_id": 7}, {"via": "web"}, key="ORD-1")

    assert order == Instance(
        uuid=order.uuid,
        key="ORD-1",
        workflow_name="order",
        current_state="new",
        version=0,
        definition_version=3,
        expires_at=now + timedelta(hours=2),
        timeout_retry=None,
        last_transition_at=now,
        context={"total": 5},
        metadata={"shop_id": 7},
        created_at=now,
        updated_at=now,
    )
    assert runtime.get_instance(order.uuid) == runtime.find_by_key("order", "ORD-1") == order
    assert runtime.get_history(order.uuid) == []
    assert [(e.from_state, e.trigger_event, e.state, e.trigger_metadata) for e in observed] == [
        (None, None, "new", {"via": "web"})
    ]


def test_the_callers_context_replaces_the_initial_states_key_by_key(start):
    defaults = {"address": {"city": "Oslo", "zip": "0150"}, "tries": 0}

    order = start({"new": {"context": defaults}}, context={"address": {"city": "Lima"}})

    assert order.get_instance().context == {"address": {"city": "Lima"}, "tries": 0}


def test_the_runtime_shares_nothing_with_its_caller_or_the_definition(runtime):
    runtime.register(workflow({"new": {"context": {"notes": []}}}))
    context, metadata = {"lines": [1]}, {"tags": ["a"]}
    order = runtime.create_instance("order", context, metadata)

    context["lines"].append(2)
    metadata["tags"].append("b")
    order.context["notes"].append("edited")

    stored = runtime.get_instance(order.uuid)
    assert (stored.context, stored.metadata) == ({"notes": [], "lines": [1]}, {"tags": ["a"]})
    assert runtime.create_instance("order").context == {"notes": []}


def test_creation_returns_the_instance_as_its_chain_leaves_it(runtime, called):
    runtime.register(workflow({"new": on_enter("decline", to="paid", error="unpaid")}))

    order = runtime.create_instance("order")

    assert (order.current_state, order.version, order.context) == ("unpaid", 1, {"decline": 1})
    assert runtime.get_instance(order.uuid) == order
    assert steps_of(runtime.get_handle(order.uuid)) == [("new", "onEnter", "unpaid", "failure")]


def test_an_exception_in_the_first_chain_leaves_only_a_failed_attempt(runtime, start, seen, observed):
    with pytest.raises(ConnectionError):
        start({"new": on_enter("look", "crash")}, key="ORD-1")

    uuid = seen[0].instance_uuid
    assert (runtime.get_instance(uuid), runtime.find_by_key("order", "ORD-1"), observed) == (None, None, [])
    assert [(each.event_name, each.handler) for each in runtime.get_failed_attempts(uuid)] == [
        (None, "crash")
    ]


def test_an_unknown_workflow_is_refused_with_the_nearest_name(runtime):
    runtime.register(workflow({"new": {}}))

    with pytest.raises(UnknownWorkflowError, match='Did you mean "order"') as refusal:
        runtime.create_instance("ordre")

    assert refusal.value.workflow_name == "ordre"


def test_a_duplicate_key_runs_no_command_and_names_the_instance_that_has_it(runtime, start, called):
    first = start({"new": on_enter("charge")}, key="ORD-1")

    with pytest.raises(DuplicateKeyError) as refusal:
        runtime.create_instance("order", key="ORD-1")

    assert refusal.value.workflow_instance_uuid == first.uuid
    assert called == ["charge"]


def test_racing_creations_with_one_key_run_the_commands_once(runtime, called):
    runtime.register(workflow({"new": on_enter("charge")}))

    outcomes = race(*[lambda: runtime.create_instance("order", key="ORD-1")] * 4)

    assert sorted(type(each).__name__ for each in outcomes) == ["DuplicateKeyError"] * 3 + ["Instance"]
    assert called == ["charge"]


def test_a_command_cannot_take_the_key_that_is_being_created(runtime, start):
    runtime.command("again")(lambda subject, ctx: runtime.create_instance("order", key=ctx.key))

    with pytest.raises(DuplicateKeyError):
        start({"new": on_enter("again")}, key="ORD-1")


def test_a_key_is_exact_and_belongs_to_one_workflow(runtime):
    for name in ("order", "eu/refund #2"):
        runtime.register(workflow({"new": {}}, name))
    pairs = [("order", key) for key in ("a%2Fb +1", "A%2FB +1", "a%2Fb +1 ", "é" * 200)]
    pairs.append(("eu/refund #2", "a%2Fb +1"))

    created = [runtime.create_instance(name, key=key) for name, key in pairs]

    assert [runtime.find_by_key(name, key) for name, key in pairs] == created
    assert runtime.find_by_key("order", "a%") is runtime.find_by_key("order", "a\x00") is None


@pytest.mark.parametrize("database", ["memory"], indirect=True)
@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ({"key": " "}, "must not be blank"),
        ({"key": 17}, "must be text"),
        ({"key": "a\nb"}, "control character"),
        ({"key": "é" * 201}, "limit of 200"),
        ({"context": []}, "context must be an object"),
        ({"metadata": "a"}, "metadata must be an object"),
        ({"actor": ""}, "actor must not be blank"),
    ],
)
def test_a_bad_argument_is_named(start, called, argument, words):
    with pytest.raises(InvalidArgumentError, match=words):
        start({"new": on_enter("charge")}, **argument)

    assert called == []
