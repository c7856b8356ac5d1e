"""Checks on jobs and their leases."""

from msgspec.structs import replace

from statedeck.store import Due, Store, Waiting
from statedeck.store.jobs import JOIN, TIMER, Job, JobDeletion, JobUpdate, LeaseRenewal, join_job
from statedeck.store.transaction import StaleWriteError
from statedeck.testing.conformance.expectations import elsewhere, expect, refused, rolled_back
from statedeck.testing.conformance.samples import NOW, at, create, definition, instance, save, uuid


def _job(number: int, owner: int = 1, minutes: float = 0) -> Job:
    return join_job(uuid(200 + number), uuid(owner), at(minutes))


def a_job_is_due_from_its_exact_instant(store: Store) -> None:
    save(store, definition(1), definition(2))
    create(store, instance(1), instance(2, expires_at=at(3)))

    save(store, _job(1), _job(2, minutes=1), Job("rollup", "all", at(-1)), Job("batch", "7", None))

    due = Due(NOW, uuid(201), Waiting("order", 1, "new"), 2, uuid(1))
    expect("What is due", store.find_jobs(JOIN, NOW, 10), [due])
    expect("A moment before", store.find_jobs(JOIN, NOW - NOW.resolution, 10), [])
    expect(
        "With no instance", store.find_jobs("rollup", NOW, 10), [Due(at(-1), "all", Waiting("", 0, "all"), 0)]
    )
    expect("What comes next", store.next_due([JOIN, TIMER, "batch"]), {JOIN: NOW, TIMER: at(3)})


def a_scan_of_jobs_continues_skips_and_outlives_an_instance(store: Store) -> None:
    create(store, instance(1), instance(2), instance(3, current_state="paid"))
    save(store, _job(3, 3), _job(2, 2, minutes=-1), _job(1, 1), _job(4, owner=4))

    first = store.find_jobs(JOIN, NOW, 2)
    rest = store.find_jobs(JOIN, NOW, 2, after=first[-1])
    unskipped = store.find_jobs(JOIN, NOW, 1, skip=[Waiting("order", 1, "new")])

    expect("The two pages", [due.instance_uuid for due in first + rest], [uuid(2), uuid(1), uuid(3), uuid(4)])
    expect("What is not skipped", [due.instance_uuid for due in unskipped], [uuid(3)])


def a_job_is_deleted_once_and_leaves_the_others(store: Store) -> None:
    create(store, instance())
    save(store, _job(1), _job(2))

    save(store, JobDeletion(_job(1)))
    with refused("Deleting it again", StaleWriteError):
        save(store, JobDeletion(_job(2)), JobDeletion(_job(1)))

    expect("What is left", store.get_jobs(uuid(1)), [_job(2)])


def a_running_job_changes_only_under_its_lease(store: Store) -> None:
    first = replace(_job(1), attempts=1, last_error="It broke", started_at=NOW, lease_token="first")
    second = replace(first, attempts=2, lease_token="second", is_cancelled=True)
    save(store, first, _job(2))
    save(store, JobUpdate(second, first))

    for stale in (JobUpdate(_job(1), first), JobDeletion(first), LeaseRenewal(first, at(9))):
        with refused(f"A stale {type(stale).__name__}", StaleWriteError):
            save(store, stale)
    save(store, LeaseRenewal(replace(second, attempts=7), at(1)))

    expect("What is running", store.find_running_jobs(NOW, 10), [replace(second, due_at=at(1))])
    expect("What began earlier", store.find_running_jobs(at(-1), 10), [])


def a_job_is_added_without_its_instances_lock(store: Store) -> None:
    """A child ends while its parent's join is looking, and must neither wait for it nor be lost."""
    create(store, instance())
    save(store, _job(1))

    with store.transaction() as transaction:
        transaction.lock_instance(uuid(1))
        seen = store.get_jobs(uuid(1))
        elsewhere(lambda: save(store, _job(2)))
        transaction.write(*map(JobDeletion, seen))

    expect("What is left", store.get_jobs(uuid(1)), [_job(2)])


def a_rollback_undoes_jobs(store: Store) -> None:
    save(store, _job(1))

    with rolled_back(store) as transaction:
        transaction.write(_job(2), JobDeletion(_job(1)))
        expect("Before the end, its writer sees", store.get_jobs(uuid(1)), [_job(2)])

    expect("The jobs", store.get_jobs(uuid(1)), [_job(1)])
