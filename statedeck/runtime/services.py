"""The parts of a runtime that creating, triggering and sweeping all need."""

import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass

from statedeck.errors import WorkflowError, WorkflowInstanceNotFoundError
from statedeck.records import FailedAttempt
from statedeck.runtime.arguments import as_uuid
from statedeck.runtime.catalog import Catalog
from statedeck.runtime.handlers import Handlers
from statedeck.runtime.observers import Observers
from statedeck.runtime.options import Options
from statedeck.store import Locked, Store, Transaction

log = logging.getLogger("statedeck")


@dataclass(frozen=True)
class Services:
    store: Store
    options: Options
    handlers: Handlers
    catalog: Catalog
    observers: Observers

    def transaction(self) -> AbstractContextManager[Transaction]:
        return self.store.transaction(self.options.lock_seconds)

    def record_later(self, transaction: Transaction, attempt: FailedAttempt) -> None:
        """Records a failed attempt after the outermost transaction, where no rollback can undo it."""

        def record() -> None:
            try:
                with self.transaction() as own:
                    own.write(attempt)
            except WorkflowError as error:
                uuid = attempt.workflow_instance_uuid
                log.warning("A failed attempt was not recorded: %s", error, extra={"instance_uuid": uuid})

        transaction.after_end(record)


def known_uuid(value: object) -> str:
    uuid = as_uuid(value)
    if uuid is None:
        raise WorkflowInstanceNotFoundError(str(value))
    return uuid


def lock_for_writing(transaction: Transaction, uuid: str) -> Locked:
    if uuid in transaction.running_events:
        raise WorkflowError(
            f"A handler of instance {uuid} tried to change that instance, which runs one event at a time. "
            "Use onEnter, or runtime.after_commit()."
        )
    locked = transaction.lock_instance(uuid)
    if locked is None:
        raise WorkflowInstanceNotFoundError(uuid)
    return locked
