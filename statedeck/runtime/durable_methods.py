"""The runtime's methods for queued events, child workflows and running jobs without a Worker.

The kinds of job are built on the runtime's modules, so each is imported only when it is called for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from statedeck import limits
from statedeck.errors import InvalidArgumentError
from statedeck.records import Execution, Instance, PollResult, SweepResult
from statedeck.runtime import executions, termination
from statedeck.runtime.arguments import as_uuid, json_value, non_negative_integer, positive_integer
from statedeck.runtime.events import check_cause, check_sending
from statedeck.runtime.queueing import as_execution
from statedeck.runtime.services import Services, known_uuid
from statedeck.store.jobs import QUEUED
from statedeck.text import quote


class DurableMethods(ABC):
    @property
    @abstractmethod
    def services(self) -> Services: ...

    def _initialized(self) -> Services:
        services = self.services
        services.catalog.ensure_initialized()
        return services

    def process_expired_workflows(self, limit: int = 100) -> SweepResult:
        """Fires up to `limit` due timeouts, earliest first. One that fails backs off and stops no other."""
        from statedeck.jobs.kinds.timer import process_timers

        limit = positive_integer(limit, "limit")
        self._initialized()
        return process_timers(self, limit)

    def enqueue_event(
        self,
        uuid: str,
        event_name: str,
        subject: object = None,
        trigger_metadata: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
        idempotency_fingerprint: str | None = None,
        expected_version: int | None = None,
        *,
        actor: str | None = None,
        reason: str | None = None,
        override: bool = False,
    ) -> Execution:
        """Queues an event for a worker, which retries its commands. A repeated key gives the same one."""
        cause, subject = check_cause(trigger_metadata, actor, reason), json_value(subject, "subject")
        sending = check_sending(
            event_name, subject, cause, idempotency_key, idempotency_fingerprint, expected_version, override
        )
        return executions.enqueue_event(self._initialized(), known_uuid(uuid), sending)

    def process_pending_executions(self, limit: int = 100) -> PollResult:
        """Runs the next command of up to `limit` executions. A `Worker` instead runs each to its end."""
        from statedeck.jobs.kinds.queued import process_executions

        limit = positive_integer(limit, "limit")
        self._initialized()
        return process_executions(self, limit)

    def retry_execution(self, uuid: str, *, actor: str | None = None, reason: str | None = None) -> Execution:
        """Gives a parked execution its attempts again. No checkpointed command is repeated."""
        from statedeck.jobs.control import retry_job

        return self._control(retry_job, uuid, actor, reason)

    def cancel_execution(
        self, uuid: str, *, actor: str | None = None, reason: str | None = None
    ) -> Execution:
        """Frees the instance, unchanged, and saves no result of a command that is running. Undoes nothing."""
        from statedeck.jobs.control import cancel_job

        return self._control(cancel_job, uuid, actor, reason)

    def _control(
        self, act: Callable[..., None], uuid: str, actor: str | None, reason: str | None
    ) -> Execution:
        self._initialized()
        act(self, QUEUED, known := _known(uuid), actor, reason)
        execution = self.get_execution(known)
        assert execution is not None
        return execution

    def get_execution(self, uuid: str) -> Execution | None:
        services, known = self.services, as_uuid(uuid)
        stored = services.store.get_execution(known) if known else None
        return None if stored is None else as_execution(services, stored)

    def list_executions(self, instance_uuid: str, limit: int = 50) -> list[Execution]:
        """Newest first."""
        services, known, limit = self.services, as_uuid(instance_uuid), positive_integer(limit, "limit")
        instance = services.store.get_instance(known) if known else None
        found = services.store.list_executions(instance.uuid, limit) if instance else []
        return [as_execution(services, stored, instance) for stored in found]

    def process_joins(self, limit: int = 100) -> SweepResult:
        """Fires up to `limit` joins whose children have ended. One that fails backs off as a timeout does.

        First it does what `onParentEnd` says to up to `limit` children whose parents have ended.
        """
        from statedeck.jobs.kinds.join import process_joins
        from statedeck.jobs.kinds.parent_end import process_parent_ends

        limit = positive_integer(limit, "limit")
        self._initialized()
        process_parent_ends(self, limit)
        return process_joins(self, limit)

    def terminate_instance(
        self,
        uuid: str,
        *,
        actor: str | None = None,
        reason: str | None = None,
        expected_version: int | None = None,
    ) -> Instance:
        """Ends it for good in the state that it is in, and cancels its queued event. Undoes nothing."""
        cause = check_cause(None, actor, reason)
        if expected_version is not None:
            expected_version = non_negative_integer(expected_version, "expectedVersion")
        return termination.terminate_instance(self._initialized(), known_uuid(uuid), cause, expected_version)

    def get_parent(self, uuid: str) -> Instance | None:
        store, known = self.services.store, as_uuid(uuid)
        internals = store.get_internals(known) if known else None
        return store.get_instance(internals.parent) if internals and internals.parent else None

    def get_children(self, uuid: str, limit: int = limits.CHILDREN) -> list[Instance]:
        """In the order started."""
        known, limit = as_uuid(uuid), positive_integer(limit, "limit")
        return self.services.store.list_children(known, limit) if known else []


def _known(uuid: object) -> str:
    known = as_uuid(uuid)
    if known is None:
        raise InvalidArgumentError(f"There is no execution {quote(str(uuid))}.")
    return known
