"""Checks on queued executions and their checkpoints."""

from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from statedeck.data import Change
from statedeck.errors import WorkflowError
from statedeck.records import Children, CommandResult, RetryPolicy, TriggerResult
from statedeck.store import Due, Store, Waiting
from statedeck.store.durable import Checkpoint, Progress, ProgressUpdate, Queued, StoredExecution
from statedeck.store.jobs import QUEUED, Job, JobDeletion, JobUpdate
from statedeck.store.transaction import StaleWriteError
from statedeck.testing.conformance.expectations import elsewhere, expect, refused, rolled_back
from statedeck.testing.conformance.samples import NOW, at, create, definition, instance, save, update, uuid


def _execution(number: int, owner: int = 1, key: str | None = "", **progress: Any) -> StoredExecution:
    """Its UUID is that of the number 100 more than its own."""
    queued = Queued(
        uuid=uuid(100 + number),
        workflow_instance_uuid=uuid(owner),
        workflow_name="order",
        definition_version=1,
        event_name=None if key is None else "pay",
        best_effort_commands=["notify"],
        policy=RetryPolicy(timedelta(seconds=1.5)),
        max_on_enter_depth=10,
        instance_version=0,
        from_state="new",
        initial_context={"z": 1, "a": [None]},
        trigger_metadata={"source": "shop"},
        created_at=NOW,
        subject={"card": "visa"},
        idempotency_key=f"key-{number}" if key == "" else key,
    )
    plain = Progress(queued.uuid, uuid(owner), "pending", 0, NOW, NOW)
    return StoredExecution(queued, replace(plain, **progress))


def _moved(before: Progress, **fields: Any) -> ProgressUpdate:
    return ProgressUpdate(replace(before, revision=before.revision + 1, **fields), before.revision)


def _checkpoint(execution: StoredExecution, name: str, minutes: float = 0, **fields: Any) -> Checkpoint:
    ids = execution.queued.uuid, execution.queued.workflow_instance_uuid
    return replace(Checkpoint(*ids, name, CommandResult(ok=True), 1.5, 1, at(minutes), []), **fields)


def an_execution_comes_back_as_it_was_written_and_updated(store: Store) -> None:
    event, chain = _execution(1), _execution(2, owner=2, key=None)
    result = TriggerResult("success", "new", "paid", [CommandResult(ok=True)], uuid(0))
    claim = _moved(event.progress, checkpoints=1)
    end = _moved(claim.progress, status="completed", verdicts=(True, False), result=result)
    create(store, instance(1), instance(2))

    save(store, event, chain)

    expect("The execution", store.get_execution(uuid(101)), event)
    expect("A child's, which has no event or key", store.get_execution(uuid(102)), chain)
    expect("An unknown one", store.get_execution(uuid(103)), None)
    save(store, claim)
    expect("After an update", store.get_execution(uuid(101)), (event.queued, claim.progress))
    save(store, end, JobDeletion(Job(QUEUED, uuid(101), NOW)))
    expect("At its end", store.get_execution(uuid(101)), (event.queued, end.progress))


def an_execution_is_kept_and_returned_as_a_copy(store: Store) -> None:
    create(store, instance())
    save(store, written := _execution(1))

    for each in (written, store.get_execution(uuid(101)), *store.list_executions(uuid(1), 1)):
        if each is not None:
            each.queued.initial_context["a"].append("changed")

    expect("The execution", store.get_execution(uuid(101)), _execution(1))


def an_execution_key_is_exact_and_used_once_for_each_instance(store: Store) -> None:
    first, other = _execution(1, key="pay", status="completed"), _execution(2, owner=2, key="pay")
    create(store, instance(1), instance(2))
    save(store, first, other)

    with refused("A second execution under the key", WorkflowError):
        save(store, _execution(3, key="pay"))

    expect("What the key finds", store.find_execution(uuid(1), "pay"), first)
    expect("What it finds for another instance", store.find_execution(uuid(2), "pay"), other)
    expect("What another spelling finds", store.find_execution(uuid(1), "PAY"), None)


def an_instance_has_one_unfinished_execution_at_most(store: Store) -> None:
    create(store, instance())
    save(store, first := _execution(1))
    progress = first.progress

    for status in ("pending", "running", "parked"):
        save(store, change := _moved(progress, status=status))
        progress = change.progress
        with refused(f"A second execution beside a {status} one", WorkflowError):
            save(store, _execution(2))
    save(store, _moved(progress, status="cancelled"))
    save(store, _execution(3, status="completed"))
    save(store, _execution(2))

    listed = [each.queued.uuid for each in store.list_executions(uuid(1), 10)]
    expect("The executions, newest first", listed, [uuid(102), uuid(103), uuid(101)])
    expect("The newest", store.list_executions(uuid(1), 1), [_execution(2)])


def a_stale_revision_is_refused_with_everything_beside_it(store: Store) -> None:
    create(store, instance())
    save(store, execution := _execution(1))
    save(store, claim := _moved(execution.progress, checkpoints=1))

    with refused("An update from the revision before", StaleWriteError):
        stale = _moved(execution.progress, status="completed")
        save(store, _checkpoint(execution, "charge"), update(instance(), current_state="paid"), stale)

    expect("The execution", store.get_execution(uuid(101)), (execution.queued, claim.progress))
    expect("Its checkpoints", store.get_checkpoints(execution.queued), [])
    expect("The instance", store.get_instance(uuid(1)), instance())


def an_unfinished_execution_has_a_job_which_holds_its_status(store: Store) -> None:
    save(store, definition(1), definition(2))
    create(store, instance(1), instance(2))
    save(store, execution := _execution(1), _execution(2, owner=2, status="completed"))
    job = Job(QUEUED, uuid(101), NOW, uuid(1), "order", 1)

    due = Due(NOW, job.key, Waiting("order", 1, "new"), 1, uuid(1))
    expect("What is due, under its own version", store.find_jobs(QUEUED, NOW, 10), [due])
    save(store, JobUpdate(replace(job, due_at=at(1), attempts=1, started_at=NOW, lease_token="t"), job))
    running = replace(execution.progress, status="running", attempts=1, lease_token="t", lease_until=at(1))
    expect("Once it is claimed", store.get_execution(job.key), (execution.queued, running))


def unfinished_executions_are_counted(store: Store) -> None:
    for number, status in enumerate(("pending", "running", "parked", "completed", "cancelled"), 1):
        create(store, instance(number))
        save(store, _execution(number, owner=number, status=status))

    expect("The counts", store.count_busy("order"), {(1, ("order", 1, "new")): 3})
    expect("Another workflow's", store.count_busy("refund"), {})


def checkpoints_come_in_the_order_written(store: Store) -> None:
    earlier, execution = _execution(1, status="completed"), _execution(2)
    checkpoints = [
        _checkpoint(execution, "charge", 2, changes=[Change(("paid",), True)]),
        _checkpoint(execution, "book", 1, context={"z": 1, "a": 2}, best_effort=True),
        _checkpoint(execution, "split", 1, children=(Children("parcel", [{"n": 1}, {}]),)),
    ]
    create(store, instance())
    save(store, earlier, _checkpoint(earlier, "reserve"), execution)

    save(store, *checkpoints[:2])
    save(store, checkpoints[2])

    expect("The checkpoints", store.get_checkpoints(execution.queued), checkpoints)


def a_rollback_undoes_executions_and_checkpoints(store: Store) -> None:
    create(store, instance(1), instance(2))
    save(store, kept := _execution(1))

    with rolled_back(store) as transaction:
        transaction.write(_execution(2, owner=2), _moved(kept.progress), _checkpoint(kept, "charge"))
        expect("Before the end, its writer sees", store.get_execution(uuid(102)), _execution(2, owner=2))
        expect("And others see", elsewhere(lambda: store.get_execution(uuid(102))), None)

    expect("The new execution", store.get_execution(uuid(102)), None)
    expect("The updated one", store.get_execution(uuid(101)), kept)
    expect("Its checkpoints", store.get_checkpoints(kept.queued), [])
    with refused("A write after the transaction has ended", WorkflowError):
        transaction.write(_execution(2, owner=2))
