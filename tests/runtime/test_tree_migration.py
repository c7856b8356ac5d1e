"""A migration maps a whole configuration, with its timers, incidents and history states."""

import json
import random
from contextlib import suppress
from itertools import islice

import pytest
from click.testing import CliRunner

from statedeck import Definition, InvalidArgumentError, engine
from statedeck.cli import main
from statedeck.engine import migration, timers_of
from statedeck.engine.placement import NowhereToGo, destinations
from statedeck.engine.routes import active_of
from statedeck.operations.instances.mapping_form import MappingForm
from statedeck_web import create_app
from tests.engine.support import NOBODY, NOW, Script
from tests.runtime.support import accepts, workflow
from tests.runtime.trees import HOUR, incidents_of, inside, review, step, timers

FLAT = {"checking": accepts(Escalate=step(to="closed", hours=24))}
REVIEW = review({"Remind": step(hours=2)}, Escalate=step(to="closed", hours=24))


@pytest.fixture
def migrate(runtime):
    """Gives the reason why the instance was skipped, or None if it moved."""

    def migrate(states, **mapping):
        version = runtime.publish(workflow(states)).definition.version
        result = runtime.migrate_instances("order", 1, version, state_mapping=mapping)
        assert result.failed == []
        return result.skipped[0].reason if result.skipped else None

    return migrate


def renamed(states, **names):
    text = json.dumps(states)
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    return json.loads(text)


def test_a_flat_state_becomes_a_state_in_each_region(start, migrate, clock):
    order, began = start(FLAT), clock.now()
    clock.advance(hours=1)

    assert migrate(REVIEW, checking=["reading", "scanned"]) is None

    instance = order.get_instance()
    assert (instance.current_state, instance.active_states) == ("review", ["reading", "scanned"])
    assert set(instance.entered_at.values()) == {began}
    assert timers(order) == {("review", "Escalate"): 24, ("reading", "Remind"): 2}
    assert order.get_history()[0].trigger_metadata["stateMapping"] == {"checking": ["reading", "scanned"]}
    assert order.trigger_event("Read").active_states == ("read", "scanned")


def test_a_parent_takes_all_that_is_inside_it_to_a_flat_state(runtime, start, migrate, clock):
    order, began = start(REVIEW), clock.now()
    runtime.postpone_timeout(order.uuid, began + 30 * HOUR, event="Escalate")
    clock.advance(hours=1)
    order.trigger_event("Scan")

    assert migrate(FLAT, review="checking") is None

    instance = order.get_instance()
    assert (instance.current_state, instance.configuration) == ("checking", None)
    assert (instance.last_transition_at, instance.expires_at) == (began, began + 30 * HOUR)
    assert runtime.store.find_instance_uuids("order", 2, 5, states=["legal"]) == []


def with_region(**finance):
    states = review()
    states["review"]["states"]["finance"] = inside({"costing": finance, "costed": {}})
    return states


def with_hook(name, **hook):
    states = review()
    states["review"]["states"][name].update(hook)
    return states


def without_security():
    states = review()
    del states["review"]["states"]["security"]
    return states


def finishing():
    states = with_hook("legal", onDone=step("log"))
    states["review"]["states"]["legal"]["states"]["read"] = {"final": True}
    return states


@pytest.mark.parametrize(
    ("target", "mapping", "outcome"),
    [
        (with_region(), {}, 'no state in the region "finance" of "review"'),
        (with_region(), {"review": ["review", "costed"]}, ["reading", "scanning", "costed"]),
        (with_region(), {"reading": ["read", "costing"]}, ["read", "scanning", "costing"]),
        (without_security(), {}, 'has no state "scanning"'),
        (without_security(), {"security": "review"}, ["reading"]),
        (renamed(review(), review="checks", legal="law"), {}, ["reading", "scanning"]),
        (review(Note=step()), {"review": "closed"}, ["closed"]),
        (review(Note=step()), {"legal": "read"}, ["read", "scanning"]),
        (review(Note=step()), {"reading": "closed"}, '"closed" and "scanning" cannot be active together'),
        (review(Note=step()), {"reading": "legal"}, 'no state in the region "legal"'),
        ({"review": accepts(Close=step(to="closed"))}, {}, ["review"]),
        (with_hook("legal", onEnter=step("log")), {}, '"legal" has an onEnter'),
        (finishing(), {"reading": "read"}, '"legal" has an onDone that would be due'),
    ],
)
def test_the_states_must_come_to_a_whole_configuration(start, migrate, target, mapping, outcome):
    order = start(review())

    reason = migrate(target, **mapping)

    if isinstance(outcome, str):
        assert (outcome in reason, order.get_instance().definition_version) == (True, 1), reason
    else:
        assert (reason, order.get_instance().active_states) == (None, outcome)


def test_entry_commands_that_have_run_are_no_obstacle(start, migrate, called):
    start(with_hook("legal", onEnter=step("log")))

    assert (migrate(with_hook("legal", onEnter=step("log", "charge"))), called) == (None, ["log"])


@pytest.mark.parametrize(
    ("new", "fault"),
    [
        (["reading", "read"], "cannot be active together"),
        ([], "or to lists"),
        (["read", "scaned"], "Did you mean"),
    ],
)
def test_a_mapping_that_can_never_work_is_refused(start, migrate, new, fault):
    start(FLAT)

    with pytest.raises(InvalidArgumentError, match=fault):
        migrate(REVIEW, checking=new)


def test_timers_are_kept_changed_opened_and_closed_one_by_one(runtime, start, migrate, clock):
    legal = {"Remind": step(hours=2), "Chase": step(hours=5), "Gone": step(hours=7), "Held": step(hours=8)}
    order, began = start(review(legal, Escalate=step(to="closed", hours=24))), clock.now()
    clock.advance(hours=3)
    runtime.process_expired_workflows()
    runtime.postpone_timeout(order.uuid, began + 40 * HOUR, event="Held")
    order.trigger_event("Scan")
    order.trigger_event("Rescan")
    legal = {"Remind": step(hours=1), "Pursue": step(hours=5), "Held": step(hours=1)}

    migrate(
        renamed(
            review(legal, {"New": step(hours=6)}, Escalate=step(to="closed", hours=2)), reading="studying"
        ),
        reading="studying",
    )

    assert timers(order) == {
        ("review", "Escalate"): 2,
        ("studying", "Remind"): 4,
        ("studying", "Pursue"): 5,
        ("studying", "Held"): 40,
        ("scanning", "New"): 9,
    }
    assert runtime.process_expired_workflows().processed == 1


def test_a_postponement_follows_a_timeout_that_moves_up_to_a_new_parent(runtime, start, migrate, clock):
    order = start(FLAT)
    runtime.postpone_timeout(order.uuid, until := clock.now() + 50 * HOUR)

    migrate({"open": inside({"checking": {}}, Escalate=step(to="closed", hours=24))})

    [timer] = timers_of(runtime.get_definition("order"), order.get_instance())
    assert (timer.state, timer.expires_at) == ("open", until)


def test_an_incident_follows_its_state(runtime, start, migrate):
    states = review(None, {"Go": step("crash")})
    order = start(states)
    with pytest.raises(ConnectionError):
        order.trigger_event("Go")

    migrate(renamed(states, scanning="probing"), scanning="probing")

    assert incidents_of(runtime, order) == [("raised", "probing", "Go")]


@pytest.mark.parametrize(
    ("kind", "mapping", "resumes_in"),
    [
        ("deep", {"read": "studied", "last": "latest"}, ["studied", "scanning"]),
        ("deep", {"last": "latest"}, ["reading", "scanning"]),
        ("deep", {"read": "studied"}, ["reading", "scanning"]),
        ("shallow", {"read": "studied", "last": "latest"}, ["reading", "scanning"]),
    ],
)
def test_what_a_history_state_remembers_is_mapped_too(start, migrate, kind, mapping, resumes_in):
    states = review(Hold=step(to="held")) | {"held": accepts(Resume=step(to="last"))}
    states["review"]["states"]["last"] = {"history": "deep"}
    order = start(states)
    order.trigger_event("Read")
    order.trigger_event("Hold")

    assert migrate(renamed(states, read="studied", last="latest", deep=kind), **mapping) is None

    assert list(order.trigger_event("Resume").active_states) == resumes_in


def test_any_active_state_selects_or_excludes_an_instance(runtime, start):
    order = start(review())
    runtime.publish(workflow(review(Note=step())))

    def moved(**options):
        return len(runtime.migrate_instances("order", 1, 2, dry_run=True, **options).migrated)

    for chosen in ({}, {"instance_uuids": [order.uuid]}):
        assert [moved(states=[name], **chosen) for name in ("legal", "scanning", "read")] == [1, 1, 0]
        assert moved(exclude_states=["security"], **chosen) == 0


def test_a_kept_value_that_another_region_newly_reads_holds_the_instance_back(start, migrate):
    def asking(field, **security):
        form = {"input": {"type": "object", "required": [field]}, "saveAs": "order", "targetState": "review"}
        return {"new": accepts(Submit=form)} | review(None, security)

    start(asking("amount")).trigger_event("Submit", {"amount": 1})

    assert "context.order.total" in migrate(
        asking("total", Pay=step() | {"guard": {"name": "big", "when": "context.order.total > 1"}})
    )


def test_a_reminder_that_fired_in_a_tree_does_not_restart_the_timer_that_is_left(
    runtime, start, migrate, clock
):
    order, began = start(review(Remind=step(hours=2), Escalate=step(to="closed", hours=24))), clock.now()
    clock.advance(hours=2)
    runtime.process_expired_workflows()
    migrate(FLAT, review="checking")

    runtime.publish(workflow({"checking": accepts(Escalate=step(to="closed", hours=10))}))
    runtime.migrate_instances("order", 2, 3)

    assert order.get_instance().expires_at == began + 10 * HOUR


def any_tree(chance):
    names = iter(chance.sample("abcdefghijklmnop", 16))

    def states(depth):
        return {name: body(depth) for name in islice(names, chance.randint(1, 3 if depth else 2))}

    def body(depth):
        timed = accepts(
            **{
                event: step(hours=chance.randint(1, 2))
                for event in chance.sample("XYZ", chance.randint(1, 2))
            }
        )
        children = states(depth + 1) if depth < 2 and chance.random() < 0.6 else {}
        return timed | ({"states": children, "parallel": chance.random() < 0.5} if children else {})

    return Definition.from_valid(workflow(states(0)))


def test_any_mapping_gives_a_whole_configuration_with_every_timer_or_is_refused():
    chance, moves = random.Random(1), 0
    for _ in range(600):
        source, target = any_tree(chance), any_tree(chance)
        goals = [list(active_of(target, (name,)).leaves) for name in target.states] + list(target.states)
        mapping = {name: chance.choice(goals) for name in source.states if chance.random() < 0.4}
        instance, _ = engine.new_instance(source, "id", None, {}, {}, NOBODY, NOW)
        form = MappingForm(source, target)
        for state in form.states:
            form.row(state.name, destinations(mapping, state.name))

        with suppress(NowhereToGo):
            moved = migration.migrate(source, target, instance, mapping, {}, NOBODY, Script()).instance
            moves += 1
            assert engine.fits(target, moved)
            assert [(each.state, each.event) for each in timers_of(target, moved) if each.expires_at] == [
                (name, event.name)
                for name in moved.entered_at
                for event in target.states[name].timeout_events
            ]
    assert 100 < moves < 500


def test_the_command_line_and_the_api_take_a_state_for_each_region(open_runtime, sqlite_url):
    runtime = open_runtime(sqlite_url)
    runtime.publish(workflow(FLAT))
    runtime.create_instance("order")
    runtime.publish(workflow(REVIEW))
    pairs = ["--map", "checking", "read", "--map", "checking", "scanning"]
    body = {"fromVersion": 1, "toVersion": 2, "stateMapping": {"checking": ["read", "scanning"]}}

    planned = CliRunner().invoke(
        main, ["migrate", "order", "--db", sqlite_url, "--from", "1", "--to", "2", "--dry-run", *pairs]
    )
    answer = (
        create_app(runtime, open_to_hosts=[]).test_client().post("/api/definitions/order/migrate", json=body)
    )

    assert '"checking" to "read", "scanning"' in planned.output
    assert answer.json["migrated"][0]["activeStates"] == ["read", "scanning"]
