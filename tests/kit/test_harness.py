"""The harness runs the real runtime, on its own store and clock, with the answers that a test chooses."""

import subprocess
import sys
from datetime import timedelta

import pytest

from statedeck import (
    CommandResult,
    DuplicateKeyError,
    InvalidArgumentError,
    InvalidEventError,
    MemoryStore,
    Runtime,
    WorkflowError,
    WorkflowInstanceNotFoundError,
)
from statedeck.testing import FakeClock, Harness, replay

DECLINED = CommandResult(ok=False, code="DECLINED", message="No funds")
START = FakeClock().now()


def kinds(traced):
    return [(record.kind, record.name) for record in traced.trace]


def minutes_in(moment):
    return (moment - START) / timedelta(minutes=1)


def test_a_declined_order_is_cancelled_and_its_record_replays(order):
    harness = Harness(order)
    harness.mock_command("charge", DECLINED)
    run = harness.start(key="ORD-1", context={"total": 120})

    run.send("Pay")
    harness.advance(hours=49)

    run.assert_state("cancelled")
    harness.assert_executed("charge", times=1)
    assert replay(run.export_record(), order).matched
    assert harness.unmocked == ["isVerified"]
    assert harness.observer.states == ["new", "unpaid", "cancelled"]


def test_events_go_to_the_last_instance_or_by_key(harness):
    charge = harness.spy("charge")
    first, second = harness.start(key="A"), harness.start(key="B")

    harness.inject_event("Pay", "A", {"card": "visa"})
    assert (first.state, second.state, charge.last_call.input) == ("paid", "new", {"card": "visa"})
    assert harness.send("Pay").to_state == second.state == "paid"
    assert harness.run([("Pay", 7), "Ship"]).state == "shipped"
    assert charge.last_call.input == 7
    with pytest.raises(WorkflowInstanceNotFoundError, match='key "C"'):
        harness.inject_event("Pay", "C")
    with pytest.raises(InvalidEventError):
        first.send("Pay")


def test_with_several_workflows_a_name_settles_which(order):
    harness = Harness(order, {**order, "name": "other"})
    with pytest.raises(InvalidArgumentError, match='"order", "other"'):
        harness.start()
    runs = [harness.start(name, key="A") for name in ("order", "other")]

    with pytest.raises(InvalidArgumentError, match="Name the workflow"):
        harness.inject_event("Pay", "A")
    harness.inject_event("Pay", "A", workflow="other")

    assert [run.state for run in runs] == ["new", "paid"]


def test_timeouts_of_several_instances_fire_in_order_each_at_its_own_time(harness):
    early = [harness.run(["Pay"], key=f"early {number}") for number in range(5)]
    harness.advance(minutes=30)
    late = harness.run(["Pay"])
    harness.observer.events.clear()

    assert harness.advance(days=1) == START + timedelta(days=1, minutes=30)

    assert [(each.instance_uuid, minutes_in(each.occurred_at)) for each in harness.observer.events] == [
        *((run.uuid, 60) for run in early),
        (late.uuid, 90),
        *((run.uuid, 180) for run in early),
        (late.uuid, 210),
    ]


def test_a_timeout_that_raises_is_retried_at_each_backoff_and_logs_nothing(harness, caplog):
    ship = harness.mock_command("ship", [TimeoutError("Slow"), TimeoutError, None])
    run = harness.run(["Pay"])

    harness.advance(hours=2)

    assert [minutes_in(call.time) for call in ship.calls] == [60, 61, 63]
    assert [(each.kind, each.attempt) for each in run.trace if each.name == "ship"] == [
        *[("start", 1), ("fail", 1), ("retry", 2), ("fail", 2), ("retry", 3), ("complete", 3)]
    ]
    assert (run.state, caplog.records) == ("shipped", [])


def test_a_timeout_that_always_raises_is_parked(harness):
    harness.mock_command("ship", RuntimeError("Down"))
    run = harness.run(["Pay"])

    harness.advance(days=30)

    harness.assert_executed("ship", times=10)
    assert run.due_at is None
    with pytest.raises(AssertionError, match="its timeout is failing: Down"):
        run.assert_state("shipped")


def test_deadlines_in_the_past_that_chase_each_other_are_stopped():
    again = {"timeout": {"at": "'2020-01-01T00:00:00Z'"}, "targetState": "a"}
    harness = Harness({"name": "w", "initialState": "a", "states": {"a": {"events": {"Again": again}}}})
    harness.start()

    with pytest.raises(WorkflowError, match="100 times with no time passing"):
        harness.advance()


def test_the_clock_can_be_set_and_reset_without_firing_anything(harness):
    run = harness.run(["Pay"])

    harness.clock.set(START + timedelta(hours=5))
    assert run.state == "paid"
    harness.advance()
    assert minutes_in(run.history()[-1].created_at) == 300
    assert harness.clock.reset() == harness.runtime.now() == START
    with pytest.raises(InvalidArgumentError, match="only advances"):
        harness.advance(hours=-1)


def test_a_mock_is_a_result_an_exception_a_function_or_a_sequence_whose_last_repeats(harness):
    def pay(subject, ctx):
        ctx.context["paid"] = subject

    harness.mock_guard("isVerified", [False, KeyError("who"), lambda subject, ctx: subject > 0])
    charge = harness.mock_command("charge", [OSError("Down"), DECLINED, pay])
    run = harness.start(context={"total": 1})

    assert run.send("Pay", 5).outcome == "guard-rejected"
    assert (charge.called, charge.first_call, charge.last_call) == (False, None, None)
    for error in (KeyError, OSError):
        with pytest.raises(error):
            run.send("Pay", 5)
    assert run.send("Pay", 5).to_state == "unpaid"
    assert [harness.run([("Pay", amount)]).context for amount in (6, 7)] == [{"paid": 6}, {"paid": 7}]
    first, second = charge.first_call, charge.calls[1]
    assert (first.input, first.context, first.output, str(first.error)) == (5, {"total": 1}, None, "Down")
    assert (second.output, second.error, second.time, charge.call_count) == (DECLINED, None, START, 4)


def test_built_ins_really_run_unless_mocked(harness):
    is_small = harness.spy("isSmall")
    assert harness.run(["Waive"], context={"total": 500}).state == "new"
    assert harness.run(["Waive"], context={"total": 5}).context == {"total": 0}
    assert [call.output for call in is_small.calls] == [False, True]

    harness.mock_guard("isSmall", True)
    harness.mock_command("zero")
    run = harness.run(["Waive"], context={"total": 500})

    assert (run.state, run.context, harness.unmocked) == ("paid", {"total": 500}, [])


def test_the_trace_shows_what_a_failure_or_a_rejection_skipped(harness):
    harness.mock_command("charge", DECLINED)
    assert kinds(harness.run(["Pay"])) == [("start", "charge"), ("fail", "charge"), ("skip", "receipt")]
    harness.mock_command("charge", DECLINED, best_effort=True)
    assert kinds(harness.run(["Pay"]))[1:] == [
        ("fail", "charge"),
        ("start", "receipt"),
        ("complete", "receipt"),
    ]
    harness.mock_guard("isVerified", False)
    assert kinds(harness.run(["Pay"])) == [("skip", "charge"), ("skip", "receipt")]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda harness: harness.mock_command("chrage"), 'Did you mean "charge"'),
        (lambda harness: harness.mock_guard("charge", True), 'no guard named "charge"'),
        (lambda harness: harness.spy("isverified"), 'Did you mean "isVerified"'),
        (lambda harness: harness.assert_executed("chrage", times=0), 'Did you mean "charge"'),
        (lambda harness: harness.mock_command("charge", {"ok": False}), "Give a CommandResult"),
        (lambda harness: harness.mock_guard("isVerified", DECLINED), "Give True, False"),
        (lambda harness: harness.mock_guard("isVerified", []), "at least one answer"),
        (lambda harness: harness.send("Pay"), "Call harness.start"),
        (lambda harness: harness.run("Pay"), "a list of events"),
        (lambda harness: Harness().start(), "has no workflow"),
    ],
)
def test_a_mistake_in_the_test_is_named(harness, mistake, message):
    with pytest.raises(InvalidArgumentError, match=message):
        mistake(harness)


@pytest.fixture
def shipped_late(harness):
    harness.mock_command("ship", [TimeoutError("No answer (503)"), None])
    run = harness.run(["Pay"])
    harness.advance(hours=2)
    return run


@pytest.fixture(params=["harness", "run"])
def asserting(request, harness, shipped_late):
    return harness if request.param == "harness" else shipped_late


def test_each_assertion_passes_when_it_holds(asserting):
    asserting.assert_state("shipped")
    asserting.assert_executed("charge")
    asserting.assert_executed("ship", 2)
    asserting.assert_executed("zero", times=0)
    asserting.assert_retried("ship")
    asserting.assert_retried("ship", min_attempts=2)
    asserting.assert_failed("ship")
    asserting.assert_failed("ship", "answer (503)")
    asserting.assert_failed("ship", r"^TimeoutError: .*\d")


@pytest.mark.parametrize(
    ("assertion", "arguments", "expected", "actual"),
    [
        ("state", ["paid"], 'state "paid"', 'state "shipped", after Pay, Ship'),
        ("executed", ["zero"], '"zero" executed at least once', "executed 0 times"),
        ("executed", ["ship", 1], '"ship" executed once', "executed 2 times"),
        ("executed", ["charge", 0], '"charge" executed 0 times', "executed once"),
        ("retried", ["charge", 1], '"charge" retried, with at least 1 attempts', "never retried"),
        ("retried", ["ship", 3], '"ship" retried, with at least 3 attempts', "2 attempts"),
        ("failed", ["pack"], '"pack" failed', "never failed"),
        (
            "failed",
            ["ship", "404["],
            '"ship" failed with "404["',
            'failed with "TimeoutError: No answer (503)"',
        ),
    ],
)
def test_a_failed_assertion_shows_the_expected_beside_the_trace(
    asserting, assertion, arguments, expected, actual
):
    with pytest.raises(AssertionError) as failure:
        getattr(asserting, f"assert_{assertion}")(*arguments)

    lines = str(failure.value).splitlines()
    assert lines[:3] == [f"Expected: {expected}", f"Actual:   {actual}", "Trace:"]
    assert "  2030-01-01 01:01:00  retry     ship, attempt 2" in lines


def test_a_run_asserts_only_about_itself(harness, shipped_late):
    harness.run(["Pay"]).assert_executed("charge", times=1)
    harness.assert_executed("charge", times=2)


@pytest.fixture
def application(order, tmp_path):
    """Its database file would be made at the first use, and it has no "pack"."""
    runtime = Runtime(f"sqlite:///{tmp_path / 'live.db'}", timeout_retry={"max_attempts": 2})
    runtime.register(order)
    runtime.subject("order")(lambda instance: {"card": instance.key})
    runtime.guard("isVerified")(lambda subject, ctx: subject["card"] != "stolen")
    runtime.command("charge")(lambda subject, ctx: ctx.context.update(subject))
    runtime.command("receipt", best_effort=True)(lambda subject, ctx: None)
    yield runtime
    runtime.close()


def test_a_borrowed_runtime_lends_its_code_and_neither_its_database_nor_its_observers(application, tmp_path):
    told = []
    application.observer("live")(told.append)
    harness = Harness(application)
    harness.mock_command("receipt", OSError("Still best-effort"))

    assert harness.run(["Pay"], key="stolen").state == "new"
    run = harness.run(["Pay"], key="visa")
    harness.advance(days=1)

    assert (run.state, run.context) == ("paid", {"card": "visa"})
    retry = run.instance.timeout_retry
    assert (retry.attempts, retry.last_error) == (2, 'No command named "pack" is registered.')
    assert (told, list(tmp_path.iterdir())) == ([], [])


def test_a_borrowed_handler_that_calls_its_own_runtime_reaches_the_harness(application, tmp_path):
    afterwards = []

    @application.command("pack")
    def pack(subject, ctx):
        application.create_instance("order", key="gift")
        application.after_commit(lambda: afterwards.append(application.now()))

    harness = Harness(application)
    harness.mock_command("ship")
    harness.run(["Pay"])
    harness.advance(hours=1)

    assert (harness.find("gift").state, afterwards) == ("new", [harness.clock.now()])
    with pytest.raises(DuplicateKeyError):
        harness.runtime.trigger_event(harness.run(["Pay"]).uuid, "Ship")
    assert list(tmp_path.iterdir()) == []
    assert not isinstance(application.store, MemoryStore)


def test_a_definition_given_beside_a_runtime_replaces_its_own(application, order):
    harness = Harness(application, {**order, "initialState": "unpaid"})

    assert harness.start().state == "unpaid"


def test_a_command_that_needs_the_connection_says_to_mock_it(harness):
    harness.mock_command("charge", lambda subject, ctx: ctx.connection)

    with pytest.raises(WorkflowError, match='no SQL connection to give "charge"'):
        harness.run(["Pay"])


def test_another_project_gets_the_fixture_and_pays_for_it_only_on_use(tmp_path):
    (tmp_path / "test_theirs.py").write_text("""
import sys

def test_nothing_is_loaded():
    assert {name for name in sys.modules if "statedeck" in name} == {"statedeck", "statedeck.pytest_plugin"}

def test_the_fixture(harness):
    harness.register({"name": "w", "initialState": "a", "states": {"a": {}}})
    harness.start().assert_state("b")
""")

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )

    assert "1 failed, 1 passed" in done.stdout
    assert 'Expected: state "b"' in done.stdout
    assert "harness.py" not in done.stdout


def test_the_kit_does_not_need_pytest():
    code = "import sys, statedeck.testing; assert 'pytest' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_retries_keep_their_exact_delays_on_a_clock_that_starts_within_a_second(order):
    clock = FakeClock()
    clock.advance(microseconds=123_456)
    harness = Harness(order, clock=clock)
    harness.mock_command("charge", TimeoutError)
    run = harness.start()
    run.queue("Pay")

    harness.advance(seconds=3)

    assert run.due_at - clock.now() == timedelta(seconds=4)
