"""What a migration does to a deadline."""

from datetime import timedelta

import pytest

from tests.runtime.support import accepts, step, workflow

HOUR = timedelta(hours=1)


def reminding(state="open", event="Remind", **timeout):
    """Its timeout stays put, and so repeats."""
    return {
        state: accepts(
            Note={"commands": [{"name": "note", "set": {"noted": "true"}}]},
            **{
                event: {
                    "timeout": timeout,
                    "commands": [{"name": "remind", "set": {"reminded": "true"}}],
                }
            },
        )
    }


def expiring(state, hours):
    return {state: accepts(Expire=step(to="expired", hours=hours))}


@pytest.fixture
def start(runtime):
    def start(states, **context):
        runtime.publish(workflow(states))
        return runtime.create_instance("order", context).uuid

    return start


@pytest.fixture
def wait(runtime, clock):
    """Lets hours pass with a worker running, and tells how many timeouts fired."""

    def wait(hours):
        fired = 0
        for _ in range(hours):
            clock.advance(hours=1)
            fired += runtime.process_expired_workflows().processed
        return fired

    return wait


@pytest.fixture
def migrate(runtime):
    """Moves the one instance on to a new version. Gives its deadline, which the dry run must preview."""

    def migrate(states, **options):
        version = runtime.get_definition("order").version
        runtime.publish(workflow(states, description=f"After {version}"))
        (planned,) = runtime.migrate_instances(
            "order", version, version + 1, dry_run=True, **options
        ).migrated
        (moved,) = runtime.migrate_instances("order", version, version + 1, **options).migrated
        assert planned.expires_at == moved.expires_at == runtime.get_instance(moved.uuid).expires_at
        return moved.expires_at

    return migrate


@pytest.mark.parametrize(("state", "event"), [("open", "Remind"), ("unpaid", "Remind"), ("unpaid", "Nudge")])
def test_an_unchanged_reminder_keeps_its_deadline(start, wait, migrate, clock, state, event):
    start(reminding(afterHours=4))
    assert wait(9) == 2

    deadline = migrate(reminding(state, event, afterMinutes=240), state_mapping={"open": state})

    assert deadline == clock.now() + 3 * HOUR
    assert (wait(2), wait(1)) == (0, 1)


def test_a_changed_reminder_counts_from_when_it_last_fired(start, wait, migrate, runtime, clock):
    uuid = start(reminding(afterHours=4))
    wait(9)
    for _ in range(60):
        runtime.trigger_event(uuid, "Note")

    assert migrate(reminding("unpaid", "Nudge", afterHours=6), state_mapping={"open": "unpaid"}) == (
        clock.now() + 5 * HOUR
    )
    wait(1)
    assert migrate(reminding("unpaid", "Nudge", afterHours=3)) == clock.now() + HOUR


def test_a_reminder_sent_by_hand_is_a_start_too(start, wait, migrate, runtime, clock):
    uuid = start(reminding(afterHours=4))
    wait(3)
    runtime.trigger_event(uuid, "Remind")

    assert migrate(reminding(afterHours=2)) == clock.now() + 2 * HOUR


def test_a_reminder_of_an_earlier_stay_is_not_a_start(start, wait, migrate, runtime, clock):
    states = reminding(afterHours=4)
    states["open"]["events"]["Reopen"] = step(to="open")
    uuid = start(states)
    wait(5)
    runtime.trigger_event(uuid, "Reopen")
    wait(1)
    runtime.trigger_event(uuid, "Note")

    assert migrate(reminding(afterHours=3)) == clock.now() + 2 * HOUR


@pytest.mark.parametrize("hours", [48, 24])
def test_a_postponement_outlives_a_rename(start, wait, migrate, runtime, clock, hours):
    uuid = start(expiring("open", 48))
    until = runtime.postpone_timeout(uuid, clock.now() + timedelta(days=7)).expires_at
    clock.advance(days=3)

    assert migrate(expiring("checking", hours), state_mapping={"open": "checking"}) == until
    assert migrate(expiring("review", 12), state_mapping={"checking": "review"}) == until
    assert wait(1) == 0


def test_a_postponement_ends_when_the_reminder_has_fired(start, wait, migrate, runtime, clock):
    uuid = start(reminding(afterHours=4))
    runtime.postpone_timeout(uuid, clock.now() + 6 * HOUR)
    assert wait(7) == 1

    assert migrate(reminding(afterHours=2)) == clock.now() + HOUR


@pytest.mark.parametrize("at", ["context.due", "context.alsoDue"])
def test_a_fixed_time_that_has_fired_does_not_fire_again(start, wait, migrate, clock, at):
    due = (clock.now() + 2 * HOUR).isoformat()
    start(reminding(at="context.due"), due=due, alsoDue=due)
    assert wait(3) == 1

    assert migrate(reminding(at=at)) is None


def test_an_unchanged_fixed_time_is_not_worked_out_again(runtime, migrate, clock):
    states = {"new": accepts(Book=step(to="open")), **reminding(at="subject.due")}
    runtime.publish(workflow(states, initialState="new"))
    due = clock.now() + 5 * HOUR
    runtime.trigger_event(runtime.create_instance("order").uuid, "Book", {"due": due.isoformat()})

    assert migrate(reminding(at="subject.due"), transform_context=lambda context, _: {"extra": 1}) == due


def test_a_fixed_time_follows_a_context_that_the_migration_changes(start, migrate, clock):
    due, later = clock.now() + 2 * HOUR, clock.now() + 9 * HOUR
    start(reminding(at="context.due"), due=due.isoformat())

    moved = migrate(reminding(at="context.due"), transform_context=lambda *_: {"due": later.isoformat()})

    assert moved == later


def test_a_disarmed_timeout_starts_afresh_from_its_rejection(start, wait, migrate, clock):
    def guarded(condition):
        guard = {"name": "isLate", "when": condition}
        return {"open": accepts(Expire=step(to="expired", hours=4) | {"guard": guard})}

    start(guarded("context.late"), late=False)
    wait(5)

    assert migrate(guarded("not context.late")) == clock.now() + 3 * HOUR
