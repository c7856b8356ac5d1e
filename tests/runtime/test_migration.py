from datetime import timedelta

import pytest

from statedeck import (
    DefinitionConflictError,
    InvalidArgumentError,
    MigrationInterruptedError,
    UnknownWorkflowError,
)
from statedeck.data import apply_changes
from tests.runtime.support import NO_SUCH_UUID, accepts, on_enter, step, steps_of, workflow

V1 = {
    "open": accepts(
        Hold=step(to="held"), Drop=step(to="legacy"), Pay=step(to="paid"), Expire=step(to="expired", hours=48)
    ),
    "held": accepts(Release=step(to="open")),
    "legacy": accepts(Release=step(to="open")),
}
V2 = {
    "open": {"context": {"fresh": True}}
    | accepts(Hold=step(to="waiting"), Expire=step(to="expired", hours=24)),
    "waiting": accepts(Release=step(to="open"), Expire=step(to="expired", hours=10)),
    "paid": on_enter("charge"),
}


@pytest.fixture
def make(runtime, called):
    """Starts an instance on version 1, and sends it these events."""
    runtime.publish(workflow(V1))

    def make(*events, **options):
        handle = runtime.get_handle(runtime.create_instance("order", **options).uuid)
        for event in events:
            handle.trigger_event(event)
        return handle

    return make


@pytest.fixture
def migrate(runtime):
    def migrate(states=V2, /, **options):
        runtime.publish(workflow(states))
        return runtime.migrate_instances("order", 1, 2, **options)

    return migrate


def uuids(entries):
    return [entry.uuid for entry in entries]


def test_a_move_relabels_the_instance_and_runs_nothing(make, migrate, clock, called, observed):
    order = make(context={"total": 5})
    before = order.get_instance()
    clock.advance(hours=3)

    result = migrate(actor="ana", reason="Shorter wait")

    after, (record,) = order.get_instance(), order.get_history()
    deadline = before.created_at + timedelta(hours=24)
    assert [(m.uuid, m.from_state, m.to_state, m.expires_at) for m in result.migrated] == [
        (order.uuid, "open", "open", deadline)
    ]
    assert (result.dry_run, result.skipped, result.failed, result.warnings) == (False, [], [], [])
    assert (after.definition_version, after.version, after.expires_at) == (2, 1, deadline)
    assert (after.last_transition_at, after.updated_at) == (before.last_transition_at, clock.now())
    assert (after.context, called) == ({"total": 5}, [])
    assert steps_of(order) == [("open", "$migrated", "open", "success")]
    assert record.trigger_metadata == {"source": "migration", "fromVersion": 1, "toVersion": 2}
    assert (record.definition_version, record.actor, record.reason) == (2, "ana", "Shorter wait")
    assert (observed[-1].trigger_event, observed[-1].transition_uuid) == ("$migrated", record.transition_uuid)


def test_instances_can_move_down_again(make, migrate, runtime):
    order = make("Hold")
    migrate(state_mapping={"held": "waiting"})

    runtime.migrate_instances("order", 2, 1, state_mapping={"waiting": "held"})

    instance = order.get_instance()
    assert (instance.current_state, instance.definition_version, instance.expires_at) == ("held", 1, None)


def test_the_old_version_need_not_exist(make, runtime):
    assert runtime.migrate_instances("order", 7, 1).migrated == []


def test_one_that_has_waited_past_the_new_timeout_fires_once(make, migrate, runtime, clock):
    order = make()
    clock.advance(hours=30)

    migrate()

    assert [runtime.process_expired_workflows().processed for _ in range(2)] == [1, 0]
    assert order.get_instance().current_state == "expired"


def test_each_skip_has_its_reason(make, migrate, runtime):
    gone, entered, left_out, moved = make("Drop"), make("Pay"), make("Hold"), make()
    runtime.publish(workflow(V1, name="other"))
    other = runtime.create_instance("other")
    migrate(instance_uuids=[moved.uuid])
    chosen = [NO_SUCH_UUID, "nonsense", other.uuid, moved.uuid, left_out.uuid, gone.uuid, entered.uuid]

    result = migrate(instance_uuids=[*chosen, gone.uuid.upper()], exclude_states=["held"])

    assert (uuids(result.skipped), result.migrated, result.next_cursor) == (chosen, [], None)
    assert [each.reason for each in result.skipped] == [
        "It does not exist.",
        "It does not exist.",
        'It belongs to workflow "other".',
        "It is on version 2, not 1.",
        'State "held" is left out of this migration.',
        'Version 2 has no state "legacy".',
        'State "paid" has an onEnter in version 2, which a migration cannot run.',
    ]


def test_filters_choose_the_candidates_and_finished_ones_count(make, migrate):
    expired, held, _ = make("Expire"), make("Hold"), make()

    result = migrate(
        states=["expired", "held", "open"], exclude_states=["open"], state_mapping={"held": "open"}
    )

    assert (uuids(result.migrated), result.skipped) == (sorted([expired.uuid, held.uuid]), [])


def test_a_limit_pages_by_ascending_uuid(make, migrate):
    stuck = sorted(make("Drop").uuid for _ in range(5))

    first = migrate(limit=3)
    rest = migrate(limit=3, cursor=first.next_cursor)

    assert (uuids(first.skipped), first.next_cursor) == (stuck[:3], stuck[2])
    assert (uuids(rest.skipped), rest.next_cursor) == (stuck[3:], None)
    chosen = migrate(instance_uuids=stuck[::-1], limit=2)
    assert (uuids(chosen.skipped), chosen.next_cursor) == ([stuck[4], stuck[3]], None)


def test_bad_arguments_are_refused_before_any_instance_is_touched(make, migrate, runtime):
    order = make()
    refusals = [
        ({"states": []}, "states is empty"),
        ({"states": "open"}, "list of strings"),
        ({"exclude_states": [1]}, "list of strings"),
        ({"instance_uuids": order.uuid}, "list of strings"),
        ({"cursor": ""}, "cursor must be"),
        ({"cursor": NO_SUCH_UUID, "instance_uuids": []}, "cursor must be"),
        ({"limit": 0}, "limit must be"),
        ({"state_mapping": {"held": "wating"}}, 'Did you mean "waiting"'),
        ({"state_mapping": {"held": "paid"}}, "has an onEnter"),
        ({"state_mapping": ["held"]}, "must map"),
        ({"transform_context": {}}, "must be callable"),
    ]
    for options, message in refusals:
        with pytest.raises(InvalidArgumentError, match=message):
            migrate(**options)
    for versions in ((1, 1), (0, 2), (1, True), (1, "2")):
        with pytest.raises(InvalidArgumentError, match="ersion"):
            runtime.migrate_instances("order", *versions)
    for arguments in (("ordr", 1, 2), ("order", 1, 3)):
        with pytest.raises(UnknownWorkflowError):
            runtime.migrate_instances(*arguments)

    assert order.get_instance().version == 0


def test_a_registered_version_that_clashes_refuses_the_migration(make, runtime):
    runtime.publish(workflow(V2))
    runtime.register(workflow(V1, version=2))

    with pytest.raises(DefinitionConflictError):
        runtime.migrate_instances("order", 1, 2)


def test_missing_handlers_only_warn(make, runtime):
    order = make()
    runtime.register(workflow({"open": accepts(Go=step("unheardOf", to="done"))}, version=2))

    result = runtime.migrate_instances("order", 1, 2)

    assert uuids(result.migrated) == [order.uuid]
    assert result.warnings == ['Version 2 names handlers that are not registered: "unheardOf".']


def test_a_transformed_context_can_be_rebuilt_from_history(make, migrate):
    order = make(context={"total": 5, "old": 1}, metadata={"region": "eu"})

    def transform(context, instance):
        with pytest.raises(TypeError):
            instance.context["total"] = 0
        return {"cents": context.pop("total") * 100, "region": instance.metadata["region"], **context}

    migrate(transform_context=transform)

    rebuilt = {"total": 5, "old": 1}
    apply_changes(rebuilt, order.get_history()[0].details.entry_changes)
    assert rebuilt == order.get_instance().context == {"cents": 500, "region": "eu", "old": 1}


def test_a_bad_transform_fails_only_its_instance(make, migrate, runtime):
    answers = {
        "fine": lambda context, _: context,
        "none": lambda *_: None,
        "list": lambda *_: [],
        "nan": lambda *_: {"x": float("nan")},
        "raises": lambda context, _: int(context["apiKey"]),
        "reenters": lambda _, instance: runtime.trigger_event(instance.uuid, "Hold"),
    }
    orders = {key: make(key=key, context={"apiKey": "sk-live-123"}) for key in answers}

    result = migrate(transform_context=lambda context, instance: answers[instance.key](context, instance))

    assert (uuids(result.migrated), len(result.failed)) == ([orders["fine"].uuid], 5)
    assert [order.get_instance().version for order in orders.values()] == [1, 0, 0, 0, 0, 0]
    assert "sk-live-123" not in str(result.failed)


def test_a_busy_instance_fails_alone_and_a_dry_run_does_not_wait_for_it(
    database, runtime, open_runtime, gate, background
):
    states = {"open": accepts(Slow=step("wait"))}
    runtime.publish(workflow(states))
    busy, free = runtime.create_instance("order"), runtime.create_instance("order")
    runtime.publish(workflow(states, description="Again"))
    background(runtime.trigger_event, busy.uuid, "Slow")
    gate.wait_for()
    impatient = open_runtime(database, lock_timeout=timedelta(milliseconds=50))

    assert len(impatient.migrate_instances("order", 1, 2, dry_run=True).migrated) == 2
    result = impatient.migrate_instances("order", 1, 2)

    assert (uuids(result.migrated), uuids(result.failed)) == ([free.uuid], [busy.uuid])
    assert "busy" in result.failed[0].error


def test_a_dry_run_plans_the_same_moves_and_changes_nothing(make, migrate, observed):
    order, _, seen = make("Hold"), make("Drop"), []
    before, told = order.get_instance(), len(observed)
    options = {
        "state_mapping": {"held": "waiting"},
        "transform_context": lambda c, i: seen.append(i.uuid) or c,
    }

    planned = migrate(dry_run=True, **options)

    assert (planned.dry_run, order.get_instance(), len(observed), seen) == (True, before, told, [order.uuid])
    done = migrate(**options)
    assert (planned.migrated, planned.skipped) == (done.migrated, done.skipped)


def test_a_move_clears_a_failing_timeout(runtime, called, migrate, clock):
    runtime.publish(workflow({"open": accepts(Expire=step("crash", to="expired", hours=1))}))
    order = runtime.create_instance("order")
    clock.advance(hours=1)
    assert runtime.process_expired_workflows().failed

    migrate()

    assert runtime.get_instance(order.uuid).timeout_retry is None


def test_a_postponement_does_not_follow_to_another_timeout(make, migrate, runtime, clock):
    started, until = clock.now(), clock.now() + timedelta(days=9)
    kept, mapped, entered_again = make(), make(), make()
    for order in (kept, mapped, entered_again):
        runtime.postpone_timeout(order.uuid, until)
    entered_again.trigger_event("Hold")
    entered_again.trigger_event("Release")

    migrate(instance_uuids=[mapped.uuid], state_mapping={"open": "waiting"})
    migrate()

    assert [order.get_instance().expires_at for order in (kept, mapped, entered_again)] == [
        until,
        started + timedelta(hours=10),
        started + timedelta(hours=24),
    ]


def test_a_fixed_time_is_worked_out_from_the_new_context(make, migrate, clock):
    dated, undated = make(context={"old": "2031-05-01T00:00:00Z"}), make()
    states = {"open": accepts(Expire={"targetState": "expired", "timeout": {"at": "context.due"}})}

    result = migrate(states, transform_context=lambda context, _: {"due": context["old"]} if context else {})

    assert dated.get_instance().expires_at.isoformat() == "2031-05-01T00:00:00+00:00"
    assert uuids(result.failed) == [undated.uuid]
    assert "context.due" in result.failed[0].error


@pytest.mark.parametrize("fault", ["raises", "repeats"])
def test_an_interrupted_listing_can_be_resumed(make, migrate, runtime, monkeypatch, fault):
    orders = sorted(make().uuid for _ in range(3))

    def list_badly(*_, after, **__):
        if after and fault == "raises":
            raise OSError("The connection broke.")
        return orders[:2]

    with monkeypatch.context() as patch, pytest.raises(MigrationInterruptedError) as raised:
        patch.setattr(runtime.store, "find_instance_uuids", list_badly)
        migrate()

    partial = raised.value.result
    assert (uuids(partial.migrated), partial.next_cursor) == (orders[:2], orders[1])
    assert raised.value.cause is not None
    assert uuids(migrate(cursor=partial.next_cursor).migrated) == orders[2:]
