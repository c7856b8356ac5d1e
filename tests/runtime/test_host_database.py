"""Sharing a database, and a transaction, with the application's own tables."""

from contextlib import suppress

import pytest
from sqlalchemy import create_engine, text
from sqlalchemy.exc import DBAPIError

from statedeck import CommandResult, WorkflowError
from tests.runtime.support import accepts, step

BOOK = text("INSERT INTO ledger VALUES (:amount)")
BROKEN = text("SELECT * FROM no_such_table")


@pytest.fixture
def engine(database_url):
    """An engine as an application makes it, with nothing configured."""
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        connection.execute(text("CREATE TABLE ledger (amount integer)"))
    yield engine
    engine.dispose()


@pytest.fixture(params=["url", "host engine"])
def runtime(request, database_url, engine, open_runtime):
    runtime = open_runtime(database_url if request.param == "url" else engine)
    runtime.command("book")(lambda subject, ctx: ctx.connection.execute(BOOK, {"amount": subject}) and None)
    runtime.command("break")(lambda subject, ctx: ctx.connection.execute(BROKEN))

    @runtime.command("swallow")
    def swallow(subject, ctx):
        with suppress(DBAPIError):
            ctx.connection.execute(BROKEN)
        return CommandResult(ok=True)

    return runtime


@pytest.fixture
def ledger(engine):
    def read():
        with engine.connect() as connection:
            return connection.scalars(text("SELECT amount FROM ledger ORDER BY amount")).all()

    return read


def test_a_commands_sql_commits_or_rolls_back_with_its_event(start, ledger):
    order = start({"new": accepts(Fail=step("book", "crash"), Pay=step("book", "decline", error="unpaid"))})

    with pytest.raises(ConnectionError):
        order.trigger_event("Fail", subject=1)
    order.trigger_event("Pay", subject=2)

    assert ledger() == [2]


def test_an_outer_rollback_undoes_an_event_that_was_its_first_write(runtime, start, ledger, observed):
    order = start({"new": accepts(Pay=step("book", to="paid"))})
    before = order.get_instance()
    observed.clear()

    with pytest.raises(ZeroDivisionError), runtime.transaction():
        order.trigger_event("Pay", subject=1)
        raise ZeroDivisionError

    assert (order.get_instance(), order.get_history(), ledger(), observed) == (before, [], [], [])


def test_the_outer_transaction_stays_usable_after_an_sql_error_in_an_event(runtime, start, ledger):
    order = start({"new": accepts(Fail=step("book", "break"), Pay=step("book", to="paid"))})

    with runtime.transaction() as connection:
        connection.execute(BOOK, {"amount": 1})
        with pytest.raises(DBAPIError):
            order.trigger_event("Fail", subject=2)
        order.trigger_event("Pay", subject=3)

    assert (ledger(), order.get_instance().current_state) == ([1, 3], "paid")


def test_a_swallowed_sql_error_is_never_a_success_and_is_recorded(runtime, start, ledger, observed, clock):
    order = start({"new": accepts(Pay=step("book", "swallow", "log", to="paid", hours=1))})
    observed.clear()

    with pytest.raises(WorkflowError, match="swallowed"):
        order.trigger_event("Pay", subject=1)
    clock.advance(hours=1)
    swept = runtime.process_expired_workflows()

    after = order.get_instance()
    assert (after.current_state, after.timeout_retry.attempts, swept.processed) == ("new", 1, 0)
    assert [attempt.handler for attempt in runtime.get_failed_attempts(order.uuid)] == ["swallow"] * 2
    assert (ledger(), observed) == ([], [])


def test_a_command_may_recover_from_an_sql_error_inside_its_own_savepoint(runtime, start, ledger):
    @runtime.command("try")
    def attempt(subject, ctx):
        with suppress(DBAPIError), ctx.connection.begin_nested():
            ctx.connection.execute(BROKEN)

    start({"new": accepts(Pay=step("try", "book", to="paid"))}).trigger_event("Pay", subject=1)

    assert ledger() == [1]


@pytest.mark.parametrize("end", ["commit", "rollback"])
def test_a_command_cannot_end_the_transaction(runtime, start, ledger, end):
    runtime.command("end")(lambda subject, ctx: getattr(ctx.connection, end)())
    order = start({"new": accepts(Pay=step("book", "end", to="paid"))})

    with pytest.raises(WorkflowError, match="transaction"):
        order.trigger_event("Pay", subject=1)

    assert (ledger(), order.get_instance().version) == ([], 0)
