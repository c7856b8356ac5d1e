"""Registering and publishing definitions, and which version an instance follows."""

import json

import pytest

from statedeck import (
    DefinitionConflictError,
    IncompatibleDefinitionError,
    InvalidArgumentError,
    Runtime,
    UnknownWorkflowError,
    WorkflowDefinitionError,
)
from tests.runtime.support import accepts, race, step, workflow


def leading_to(target, name="order", **root):
    return workflow({"new": accepts(Go=step(to=target))}, name, **root)


def stored_versions(runtime, name="order"):
    return [each.version for each in runtime.list_definition_versions(name)]


def test_registering_touches_no_database(tmp_path):
    path = tmp_path / "order.json"
    path.write_text(json.dumps(leading_to("a")))

    assert Runtime(f"sqlite:///{tmp_path / 'shop.db'}").register(path).name == "order"

    assert list(tmp_path.iterdir()) == [path]


def test_a_name_is_registered_once_and_a_refusal_registers_nothing(runtime):
    with pytest.raises(WorkflowDefinitionError, match="version must be"):
        runtime.register(leading_to("a", version=0))
    runtime.register(leading_to("a"))

    with pytest.raises(WorkflowDefinitionError, match="already registered"):
        runtime.register(leading_to("b", version=2))

    assert runtime.create_instance("order").definition_version == 1


def test_processes_that_start_at_once_store_a_definition_once(runtime, database, open_runtime):
    other = open_runtime(database)
    for each in (runtime, other):
        each.register(leading_to("a"))

    assert race(runtime.initialize, runtime.initialize, other.initialize) == [None] * 3

    assert stored_versions(runtime) == [1]


def test_a_workflow_registered_after_the_first_call_is_stored_too(runtime):
    runtime.initialize()
    runtime.register(leading_to("a"))

    assert runtime.create_instance("order").current_state == "new"


def test_an_initialization_that_was_rolled_back_is_done_again(runtime):
    runtime.register(leading_to("a"))
    with pytest.raises(ZeroDivisionError), runtime.transaction():
        runtime.create_instance("order")
        raise ZeroDivisionError
    assert stored_versions(runtime) == []

    runtime.create_instance("order")

    assert stored_versions(runtime) == [1]


def test_a_version_that_was_rolled_back_is_forgotten(runtime):
    with pytest.raises(ZeroDivisionError), runtime.transaction():
        runtime.publish(leading_to("withdrawn"))
        runtime.create_instance("order")
        raise ZeroDivisionError

    runtime.publish(leading_to("kept"))

    assert runtime.trigger_event(runtime.create_instance("order").uuid, "Go").to_state == "kept"


@pytest.mark.parametrize("changed", [leading_to("b"), leading_to("a", versionPolicy="latest")])
def test_changed_rules_under_one_version_refuse_only_that_workflows_new_instances(
    runtime, database, open_runtime, changed
):
    runtime.publish(leading_to("a"), actor="ana")
    running = runtime.create_instance("order")
    deployed = open_runtime(database)
    deployed.register(changed)
    deployed.register(leading_to("a", "refund"))

    for call in (deployed.initialize, lambda: deployed.create_instance("order")):
        with pytest.raises(DefinitionConflictError, match=r'stored by ana .* "version" to 2'):
            call()

    assert deployed.trigger_event(running.uuid, "Go").to_state == "a"
    assert deployed.create_instance("refund").current_state == "new"
    assert [problem.workflow_name for problem in deployed.catalog.problems()] == ["order"]


def test_old_code_starts_instances_on_the_newest_version_and_is_warned(
    runtime, database, open_runtime, caplog
):
    open_runtime(database).publish(leading_to("b", version=5))
    runtime.register(leading_to("a", version=2))

    assert runtime.create_instance("order").definition_version == 5
    assert "registered as version 2, but new instances use version 5" in caplog.text


def test_missing_handlers_are_logged_only_where_instances_need_them(
    runtime, called, database, open_runtime, caplog
):
    for name, policy in (("order", "pinned"), ("idle", "pinned"), ("moving", "latest")):
        runtime.publish(workflow({"new": accepts(Go=step("charge", to="a"))}, name, versionPolicy=policy))
        instance = runtime.create_instance(name)
        if name == "idle":
            runtime.trigger_event(instance.uuid, "Go")
    bare = open_runtime(database)

    bare.initialize()

    [problem] = bare.catalog.problems()
    assert (problem.workflow_name, '"charge"' in problem.message) == ("order", True)
    assert problem.message in caplog.text


def test_publishing_takes_the_next_number_unless_nothing_changed(runtime):
    outcomes = [runtime.publish(leading_to(target)) for target in ("a", "b", "b", "a")]
    outcomes.append(runtime.publish(leading_to("a", versionPolicy="latest")))

    assert [(each.definition.version, each.created) for each in outcomes] == [
        (1, True),
        (2, True),
        (2, False),
        (3, True),
        (4, True),
    ]


def test_a_numbered_version_can_be_repeated_but_never_changed(runtime):
    runtime.publish(leading_to("a", version=7))

    assert not runtime.publish(leading_to("a", version=7)).created
    assert runtime.publish(leading_to("a", version=8)).created
    with pytest.raises(DefinitionConflictError, match='"version" to 9'):
        runtime.publish(leading_to("b", version=8))
    with pytest.raises(DefinitionConflictError, match=r'version 8 is the current one.*remove "version"'):
        runtime.publish(leading_to("b", version=7))

    assert json.dumps(runtime.get_definition("order", 7).to_dict()) == json.dumps(leading_to("a", version=7))
    with pytest.raises(UnknownWorkflowError, match="has no version 6"):
        runtime.get_definition("order", 6)


def test_publishing_does_not_count_past_the_largest_version(runtime):
    runtime.publish(leading_to("a", version=2**53 - 1))

    with pytest.raises(WorkflowDefinitionError, match="version must be"):
        runtime.publish(leading_to("b"))


def test_racing_publishers_each_get_a_number(runtime):
    outcomes = race(*[lambda target=target: runtime.publish(leading_to(target)) for target in "abc"])

    assert sorted(each.definition.version for each in outcomes) == [1, 2, 3]


def test_publishing_refuses_unknown_handlers(runtime, called):
    with pytest.raises(WorkflowDefinitionError) as refusal:
        runtime.publish(workflow({"new": accepts(Go=step("charge", "refund", guard="sometimes"))}))

    assert [finding.path for finding in refusal.value.findings] == [
        "states.new.events.Go.guard",
        "states.new.events.Go.commands[1]",
    ]
    assert stored_versions(runtime) == []


@pytest.mark.parametrize(("argument", "name"), [({"actor": None}, "actor"), ({"note": "x" * 2_001}, "note")])
def test_publishing_names_a_bad_argument(runtime, argument, name):
    with pytest.raises(InvalidArgumentError, match=f"^{name} must be"):
        runtime.publish(leading_to("a"), **argument)


def test_a_pinned_instance_keeps_its_version_while_new_ones_get_the_newest(runtime, database, open_runtime):
    runtime.register(leading_to("a"))
    old = runtime.create_instance("order")

    open_runtime(database).publish(leading_to("b"))

    new = runtime.create_instance("order")
    assert [runtime.trigger_event(each.uuid, "Go").to_state for each in (old, new)] == ["a", "b"]
    assert [runtime.get_history(each.uuid)[0].definition_version for each in (old, new)] == [1, 2]


def test_under_latest_an_instance_adopts_the_current_version_at_its_next_write(runtime, start):
    order = start({"new": accepts(Go=step(to="a", hours=1))})
    before = order.get_instance()

    runtime.publish(workflow({"new": accepts(Go=step(to="b", hours=9))}, versionPolicy="latest"))

    assert order.get_instance() == before
    assert order.get_available_events()[0].target_state == "b"
    assert order.trigger_event("Go").to_state == "b"
    assert order.get_instance().definition_version == order.get_history()[0].definition_version == 2


def test_only_the_current_versions_policy_counts(runtime):
    runtime.publish(leading_to("a", versionPolicy="latest"))
    order = runtime.create_instance("order")
    runtime.publish(leading_to("b"))

    assert runtime.trigger_event(order.uuid, "Go").to_state == "a"


def test_an_instance_whose_state_the_latest_version_lacks_is_refused(runtime, start, clock):
    order = start({"new": accepts(Go=step(to="a", hours=1))})
    runtime.publish(workflow({"draft": {}}, versionPolicy="latest"))
    clock.advance(hours=1)

    with pytest.raises(IncompatibleDefinitionError) as refusal:
        order.trigger_event("Go")

    error = refusal.value
    assert (error.workflow_name, error.current_state, error.version) == ("order", "new", 2)
    assert [(each.error, each.attempts) for each in runtime.process_expired_workflows().failed] == [
        (str(error), 1)
    ]


def test_versions_are_listed_with_who_stored_them_and_their_active_instances(runtime, clock):
    began = clock.now()
    first = runtime.register(leading_to("a"))
    finished, *_waiting = [runtime.create_instance("order") for _ in range(3)]
    runtime.trigger_event(finished.uuid, "Go")
    later = clock.advance(days=1)
    second = runtime.publish(leading_to("b"), actor="ana", note="Go to b").definition

    assert [
        (v.version, v.content_hash, v.registered_at, v.active_instances, v.registered_by, v.note)
        for v in runtime.list_definition_versions("order")
    ] == [
        (1, first.content_hash, began, 2, "code", None),
        (2, second.content_hash, later, 0, "ana", "Go to b"),
    ]
