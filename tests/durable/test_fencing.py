"""Each change to an execution moves its revision on, so that whoever read it earlier can write nothing."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import ExecutionLeaseLostError, InvalidArgumentError
from statedeck.engine import Trigger
from statedeck.records import AuditEntry
from statedeck.runtime import executions
from statedeck.runtime.executions.turns import Turn, _claim
from statedeck.store.incidents import Incident, IncidentKey
from tests.durable.support import queue
from tests.runtime.support import NO_SUCH_UUID, accepts, step

LEASE = timedelta(seconds=30)


@pytest.fixture
def order(start):
    states = {"new": accepts(Go=step("decline", guard="always"))}
    return start(states, key="A-1", context={"token": "first-secret"}, metadata={"token": "second-secret"})


@pytest.fixture
def uuid(order):
    return queue(order, subject={"token": "third-secret"}).uuid


@pytest.fixture
def claim(runtime, uuid):
    return lambda: _claim(runtime.services, uuid)


@pytest.fixture
def stored(runtime, uuid):
    return lambda: runtime.store.get_execution(uuid).progress


def write(runtime, lease, **changes):
    with runtime.services.transaction() as transaction:
        lease.write(transaction, **changes)


def test_a_claim_counts_an_attempt_and_takes_a_lease_of_its_own(order, claim, stored, clock):
    queued = stored()
    claim()
    first = stored()
    clock.advance(seconds=30)

    second, now = claim(), clock.now()

    moved_on = {
        "status": "running",
        "revision": 2,
        "attempts": 2,
        "updated_at": now,
        "lease_until": now + LEASE,
    }
    assert stored() == second.lease.progress == replace(queued, lease_token=stored().lease_token, **moved_on)
    assert len({None, first.lease_token, stored().lease_token}) == 3
    assert (second.locked.instance, queued.verdicts) == (order.get_instance(), (True,))


def test_a_claim_brings_the_checkpoints_so_far_and_no_verdict_that_nobody_gave(runtime, start):
    uuid = queue(start({"new": accepts(Go=step("charge", "log"))})).uuid
    runtime.process_pending_executions()

    claimed = _claim(runtime.services, uuid)

    assert ([each.name for each in claimed.checkpoints], claimed.lease.progress.verdicts) == (["charge"], ())


def test_nothing_is_claimed_that_is_unknown_locked_leased_or_not_yet_due(
    runtime, order, uuid, claim, clock, background
):
    skipped = Turn(uuid, "skipped", was_claimed=False)
    assert _claim(runtime.services, NO_SUCH_UUID) == skipped._replace(uuid=NO_SUCH_UUID)
    with runtime.services.transaction() as transaction:
        transaction.lock_instance(order.uuid)
        assert background(claim).result() == skipped

    lease = claim().lease
    assert claim() == skipped
    write(runtime, lease, status="pending", available_at=clock.now() + LEASE)
    assert claim() == skipped


def test_a_worker_that_is_overtaken_between_reading_and_locking_claims_nothing(
    uuid, claim, stored, monkeypatch
):
    def let_a_rival_claim(services, execution):
        monkeypatch.undo()
        claim()
        return []

    monkeypatch.setattr(executions.turns, "read_checkpoints", let_a_rival_claim)

    assert (claim(), stored().attempts) == (Turn(uuid, "skipped", was_claimed=False), 1)


def test_an_execution_out_of_attempts_is_parked_with_the_reason(runtime, order, uuid, claim, stored, clock):
    write(runtime, claim().lease, attempts=10)
    clock.advance(seconds=30)

    assert claim() == Turn(uuid, "parked")

    parked = stored()
    assert (parked.status, parked.revision, parked.lease_token, parked.lease_until) == (
        "parked",
        3,
        None,
        None,
    )
    instance = order.get_instance()
    assert runtime.store.get_ties(order.uuid).incident_of("queued") == Incident(
        IncidentKey("parked_execution", instance.workflow_name, instance.current_state, "Go"),
        clock.now(),
        parked.last_error,
    )
    assert "attempt 10" in parked.last_error


def test_a_write_renews_the_lease_while_running_and_otherwise_gives_it_up(runtime, claim, stored, clock):
    lease = claim().lease
    for revision in (2, 3):
        clock.advance(seconds=20)
        write(runtime, lease)
        assert (stored().revision, stored().lease_until) == (revision, clock.now() + LEASE)

    write(runtime, lease, status="pending")

    assert (stored().lease_token, stored().lease_until, stored().updated_at) == (None, None, clock.now())
    with pytest.raises(ExecutionLeaseLostError, match=stored().execution_uuid):
        lease.renew()


def test_a_renewal_keeps_the_revision_and_is_not_stored_while_the_instance_is_held(claim, stored, clock):
    lease = claim().lease
    clock.advance(seconds=9)
    assert not lease.needs_renewal
    clock.advance(seconds=1)
    assert lease.needs_renewal
    lease.renew()
    renewed = stored()
    assert (renewed.revision, renewed.lease_until) == (1, clock.now() + LEASE)

    lease.holds_instance = True
    clock.advance(seconds=20)
    lease.renew()
    clock.advance(seconds=29)

    lease.check()
    assert stored() == renewed
    clock.advance(seconds=1)
    with pytest.raises(ExecutionLeaseLostError):
        lease.check()


def test_cancelling_waits_for_the_lease_to_end_and_then_clears_it(runtime, uuid, claim, stored, clock):
    claim()
    with pytest.raises(InvalidArgumentError, match="while a worker is running"):
        runtime.cancel_execution(uuid)
    before = stored()
    clock.advance(seconds=30)

    runtime.cancel_execution(uuid)

    assert stored() == replace(
        before, status="cancelled", revision=2, updated_at=clock.now(), lease_token=None, lease_until=None
    )


@pytest.mark.parametrize("action", ["retry", "cancel"])
def test_acting_on_a_parked_execution_resolves_its_incident_and_is_audited_without_secrets(
    runtime, order, uuid, stored, clock, action
):
    runtime.process_pending_executions()
    clock.advance(hours=1)
    cause, now = Trigger({}, "ada", "Saw first-secret, second-secret, third-secret"), clock.now()

    getattr(executions, f"{action}_execution")(runtime.services, uuid, cause, "batch-1")

    reason, detail = "Saw ••••, ••••, ••••", {"execution": uuid, "event": "Go"}
    assert runtime.store.get_audit(order.uuid, 5) == [
        AuditEntry(order.uuid, action, detail, now, "ada", reason, "order", "A-1", "batch-1")
    ]
    assert runtime.store.get_ties(order.uuid).incident_of("queued") is None
    if action == "retry":
        assert stored().status == "pending"
        assert (stored().attempts, stored().last_error, stored().available_at) == (0, None, now)


def test_a_failure_is_logged_with_its_instance(runtime, order, uuid, caplog):
    runtime.process_pending_executions()

    (line,) = caplog.records
    assert line.message.startswith(f"The queued event of {order.uuid} failed:\nTraceback")
    assert (line.instance_uuid, line.handler) == (order.uuid, "decline")
