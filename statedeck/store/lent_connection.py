"""The connection that application code gets as `ctx.connection`."""

import re
from typing import NoReturn

from sqlalchemy import Connection, RootTransaction, event

from statedeck.errors import WorkflowError

_COMMIT_STATEMENT = re.compile(r"\s*(COMMIT|END)\b", re.IGNORECASE)


def transaction_lost() -> WorkflowError:
    return WorkflowError("The transaction was rolled back or lost its connection; nothing was saved.")


def error_swallowed() -> WorkflowError:
    return WorkflowError(
        "An SQL statement failed on this transaction and its error was swallowed; nothing was saved. "
        "Let the error through, or run the statement inside connection.begin_nested()."
    )


class LentConnection(Connection):
    """Carries one transaction, which its borrower cannot commit: that would split an event in two."""

    statement_failed = False
    _has_begun = False
    _owner_commits = False

    def lend(self) -> None:
        """Adds the checks that only a borrower needs; listening is too slow to do for every event."""
        event.listen(self, "commit", _check_commit)
        event.listen(self, "before_cursor_execute", _check_statement)
        event.listen(self, "savepoint", _check_no_failure)
        event.listen(self, "rollback_savepoint", _forget_failure)

    def begin(self) -> RootTransaction:
        # After a rollback, SQLAlchemy would quietly begin again, without the locks of the first transaction.
        if self._has_begun and self.get_transaction() is None:
            raise transaction_lost()
        self._has_begun = True
        return super().begin()

    def commit(self) -> NoReturn:
        raise WorkflowError(
            "Statedeck commits this connection when the transaction ends. Remove the commit()."
        )

    def commit_as_owner(self) -> None:
        self._owner_commits = True
        super().commit()


def _check_commit(connection: LentConnection) -> None:
    if not connection._owner_commits:
        connection.commit()


def _check_statement(connection: LentConnection, _cursor: object, statement: str, *_rest: object) -> None:
    if _COMMIT_STATEMENT.match(statement):
        _check_commit(connection)


def _check_no_failure(connection: LentConnection, *_savepoint: object) -> None:
    """Or rolling back to this savepoint would also forget a failure from before it."""
    if connection.statement_failed:
        raise error_swallowed()


def _forget_failure(connection: LentConnection, *_savepoint: object) -> None:
    connection.statement_failed = False
