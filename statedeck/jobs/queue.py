"""Queues a job, claims it and records how its attempt ended, in the same way for every kind.

A claim commits before the job runs, so an attempt that ends its process has still been counted. Whoever
finds its lease run out, and its lock free, records that as a failure.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck.errors import ExecutionLeaseLostError, WorkflowError
from statedeck.jobs.kind import Candidate, Host, Kind, lock_job
from statedeck.jobs.lease import Lease, released, result_of
from statedeck.jobs.outcomes import Ending, Result, Retry
from statedeck.jobs.retrying import backed_off
from statedeck.runtime.failures import describe_failure
from statedeck.runtime.ids import new_uuid
from statedeck.runtime.services import Services
from statedeck.store import Transaction
from statedeck.store.jobs import Job, JobUpdate
from statedeck.store.transaction import StaleWriteError

# How many plain jobs share a commit.
BATCH_SIZE = 200


def enqueue(services: Services, job: Job, bring_forward: bool = True) -> None:
    """Joins the caller's transaction. If the job exists, it is left alone or else made due no later.

    To bring forward a running job is to have it run once more. A parked one gets its attempts again.
    """
    store = services.store
    assert job.due_at is not None
    if not bring_forward and store.get_job(job.kind, job.key) is not None:
        return
    with store.brief_transaction(services.options.lock_seconds) as transaction:
        lock_job(transaction, job.kind, job.key)
        if (stored := store.get_job(job.kind, job.key)) is None:
            transaction.write(job)
        elif bring_forward and stored.is_running:
            transaction.write(JobUpdate(replace(stored, is_wanted_again=True), stored))
        elif bring_forward and not stored.is_due(job.due_at):
            transaction.write(JobUpdate(job, stored))
        transaction.after_commit(store.notifier.notify)


def work(
    runtime: Host,
    kind_class: type[Kind],
    key: str,
    may_go_on: Callable[[], bool] = lambda: True,
    leases: set[Lease] | None = None,
    instance_uuid: str | None = None,
) -> Result:
    """Makes one attempt, if it is due. Its lease is in `leases` meanwhile, for another thread to renew."""
    kind, leases, lease = kind_class(runtime, key, instance_uuid), set() if leases is None else leases, None
    try:
        if isinstance(claimed := claim(kind, may_go_on), Result):
            return claimed
        leases.add(lease := claimed)
        try:
            outcome = kind.run(lease)
        except ExecutionLeaseLostError:
            raise
        except Exception as error:
            return lease.end(Retry(error))
        return lease.result or lease.end(outcome)
    except Exception as error:
        return _unrecorded(kind, lease, error)
    finally:
        if lease is not None:
            leases.remove(lease)


def _unrecorded(kind: Kind, lease: Lease | None, error: Exception) -> Result:
    uuid = lease.job.instance_uuid if lease else None
    result = Result(kind.name, kind.key, "skipped", uuid, was_claimed=lease is not None)
    warn, ids = kind.services.failure_log.warning, {"instance_uuid": uuid} if uuid else {}
    if isinstance(error, ExecutionLeaseLostError | StaleWriteError):
        if lease is not None:
            warn("%s", lease.lost(), extra=ids)
        return result
    text = describe_failure(error)
    warn("The %s %s could not be saved: %s", kind.what, kind.key, text, extra=ids)
    return replace(result, ending="failed", error=text)


def claim(kind: Kind, may_go_on: Callable[[], bool] = lambda: True) -> Lease | Result:
    store, options = kind.services.store, kind.services.options

    def unclaimed(ending: Ending) -> Result:
        return Result(kind.name, kind.key, ending, was_claimed=False)

    with store.brief_transaction(options.lock_seconds) as transaction:
        if not kind.lock(transaction, wait=False):
            return unclaimed("skipped")
        job, now = kind.read(transaction), options.now()
        if job is None or not job.is_due(now):
            return unclaimed("skipped" if job and job.is_running else "idle")
        if job.is_cancelled:
            kind.cancel(transaction, job)
            return Result(job.kind, job.key, "cancelled", job.instance_uuid, was_claimed=False)
        if job.lease_token is not None:
            # Asked before the second read, which sees a renewal that ends in between.
            if store.is_being_renewed(job.lease_token) or store.get_job(job.kind, job.key) != job:
                return unclaimed("skipped")
            if (result := _record_death(kind, transaction, job, now)) is not None:
                return result
        lease = {"started_at": now, "lease_token": new_uuid(), "due_at": now + options.lease}
        claimed = replace(released(job), attempts=job.attempts + 1, **lease)
        kind.save(transaction, job, claimed)
    return Lease(kind, claimed, may_go_on, was_cut_short=job.is_running)


def _record_death(kind: Kind, transaction: Transaction, job: Job, now: datetime) -> Result | None:
    """None if the job is to be taken over at once."""
    error = WorkflowError(
        f"The worker died or lost its lease on attempt {job.attempts}. "
        "The command may be ending its process, or outlasting its lease."
    )
    after = backed_off(released(job), Retry(error), kind.policy(), kind.services.options)
    whose, ids = job.instance_uuid or job.key, {"instance_uuid": job.instance_uuid}
    transaction.after_commit(
        lambda: kind.services.failure_log.warning(
            "The %s of %s failed: %s", kind.what, whose, error, extra=ids
        )
    )
    if kind.resumes_at_once and after.parked_at is None:
        return None
    kind.save(transaction, job, after)
    return result_of(kind, job, after)


def work_together(
    runtime: Host, kind: type[Kind], keys: Sequence[str], leases: set[Lease] | None = None
) -> list[Result]:
    """For jobs that a scan found to be plain. Those that someone else had locked are left out."""
    results, alone = kind.run_together(runtime, keys) if keys else ([], ())
    return results + [work(runtime, kind, key, leases=leases) for key in alone]


def work_through(
    runtime: Host, kind: type[Kind], limit: int, candidates: Iterator[Candidate] | None = None
) -> Iterator[Result]:
    """Makes up to `limit` attempts in the caller's thread, by default at all that is due, earliest first."""
    batch: list[str] = []

    def attempted(results: list[Result]) -> list[Result]:
        nonlocal limit
        results = [each for each in results if each.run or each.error]
        limit -= len(results)
        return results

    for key, _, is_plain in candidates or kind.find(runtime.services, runtime.services.options.now(), set()):
        if batch and (not is_plain or len(batch) == min(BATCH_SIZE, limit)):
            yield from attempted(work_together(runtime, kind, batch))
            batch = []
        if limit == 0:
            break
        if is_plain:
            batch.append(key)
        else:
            yield from attempted([work(runtime, kind, key)])
    yield from attempted(work_together(runtime, kind, batch))
