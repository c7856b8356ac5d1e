"""Each of an instance's timers fires, fails, parks and is postponed by itself."""

import pytest

from statedeck import IncompatibleDefinitionError, InvalidArgumentError
from statedeck.jobs.control import cancel_job
from statedeck.jobs.kinds.timer import TimerJob
from tests.runtime.support import PATIENCE_SECONDS, accepts, race, wait_until, workflow
from tests.runtime.trees import HOUR, events_of, incidents_of, inside, review, step, timers

ESCALATE = step("log", to="closed", hours=24)


def test_a_timer_fires_only_its_own_transition(runtime, start, clock):
    order = start(review({"Late": step(to="read", hours=1)}, {"Late": step(to="scanned", hours=2)}))
    clock.advance(hours=1)

    assert runtime.process_expired_workflows().processed == 1
    assert order.get_instance().active_states == ["read", "scanning"]
    assert timers(order) == {("scanning", "Late"): 2}


@pytest.mark.parametrize("commands", [[], ["log"]], ids=["plain", "claimed"])
def test_one_sweep_fires_all_that_are_due_in_order_and_each_once(runtime, start, clock, commands):
    legal, security = {"Second": step(to="read", hours=2)}, {"First": step(*commands, hours=1)}
    order = start(review(legal, security, Third=step(*commands, hours=3), Later=step(hours=9)))
    clock.advance(hours=5)

    assert runtime.process_expired_workflows(limit=1).processed == 1
    assert runtime.process_expired_workflows().processed == 2
    assert events_of(order) == ["First", "Second", "Third"]


def test_a_worker_fires_them_in_order_past_one_that_fails(runtime, start, clock, run_worker):
    order = start(review({"Remind": step("crash", hours=1)}, {"Nudge": step(hours=2)}, Escalate=ESCALATE))
    clock.advance(hours=24)

    run_worker(runtime)

    wait_until(lambda: events_of(order) == ["Nudge", "Escalate"])


def test_a_failing_or_parked_reminder_holds_up_no_escalation(open_runtime, database, clock):
    runtime = open_runtime(database, timeout_retry={"max_attempts": 2})
    runtime.command("crash")(lambda subject, ctx: 1 / 0)
    others = {"Nudge": step("crash", hours=2)}
    runtime.register(
        workflow(review({"Remind": step("crash", hours=1)}, others, Escalate=step(to="closed", hours=24)))
    )
    order = runtime.get_handle(runtime.create_instance("order").uuid)

    clock.advance(hours=1)
    assert [each.attempts for each in runtime.process_expired_workflows().failed] == [1]
    clock.advance(hours=1)
    assert [each.attempts for each in runtime.process_expired_workflows().failed] == [2, 1]
    assert incidents_of(runtime, order) == [("parked", "reading", "Remind"), ("raised", "scanning", "Nudge")]
    assert [each.uuid for each in runtime.find_parked_timeouts()] == [order.uuid]
    assert [each.state for each in runtime.get_failed_attempts(order.uuid)] == [
        "scanning",
        "reading",
        "reading",
    ]

    clock.advance(hours=22)
    assert runtime.process_expired_workflows().processed == 1
    assert (events_of(order), incidents_of(runtime, order), runtime.find_parked_timeouts()) == (
        ["Escalate"],
        [],
        [],
    )


def test_a_step_in_another_region_leaves_its_attempts_and_its_incident(runtime, start, clock):
    order = start(review({"Remind": step("crash", hours=1)}, {"Remind": step(hours=1)}))
    clock.advance(hours=1)
    swept = runtime.process_expired_workflows()
    assert (swept.processed, len(swept.failed)) == (1, 1)

    order.trigger_event("Scan")
    assert incidents_of(runtime, order) == [("raised", "reading", "Remind")]
    clock.advance(minutes=1)
    assert [each.attempts for each in runtime.process_expired_workflows().failed] == [2]

    order.trigger_event("Read")
    assert (incidents_of(runtime, order), order.get_instance().timeout_retry) == ([], None)


def test_a_rejected_timer_is_disarmed_alone_and_is_rearmed_by_name(runtime, start, clock):
    order = start(
        review({"Remind": step(guard="never", hours=1)}, {"Nudge": step("crash", hours=1)}, Escalate=ESCALATE)
    )
    clock.advance(hours=2)
    runtime.process_expired_workflows()
    assert incidents_of(runtime, order) == [
        ("disarmed", "reading", "Remind"),
        ("raised", "scanning", "Nudge"),
    ]

    runtime.rearm_timeout(order.uuid, event="Remind")

    assert incidents_of(runtime, order) == [("raised", "scanning", "Nudge")]
    assert timers(order) == {("review", "Escalate"): 24, ("reading", "Remind"): 2, ("scanning", "Nudge"): 1}
    assert runtime.rearm_timeout(order.uuid, event="Escalate") == order.get_instance()
    with pytest.raises(InvalidArgumentError, match='No timeout "Remnd" is running'):
        runtime.rearm_timeout(order.uuid, event="Remnd")
    runtime.rearm_timeout(order.uuid)
    assert incidents_of(runtime, order) == []


def test_postponing_names_a_timer_and_the_audit_log_does_too(runtime, start, clock):
    order = start(review({"Remind": step(hours=1)}, {"Remind": step(hours=2)}, Escalate=ESCALATE))
    began = clock.now()

    runtime.postpone_timeout(order.uuid, began + 3 * HOUR)
    runtime.postpone_timeout(order.uuid, began + 30 * HOUR, event="Escalate")
    after = runtime.postpone_timeout(order.uuid, began + 4 * HOUR, event="Remind", state="scanning")

    assert timers(order) == {("review", "Escalate"): 30, ("reading", "Remind"): 3, ("scanning", "Remind"): 4}
    assert after.expires_at == began + 3 * HOUR
    assert runtime.store.get_audit(order.uuid, 1)[0].detail == {
        "from": (began + 2 * HOUR).isoformat(),
        "to": (began + 4 * HOUR).isoformat(),
        "state": "scanning",
        "event": "Remind",
    }
    with pytest.raises(InvalidArgumentError, match=r'is a timeout of "reading", "scanning". Say which'):
        runtime.postpone_timeout(order.uuid, began + HOUR, event="Remind")


def test_cancelling_parks_only_the_timer_that_was_running(runtime, start, clock, gate, background):
    order = start(review({"Remind": step("wait", hours=1)}, {"Nudge": step(hours=2)}))
    clock.advance(hours=2)
    running = background(runtime.process_expired_workflows)
    gate.wait_for()
    assert [(job.state, job.event) for job in runtime.store.get_jobs(order.uuid)] == [("reading", "Remind")]

    cancel_job(runtime, "timer", order.uuid)
    gate.open()
    running.result(PATIENCE_SECONDS)
    for _ in range(2):
        runtime.process_expired_workflows()

    assert (events_of(order), incidents_of(runtime, order)) == (["Nudge"], [("parked", "reading", "Remind")])


def with_hook(state, **hook):
    states = review({"Late": step(to="read", hours=1)})
    legal, security = (each["states"] for each in states["review"]["states"].values())
    legal["read"] = {"final": True}
    {**states, **states["review"]["states"], **legal, **security}[state].update(hook)
    return states


ASKS = [{"guard": {"name": "never"}, "targetState": "closed"}]


@pytest.mark.parametrize(
    ("states", "is_plain"),
    [
        (with_hook("reading", onExit=step("log")), False),
        (with_hook("read", onEnter=step("log")), False),
        (with_hook("legal", onDone=step("log")), False),
        (with_hook("scanned", always=ASKS), False),
        (with_hook("legal", onExit=step("log"), onEnter=step("log")), True),
        (with_hook("scanning", onExit=step("log"), onEnter=step("log")), True),
    ],
    ids=["onExit", "onEnter", "onDone", "always", "a parent that stays", "another region"],
)
def test_a_timer_shares_a_commit_only_if_nothing_it_sets_off_is_python(
    runtime, start, clock, states, is_plain
):
    start(states)

    [found] = TimerJob.find(runtime.services, clock.now() + HOUR, set())

    assert found.is_plain is is_plain


def test_events_of_two_regions_and_a_timer_at_once_lose_nothing(runtime, start, clock):
    order = start(review(Remind=step("log", hours=1)))

    for number in range(6):
        clock.advance(hours=1)
        legal, security = ("Reopen", "Rescan") if number % 2 else ("Read", "Scan")
        sweeps = [runtime.process_expired_workflows] * 2
        outcomes = race(lambda: order.trigger_event(legal), lambda: order.trigger_event(security), *sweeps)  # noqa: B023
        assert [each for each in outcomes if isinstance(each, Exception)] == []
        runtime.process_expired_workflows()  # Both may have found it locked.

    instance = order.get_instance()
    assert (instance.active_states, instance.version, instance.context) == (
        ["reading", "scanning"],
        18,
        {"log": 6},
    )


def on_latest(runtime, states):
    runtime.publish(workflow(states, versionPolicy="latest"))


@pytest.fixture
def latest(runtime, called):
    def latest(states):
        on_latest(runtime, states)
        return runtime.get_handle(runtime.create_instance("order").uuid)

    return latest


@pytest.mark.parametrize("first", [None, "Note", "queued"])
def test_a_deadline_stays_with_its_timeout_when_the_latest_rules_add_another(runtime, latest, clock, first):
    order = latest({"new": accepts(Expire=step(to="expired", hours=5), Note=step())})
    on_latest(
        runtime, {"new": accepts(Remind=step(hours=1), Expire=step(to="expired", hours=9), Note=step())}
    )
    if first == "queued":
        order.enqueue_event("Note", idempotency_key="note")
        runtime.process_pending_executions()
    elif first:
        order.trigger_event(first)

    clock.advance(hours=4)
    assert runtime.process_expired_workflows().processed == 0
    clock.advance(hours=1)
    runtime.process_expired_workflows()

    assert order.get_instance().current_state == "expired"


def test_under_latest_a_new_timer_waits_for_an_entry_and_one_that_is_gone_is_dropped(runtime, latest, clock):
    order = latest(review({"Remind": step("log", hours=1)}))
    on_latest(runtime, review(None, {"Nudge": step(hours=1)}))
    clock.advance(hours=2)

    assert (runtime.process_expired_workflows().processed, timers(order)) == (0, {})
    order.trigger_event("Scan")
    order.trigger_event("Rescan")
    assert timers(order) == {("scanning", "Nudge"): 3}


def test_a_configuration_that_no_longer_fits_is_refused_and_its_timers_back_off(runtime, latest, clock):
    order, grown = latest(review({"Remind": step(hours=1)})), review({"Remind": step(hours=1)})
    grown["review"]["states"]["finance"] = {}
    on_latest(runtime, grown)
    clock.advance(hours=1)

    with pytest.raises(
        IncompatibleDefinitionError, match=r'states "reading", "scanning", which version 2 .* nests'
    ):
        order.trigger_event("Read")
    assert [each.attempts for each in runtime.process_expired_workflows().failed] == [1]
    assert incidents_of(runtime, order) == [("raised", "reading", "Remind")]

    on_latest(runtime, review({"Remind": step(hours=1)}))
    clock.advance(minutes=1)
    assert (runtime.process_expired_workflows().processed, incidents_of(runtime, order)) == (1, [])


def test_a_flat_instance_whose_state_gains_children_is_refused_until_it_is_migrated(runtime, latest):
    order = latest({"new": accepts(Go=step(to="done"))})
    on_latest(runtime, {"new": inside({"draft": {}}, Go=step(to="done"))})

    with pytest.raises(IncompatibleDefinitionError, match="Migrate it"):
        order.get_available_events()
    runtime.migrate_instances("order", 1, 2, state_mapping={"new": "draft"})

    assert order.trigger_event("Go").to_state == "done"
