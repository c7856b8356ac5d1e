"""One transaction: the locks it holds, the writes it collects and what runs after it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from statedeck.errors import WorkflowError, WorkflowInstanceBusyError
from statedeck.store.blocks import block
from statedeck.store.types import Locked, Write

if TYPE_CHECKING:
    from sqlalchemy import Connection

Callback = Callable[[], object]


class Transaction(ABC):
    """One thread uses it at a time.

    Locks last until the outermost transaction ends, though a savepoint that rolls back may give up its own.
    """

    def __init__(self, lock_seconds: float) -> None:
        self.lock_seconds = lock_seconds
        self.ended = False
        # What is running on this transaction now, so that a command that calls back into it is refused.
        # Instance UUID to idempotency key; and (workflow, business key) to the UUID being created.
        self.running_events: dict[str, str | None] = {}
        self.running_creations: dict[tuple[str, str], str] = {}
        # While set, a definition that is read may yet be rolled back, so it must not be cached.
        self.wrote_definition = False
        self._committed = False
        self._after_commit: list[Callback] = []
        self._after_end: list[Callback] = []

    def after_commit(self, callback: Callback) -> None:
        """Runs after the outermost commit, unless the savepoint that asked for it rolls back."""
        self._after_commit.append(callback)

    def after_end(self, callback: Callback) -> None:
        """Runs once the outermost transaction has ended, whichever way."""
        self._after_end.append(callback)

    @block
    def savepoint(self, eager: bool = False) -> Iterator[None]:
        """Undoes the block's writes if it raises. Unless `eager`, it costs nothing until something writes."""
        callbacks = len(self._after_commit)
        self._push_savepoint(eager)
        try:
            yield
            self._release_savepoint()
        except BaseException:
            del self._after_commit[callbacks:]
            self._roll_back_savepoint()
            raise

    def commit(self) -> None:
        self._commit()
        self._committed = True

    def end(self) -> list[Callback]:
        """Rolls back unless committed, releases the locks, and returns the callbacks that are now due."""
        self.ended = True
        self._close(self._committed)
        return self._after_commit + self._after_end if self._committed else self._after_end

    def require_open(self) -> None:
        if self.ended:
            raise WorkflowError("This transaction has ended. Lock and write inside an open transaction.")

    @abstractmethod
    def lock_instance(self, uuid: str, wait: bool = True) -> Locked | None:
        """Locks, then reads. None if there is no such instance or, without `wait`, if another holds it."""

    def expect_execution(self, **columns: str) -> None:  # noqa: B027
        """Says that it will be read right after the next instance's lock, so both can share a round trip."""

    def lock_free_instances(self, uuids: Sequence[str]) -> list[Locked]:
        """Locks those that nobody else holds, in any order, for a sweep.

        A store may do it in one query, and may leave each context encoded, as a `msgspec.Raw`.
        """
        return [locked for uuid in uuids if (locked := self.lock_instance(uuid, wait=False)) is not None]

    @abstractmethod
    def lock_name(self, name: str) -> None:
        """Locks something that has no row yet, such as a business key."""

    @abstractmethod
    def write(self, *records: Write) -> None:
        """Copies the records now. A conflict raises WorkflowError, here or as late as the commit.

        An instance goes in one call with the history or failed attempt that explains it.
        """

    @abstractmethod
    def connection(self) -> "Connection | None":
        """The connection that this transaction commits on; None if the store has no SQL."""

    def ask_for_reserve(self, group: str) -> None:  # noqa: B027
        """Where connections are few, gives the first of a group one that hung commands have not taken."""

    def check_usable(self) -> None:  # noqa: B027
        """Raises WorkflowError if SQL run on `connection` has failed or has ended the transaction."""

    @abstractmethod
    def _push_savepoint(self, eager: bool) -> None: ...

    @abstractmethod
    def _release_savepoint(self) -> None:
        """If this raises, the savepoint is still there to roll back."""

    @abstractmethod
    def _roll_back_savepoint(self) -> None:
        """Never raises, which would hide the original error."""

    @abstractmethod
    def _commit(self) -> None: ...

    @abstractmethod
    def _close(self, committed: bool) -> None:
        """Never raises."""


def busy(what: str, seconds: float, uuid: str = "") -> WorkflowInstanceBusyError:
    return WorkflowInstanceBusyError(
        uuid, f"{what} is busy: another caller still held it after {seconds:g} s. Try again."
    )


class StaleWriteError(WorkflowError):
    """A write was conditional on what had been read, and that has changed."""

    http_status = 409


def stale_write() -> WorkflowError:
    return StaleWriteError("An instance was changed by another writer after it was read; nothing was saved.")
