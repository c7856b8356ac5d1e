"""Events that commit or roll back with an application's own transaction, on engines as they come."""

import gc
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from sqlalchemy import ForeignKey, create_engine, event, exc, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, scoped_session, sessionmaker

from statedeck import InvalidArgumentError, MemoryStore, Runtime, WorkflowError, WorkflowInstanceBusyError
from tests.support.server import eventually

ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {
        "new": {"events": {"Pay": {"targetState": "paid", "commands": [{"name": "call"}]}}},
        "paid": {"events": {"Ship": {"targetState": "shipped"}}},
        "shipped": {},
    },
}


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"
    id: Mapped[int] = mapped_column(primary_key=True)
    after: Mapped[int | None] = mapped_column(ForeignKey("notes.id", deferrable=True, initially="DEFERRED"))


def engine_for(url, **options):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), **options)


class Shop:
    def __init__(self, url, open_runtime, patience=timedelta(seconds=0.2)):
        self.engine = engine_for(url)
        Base.metadata.create_all(self.engine)
        self.runtime = open_runtime(url, lock_timeout=patience)
        self.runtime.command("call")(lambda subject, ctx: subject and subject(ctx) and None)
        self.runtime.register(ORDER)
        self.uuid = self.runtime.create_instance("order").uuid
        self.told = []
        self.runtime.observer("told")(lambda entry: self.told.append(entry.to_state))

    def send(self, host, name="Pay", command=None):
        with self.runtime.joining(host):
            return self.runtime.trigger_event(self.uuid, name, subject=command)

    def outcome(self):
        """As everyone else sees it: the state, the application's rows, and what observers were told."""
        with self.engine.connect() as connection:
            notes = list(connection.scalars(select(Note.id).order_by(Note.id)))
        return self.runtime.get_instance(self.uuid).current_state, notes, self.told

    def is_free(self):
        def try_lock():
            with self.runtime.store.transaction() as transaction:
                return transaction.lock_instance(self.uuid, wait=False) is not None

        with ThreadPoolExecutor() as elsewhere:
            return elsewhere.submit(try_lock).result()


def write(host, number, after=None):
    host.execute(Note.__table__.insert().values(id=number, after=after))


@pytest.fixture
def shop(database_url, open_runtime):
    shop = Shop(database_url, open_runtime)
    yield shop
    shop.engine.dispose()


@pytest.fixture(params=["connection", "session"])
def host(request, shop):
    host = (
        shop.engine.connect() if request.param == "connection" else scoped_session(sessionmaker(shop.engine))
    )
    yield host
    host.close()


def test_nothing_shows_and_the_instance_stays_locked_until_the_host_commits(shop, host):
    write(host, 1)
    assert shop.send(host).to_state == "paid"
    assert shop.send(host, "Ship").to_state == "shipped"
    assert (shop.outcome(), shop.is_free()) == (("new", [], []), False)

    host.commit()

    assert (shop.outcome(), shop.is_free()) == (("shipped", [1], ["paid", "shipped"]), True)


@pytest.mark.parametrize("ending", ["rollback", "close"])
def test_the_hosts_rollback_undoes_an_event_that_was_its_first_write(shop, host, ending):
    shop.send(host, command=lambda ctx: write(ctx.connection, 1))

    getattr(host, ending)()

    assert (shop.outcome(), shop.is_free()) == (("new", [], []), True)
    assert shop.runtime.get_history(shop.uuid) == []


def test_a_savepoint_that_rolls_back_takes_only_its_own_event(shop, host):
    with shop.runtime.joining(host):
        shop.runtime.trigger_event(shop.uuid, "Pay")
        savepoint = host.begin_nested()
        shop.runtime.trigger_event(shop.uuid, "Ship")
        savepoint.rollback()
        assert shop.runtime.get_instance(shop.uuid).current_state == "paid"
    host.commit()

    assert shop.outcome() == ("paid", [], ["paid"])


def test_a_savepoint_from_before_the_join_neither_commits_nor_notifies(shop, host):
    with host.begin_nested():
        shop.send(host)
    assert shop.outcome() == ("new", [], [])
    host.rollback()

    savepoint = host.begin_nested()
    shop.send(host)
    savepoint.rollback()
    write(host, 1)
    host.commit()

    assert shop.outcome() == ("new", [1], [])


def test_a_failed_event_leaves_the_hosts_transaction_usable_and_is_recorded(shop, host):
    write(host, 1)
    with pytest.raises(exc.IntegrityError):
        shop.send(host, command=lambda ctx: [write(ctx.connection, 2), write(ctx.connection, 1)])
    write(host, 3)
    host.commit()

    assert shop.outcome() == ("new", [1, 3], [])
    assert [each.error_type for each in shop.runtime.get_failed_attempts(shop.uuid)] == ["IntegrityError"]


def test_a_handler_cannot_commit_half_an_event(shop, host):
    with pytest.raises(WorkflowError, match="A handler cannot commit"):
        shop.send(host, command=lambda ctx: [write(host, 1), host.commit()])
    host.rollback()

    assert (shop.outcome(), shop.is_free()) == (("new", [], []), True)


def test_a_handler_that_rolls_back_fails_its_event(shop, host):
    with pytest.raises(WorkflowError, match="has ended"):
        shop.send(host, command=lambda ctx: host.rollback())
    host.commit()

    assert (shop.outcome(), shop.is_free()) == (("new", [], []), True)


def test_after_a_commit_inside_the_block_calls_are_refused_and_not_committed_alone(shop, host):
    with shop.runtime.joining(host):
        shop.runtime.trigger_event(shop.uuid, "Pay")
        host.commit()
        assert shop.outcome() == ("paid", [], ["paid"])
        with pytest.raises(WorkflowError, match="Open another joining block"):
            shop.runtime.trigger_event(shop.uuid, "Ship")
        shop.send(host, "Ship")
    host.commit()

    assert shop.outcome() == ("shipped", [], ["paid", "shipped"])


def test_a_commit_that_fails_tells_nobody(shop, host):
    if shop.engine.name == "sqlite":
        host.execute(text("PRAGMA foreign_keys=ON"))
    shop.send(host)
    write(host, 1, after=404)

    with pytest.raises(exc.IntegrityError):
        host.commit()
    host.rollback()
    host.execute(select(1))
    host.commit()

    assert (shop.outcome(), shop.is_free()) == (("new", [], []), True)


def test_a_transaction_that_the_database_gave_up_tells_nobody(shop, host):
    shop.send(host)
    write(host, 1)
    with suppress(exc.IntegrityError):
        ending = "OR ROLLBACK" if shop.engine.name == "sqlite" else ""
        host.execute(text(f"INSERT {ending} INTO notes (id) VALUES (1)"))

    host.commit()

    assert shop.outcome() == ("new", [], [])


def test_an_observer_may_use_the_host_and_the_runtime_again(shop, host):
    @shop.runtime.observer("follow up")
    def follow_up(entry):
        if entry.to_state == "paid":
            shop.runtime.trigger_event(shop.uuid, "Ship")
            write(host, 1)
            host.commit()

    with shop.runtime.joining(host):
        shop.runtime.trigger_event(shop.uuid, "Pay")
        host.commit()

    assert shop.outcome() == ("shipped", [1], ["paid", "shipped"])


@pytest.mark.parametrize("is_swallowed", [False, True])
def test_a_sessions_objects_go_back_with_a_failed_event_and_earlier_ones_stay(shop, is_swallowed):
    def add_twice(ctx):
        session.add(Note(id=2))
        session.flush()
        session.add(Note(id=0))
        with suppress(exc.IntegrityError if is_swallowed else ()):
            session.flush()

    with Session(shop.engine) as session, session.begin():
        write(session, 0)
        session.add(Note(id=1))
        with pytest.raises(WorkflowError if is_swallowed else exc.IntegrityError):
            shop.send(session, command=add_twice)

    assert shop.outcome() == ("new", [0, 1], [])


def test_a_session_inside_a_connections_transaction_does_not_end_it(shop):
    with shop.engine.begin() as connection:
        with Session(connection, join_transaction_mode="create_savepoint") as session:
            shop.send(session)
            session.commit()
        assert shop.outcome() == ("new", [], [])

    assert shop.outcome() == ("paid", [], ["paid"])


def test_an_abandoned_connection_lets_go_of_the_instance(shop):
    shop.send(shop.engine.connect())
    gc.collect()

    eventually(shop.is_free)
    assert shop.outcome() == ("new", [], [])


def test_of_racing_hosts_only_one_runs_the_command(database_url, open_runtime):
    shop, runs = Shop(database_url, open_runtime, patience=timedelta(seconds=30)), []

    def pay(number):
        with suppress(WorkflowError), Session(shop.engine) as session, session.begin():
            session.add(Note(id=number))
            shop.send(session, command=lambda ctx: runs.append(number))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(pay, range(6)))

    assert (len(runs), shop.outcome()) == (1, ("paid", runs, ["paid"]))
    shop.engine.dispose()


def test_what_cannot_commit_together_is_refused(shop, sqlite_url):
    autocommitting = shop.engine.execution_options(isolation_level="AUTOCOMMIT")
    for engine, reason in [
        (autocommitting, "AUTOCOMMIT"),
        (engine_for(f"{sqlite_url}2"), "not to the runtime"),
    ]:
        with engine.connect() as connection, pytest.raises(InvalidArgumentError, match=reason):
            shop.send(connection)
    with pytest.raises(InvalidArgumentError, match="Connection or Session, not Engine"):
        shop.send(shop.engine)
    with shop.engine.connect() as connection:
        with shop.runtime.transaction(), pytest.raises(WorkflowError, match="Another transaction"):
            shop.send(connection)
        with (
            pytest.raises(InvalidArgumentError, match="SQLite or"),
            Runtime(MemoryStore()).joining(connection),
        ):
            pass


def test_a_snapshot_on_postgres_is_refused(postgres_url, open_runtime):
    shop = Shop(postgres_url, open_runtime)
    with (
        shop.engine.execution_options(isolation_level="REPEATABLE READ").connect() as connection,
        pytest.raises(InvalidArgumentError, match="READ COMMITTED"),
    ):
        shop.send(connection)
    shop.engine.dispose()


def test_on_sqlite_a_host_that_begins_by_itself_joins_unless_it_has_read_stale_data(sqlite_url, open_runtime):
    shop, engine = (
        Shop(sqlite_url, open_runtime),
        engine_for(sqlite_url, connect_args={"isolation_level": None}),
    )
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    with engine.connect() as connection:
        connection.execute(select(Note)).all()
        shop.runtime.trigger_event(shop.uuid, "Pay")
        with pytest.raises(WorkflowInstanceBusyError) as refusal:
            shop.send(connection, "Ship")
        connection.rollback()
        shop.send(connection, "Ship")
        connection.commit()

    assert refusal.value.__cause__.sqlite_errorcode == sqlite3.SQLITE_BUSY_SNAPSHOT
    assert shop.outcome() == ("shipped", [], ["paid", "shipped"])


def test_on_sqlite_a_first_use_that_would_wait_for_itself_says_what_to_do(sqlite_url, open_runtime):
    engine = engine_for(sqlite_url)
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        write(connection, 1)
        with (
            pytest.raises(WorkflowError, match=r"runtime\.initialize"),
            open_runtime(engine).joining(connection),
        ):
            pass


@pytest.mark.parametrize("ending", ["commit", "rollback"])
def test_new_instances_inner_transactions_and_callbacks_follow_the_host(shop, host, ending):
    with shop.runtime.joining(host), shop.runtime.transaction() as connection:
        write(connection, 1)
        shop.runtime.create_instance("order", key="second")
        shop.runtime.after_commit(lambda: shop.told.append("callback"))
    assert shop.runtime.find_by_key("order", "second") is None

    getattr(host, ending)()

    is_saved = ending == "commit"
    assert shop.outcome()[1:] == (([1], ["new", "callback"]) if is_saved else ([], []))
    assert (shop.runtime.find_by_key("order", "second") is not None) == is_saved


def test_a_sessions_own_bad_row_fails_before_any_command_runs(shop):
    runs = []
    with Session(shop.engine) as session:
        write(session, 1)
        session.add(Note(id=1))
        with pytest.raises(exc.IntegrityError):
            shop.send(session, command=runs.append)

    assert (runs, shop.outcome(), shop.is_free()) == ([], ("new", [], []), True)


def test_a_host_may_end_its_transaction_on_another_thread(shop):
    with Session(shop.engine) as session, ThreadPoolExecutor() as elsewhere:
        shop.send(session)
        elsewhere.submit(session.commit).result()

    assert (shop.outcome(), shop.is_free()) == (("paid", [], ["paid"]), True)


def test_an_event_is_queued_only_if_the_host_commits(shop, host):
    def enqueue(ending):
        with shop.runtime.joining(host):
            shop.runtime.enqueue_event(shop.uuid, "Pay", idempotency_key="pay")
        ending()
        shop.runtime.process_pending_executions()
        return shop.outcome()

    assert enqueue(host.rollback) == ("new", [], [])
    assert enqueue(host.commit) == ("paid", [], ["paid"])
