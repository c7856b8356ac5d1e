"""Each claim of a job has a lease of its own, so that whoever had an earlier one can write nothing."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import ExecutionLeaseLostError
from statedeck.jobs import control
from statedeck.jobs import queue as job_queue
from statedeck.jobs.kinds.queued import QueuedEvent
from statedeck.jobs.outcomes import Snooze
from statedeck.records import AuditEntry
from statedeck.store.transaction import StaleWriteError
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
    return lambda: job_queue.claim(QueuedEvent(runtime, uuid))


@pytest.fixture
def stored(runtime, uuid):
    return lambda: runtime.store.get_execution(uuid).progress


def write(lease):
    with lease.transaction() as transaction:
        lease.write(transaction)


def test_a_claim_counts_an_attempt_and_takes_a_lease_of_its_own(claim, stored, clock):
    queued, first = stored(), claim()
    clock.advance(seconds=30)

    second, now = claim(), clock.now()

    moved_on = {"status": "running", "attempts": 2, "updated_at": now, "available_at": now}
    assert stored() == replace(
        queued, lease_token=second.job.lease_token, lease_until=now + LEASE, **moved_on
    )
    assert (first.was_cut_short, second.was_cut_short, queued.verdicts) == (False, True, (True,))
    with pytest.raises(StaleWriteError):
        write(first)


def test_nothing_is_claimed_that_is_unknown_locked_leased_or_not_yet_due(
    runtime, order, uuid, claim, clock, background
):
    assert job_queue.claim(QueuedEvent(runtime, NO_SUCH_UUID)).ending == "idle"
    with runtime.services.transaction() as transaction:
        transaction.lock_instance(order.uuid)
        assert background(claim).result().ending == "skipped"

    lease = claim()
    assert claim().ending == "skipped"
    lease.end(Snooze(clock.now() + LEASE))
    assert claim().ending == "idle"


def test_a_worker_that_is_overtaken_between_reading_and_locking_claims_nothing(
    runtime, claim, stored, background, monkeypatch
):
    def read_and_let_a_rival_claim(key):
        monkeypatch.undo()
        found = runtime.store.get_job_and_execution(key)
        background(claim).result()
        return found

    monkeypatch.setattr(runtime.store, "get_job_and_execution", read_and_let_a_rival_claim)

    assert (claim().ending, stored().attempts) == ("skipped", 1)


def test_an_execution_out_of_attempts_is_parked_with_the_reason(runtime, order, claim, stored, clock):
    for _ in range(10):
        claim()
        clock.advance(seconds=30)

    assert claim().ending == "parked"

    parked, incident = stored(), runtime.store.get_internals(order.uuid).incident_of("queued")
    assert (parked.status, parked.lease_token, parked.lease_until) == ("parked", None, None)
    assert (incident.cause.event, incident.since, incident.message) == ("Go", clock.now(), parked.last_error)
    assert "attempt 10" in parked.last_error


def test_a_write_renews_the_lease_and_the_end_of_the_attempt_gives_it_up(uuid, claim, stored, clock):
    lease = claim()
    for _ in range(2):
        clock.advance(seconds=20)
        write(lease)
        assert stored().lease_until == clock.now() + LEASE

    lease.end(Snooze(clock.now()))

    assert (stored().status, stored().lease_token, stored().lease_until) == ("pending", None, None)
    with pytest.raises(ExecutionLeaseLostError, match=uuid):
        lease.renew()


def test_a_renewal_is_not_stored_while_the_instance_is_held(claim, stored, clock):
    lease = claim()
    clock.advance(seconds=9)
    assert not lease.needs_renewal
    clock.advance(seconds=1)
    assert lease.needs_renewal
    lease.renew()
    renewed = stored()
    assert renewed.lease_until == clock.now() + LEASE

    lease.holds_instance = True
    clock.advance(seconds=20)
    lease.renew()
    clock.advance(seconds=29)

    lease.check()
    assert stored() == renewed
    clock.advance(seconds=1)
    lease.check()
    lease.holds_instance = False
    with pytest.raises(ExecutionLeaseLostError):
        lease.check()


def test_cancelling_clears_the_lease(runtime, uuid, claim, stored, clock):
    lease, before = claim(), stored()
    clock.advance(seconds=1)

    runtime.cancel_execution(uuid)

    assert stored() == replace(
        before, status="cancelled", revision=1, updated_at=clock.now(), lease_token=None, lease_until=None
    )
    with pytest.raises(StaleWriteError):
        write(lease)


@pytest.mark.parametrize("action", ["retry", "cancel"])
def test_acting_on_a_parked_execution_resolves_its_incident_and_is_audited_without_secrets(
    runtime, order, uuid, stored, clock, action
):
    runtime.process_pending_executions()
    clock.advance(hours=1)
    said, now = "Saw first-secret, second-secret, third-secret", clock.now()

    getattr(control, f"{action}_job")(runtime, "queued", uuid, "ada", said, "batch-1")

    reason, detail = "Saw ••••, ••••, ••••", {"execution": uuid, "event": "Go"}
    assert runtime.store.get_audit(order.uuid, 5) == [
        AuditEntry(order.uuid, action, detail, now, "ada", reason, "order", "A-1", "batch-1")
    ]
    assert runtime.store.get_internals(order.uuid).incident_of("queued") is None
    if action == "retry":
        assert stored().status == "pending"
        assert (stored().attempts, stored().last_error, stored().available_at) == (0, None, now)


def test_a_failure_is_logged_with_its_instance(runtime, order, uuid, caplog):
    runtime.process_pending_executions()

    (line,) = caplog.records
    assert line.message.startswith(f"The queued event of {order.uuid} failed:\nTraceback")
    assert (line.instance_uuid, line.handler) == (order.uuid, "decline")
