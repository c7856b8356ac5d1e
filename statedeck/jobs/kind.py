"""What a kind of job declares. Most need only a name and `run`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from statedeck.data import JsonObject
from statedeck.engine import Run
from statedeck.jobs.lease import Lease
from statedeck.jobs.outcomes import Outcome, Result
from statedeck.jobs.scanning import scan
from statedeck.records import RetryPolicy
from statedeck.runtime.services import Services
from statedeck.store import Due, Transaction, Waiting
from statedeck.store.jobs import Job, JobDeletion, JobUpdate


class Host(Protocol):
    """A Runtime, which runs jobs itself and so cannot be named here. A kind that needs more may name it."""

    @property
    def services(self) -> Services: ...


class Candidate(NamedTuple):
    """A job that a scan found."""

    key: str
    due: Due
    # Whether it runs none of the application's code, and so may go to `run_together` with others.
    is_plain: bool = False


class Kind(ABC):
    """An object lasts for one attempt at one job."""

    name: ClassVar[str]
    # Its name in the log, and that of its key among a line's fields.
    what: ClassVar[str]
    log_field: ClassVar[str] = "job_key"
    # Every Worker calls `prepare` when it starts, and then this often.
    prepare_seconds: ClassVar[float | None] = None
    # Whether the wait for a dead worker's lease to end is all the back-off that it gets.
    resumes_at_once: ClassVar[bool] = True

    def __init__(self, runtime: Host, key: str, instance_uuid: str | None = None) -> None:
        """A scan gives `instance_uuid`, which spares a kind that locks the instance a read of the job."""
        self.runtime: Any = runtime
        self.services = runtime.services
        self.key = key
        self.instance_uuid = instance_uuid
        # What the attempt did to its instance, if anything.
        self.saved_run: Run | None = None

    @abstractmethod
    def run(self, lease: Lease) -> Outcome:
        """To raise is to say Retry. `lease.finish` ends the job in a commit of the kind's own."""

    @classmethod
    def prepare(cls, runtime: Any) -> None:
        """Queues the jobs that nothing else does, for a kind that sets `prepare_seconds`."""
        raise NotImplementedError

    @classmethod
    def find(cls, services: Services, now: datetime, skip: set[Waiting]) -> Iterator[Candidate]:
        """Those that are due and that this process can run. The caller may add to `skip` as it goes."""
        found = scan(services, partial(services.store.find_jobs, cls.name), now, skip)
        return (Candidate(due.uuid, due) for due, _ in found)

    @classmethod
    def run_together(cls, runtime: Host, keys: Sequence[str]) -> tuple[list[Result], Sequence[str]]:
        """Runs plain jobs in one commit, with no claim. Also gives those that must run alone after all."""
        return [], keys

    def policy(self) -> RetryPolicy:
        return self.services.options.timeout_retry

    def lock(self, transaction: Transaction, wait: bool) -> bool:
        """Takes the lock under which the job is claimed, retried or cancelled."""
        lock_job(transaction, self.name, self.key)
        return True

    def read(self, transaction: Transaction) -> Job | None:
        """The job, under its lock."""
        return self.services.store.get_job(self.name, self.key)

    def is_wanted_again(self, transaction: Transaction) -> bool:
        """Whether it was queued while it ran. Asked in the commit that ends an attempt."""
        self.lock(transaction, wait=True)
        job = self.read(transaction)
        return job is not None and job.is_wanted_again

    def save(self, transaction: Transaction, before: Job, after: Job | None) -> None:
        """Stores a claim, the end of an attempt or an operator's retry. With None, the job is done."""
        transaction.write(JobDeletion(before) if after is None else JobUpdate(after, before))

    def cancel(self, transaction: Transaction, job: Job) -> None:
        """Under its lock. The job may be running, and then whatever changes its lease fences it out."""
        self.save(transaction, job, None)

    def describe(self) -> JsonObject:
        """What the audit log says of the job."""
        return {"job": self.what, "key": self.key}

    def why_not(self, action: Literal["retried", "cancelled"]) -> str:
        needed = "parked" if action == "retried" else "running"
        return f"This {self.what} cannot be {action}: it is not {needed} now."


def lock_job(transaction: Transaction, kind: str, key: str) -> None:
    transaction.lock_name(f"The {kind} job {key}")
