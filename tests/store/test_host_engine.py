"""Statedeck as a guest: on an application's engine, and lending a command its connection."""

from contextlib import suppress

import pytest
from sqlalchemy import create_engine, event, exc, make_url, text

from statedeck import WorkflowError
from statedeck.store import open_store, schema
from statedeck.testing import check_store
from tests.store.shop import state_of

INSERT = text("INSERT INTO payments VALUES (:id)")


def engine_for(url, **options):
    url = make_url(url)
    is_sqlite = url.drivername == "sqlite"
    return create_engine(url if is_sqlite else url.set(drivername="postgresql+psycopg"), **options)


def begin_by_hook(engine):
    """SQLAlchemy's recipe for savepoints on SQLite."""
    event.listen(engine, "connect", lambda driver, _: setattr(driver, "isolation_level", None))
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))


@pytest.fixture(params=["default", "AUTOCOMMIT", "own way to begin"])
def engine(request, database_url):
    if request.param == "default":
        engine = engine_for(database_url)
    elif request.param == "AUTOCOMMIT":
        engine = engine_for(database_url, isolation_level="AUTOCOMMIT")
    elif database_url.startswith("sqlite"):
        begin_by_hook(engine := engine_for(database_url))
    else:
        engine = engine_for(database_url, isolation_level="SERIALIZABLE")
    yield engine
    engine.dispose()


def create_payments(runtime):
    with runtime.transaction() as connection:
        connection.execute(text("CREATE TABLE payments (id INTEGER PRIMARY KEY)"))


def payments(runtime):
    return [number for (number,) in runtime.store.read("SELECT id FROM payments ORDER BY id")]


def insert(ctx, number=1):
    ctx.connection.execute(INSERT, {"id": number})


def test_the_hosts_rows_commit_and_roll_back_with_the_event(engine, open_shop):
    shop = open_shop(engine)
    create_payments(shop)
    uuid = shop.create_instance("order").uuid

    with pytest.raises(ZeroDivisionError):
        shop.trigger_event(uuid, "pay", lambda ctx: insert(ctx, 1) or 1 / 0)
    assert (payments(shop), state_of(shop, uuid)) == ([], "new")

    with pytest.raises(ZeroDivisionError), shop.transaction():
        shop.trigger_event(uuid, "pay", lambda ctx: insert(ctx, 2))
        raise ZeroDivisionError
    assert (payments(shop), state_of(shop, uuid)) == ([], "new")

    shop.trigger_event(uuid, "pay", lambda ctx: insert(ctx, 3))
    assert (payments(shop), state_of(shop, uuid)) == ([3], "paid")


def test_the_hosts_engine_keeps_its_settings_and_stays_open(engine, open_shop):
    def settings():
        with engine.connect() as connection:
            wait = "PRAGMA busy_timeout" if engine.name == "sqlite" else "SHOW lock_timeout"
            return connection.get_isolation_level(), connection.exec_driver_sql(wait).scalar(), engine.pool

    before = settings()
    shop = open_shop(engine)
    create_payments(shop)
    shop.trigger_event(shop.create_instance("order").uuid, "pay", insert)
    shop.close()

    assert settings() == before
    assert engine.pool.checkedout() == 0


def test_a_store_on_the_hosts_engine_conforms(database_url):
    engine = engine_for(database_url)
    open_store(engine).identity()

    def emptied_store():
        with engine.begin() as connection:
            for table in schema.metadata.sorted_tables:
                connection.execute(table.delete())
        return open_store(engine)

    check_store(emptied_store)
    engine.dispose()


def test_the_stores_own_engine_still_rolls_back_after_running_events(shop):
    create_payments(shop)
    shop.trigger_event(shop.create_instance("order").uuid, "pay")

    with pytest.raises(ZeroDivisionError), shop.store.engine.begin() as connection:
        connection.execute(INSERT, {"id": 1})
        raise ZeroDivisionError

    assert payments(shop) == []


def test_an_event_needs_only_one_of_the_hosts_connections(database_url, open_shop):
    engine = engine_for(database_url, pool_size=1, max_overflow=0, pool_timeout=2)
    shop = open_shop(engine)
    create_payments(shop)

    shop.trigger_event(shop.create_instance("order", key="A-1").uuid, "pay", insert, idempotency_key="k")

    assert payments(shop) == [1]
    engine.dispose()


def test_a_runtime_on_the_url_joins_the_transaction_of_one_on_the_engine(database_url, open_shop):
    engine = engine_for(database_url)
    host, guest = open_shop(engine), open_shop(database_url)

    with pytest.raises(ZeroDivisionError), host.transaction():
        uuid = guest.create_instance("order").uuid
        assert state_of(host, uuid) == "new"
        raise ZeroDivisionError

    assert guest.get_instance(uuid) is None
    engine.dispose()


def test_a_runtime_on_another_database_never_joins(shop, tmp_path, open_shop):
    other = open_shop(f"sqlite:///{tmp_path / 'other.db'}")

    with pytest.raises(ZeroDivisionError), shop.transaction():
        uuid = other.create_instance("order").uuid
        raise ZeroDivisionError

    assert state_of(other, uuid) == "new"


def swallow_an_error(ctx):
    with suppress(exc.IntegrityError):
        insert(ctx)


def swallow_an_error_then_roll_back_a_savepoint(ctx):
    connection = ctx.connection
    swallow_an_error(ctx)
    with suppress(Exception), connection.begin_nested():
        raise ZeroDivisionError


def roll_back_on_the_driver_and_carry_on(ctx):
    connection = ctx.connection
    connection.connection.rollback()
    connection.execute(INSERT, {"id": 2})


def swallow_a_refused_commit(ctx):
    with suppress(WorkflowError):
        ctx.connection.get_transaction().commit()


MISUSES = {
    "commit": lambda ctx: ctx.connection.commit(),
    "commit its transaction": lambda ctx: ctx.connection.get_transaction().commit(),
    "COMMIT": lambda ctx: ctx.connection.exec_driver_sql("commit"),
    "rollback": lambda ctx: ctx.connection.rollback(),
    "ROLLBACK": lambda ctx: ctx.connection.exec_driver_sql("ROLLBACK"),
    "close": lambda ctx: ctx.connection.close(),
    "driver rollback": roll_back_on_the_driver_and_carry_on,
    "swallowed commit": swallow_a_refused_commit,
    "swallowed error": swallow_an_error,
    "swallowed error, then a savepoint": swallow_an_error_then_roll_back_a_savepoint,
}


def test_a_command_that_ends_or_spoils_the_transaction_saves_nothing(shop):
    create_payments(shop)
    uuid = shop.create_instance("order").uuid

    for name, misuse in MISUSES.items():
        with suppress(WorkflowError):
            shop.trigger_event(uuid, "pay", lambda ctx, misuse=misuse: insert(ctx) or misuse(ctx))
            pytest.fail(f"{name} was reported as a success")
        assert (name, payments(shop), state_of(shop, uuid)) == (name, [], "new")

    assert shop.trigger_event(uuid, "pay", insert).to_state == "paid"


def test_a_command_may_catch_an_error_inside_its_own_savepoint(shop):
    def insert_twice(ctx):
        insert(ctx)
        with suppress(exc.IntegrityError), ctx.connection.begin_nested():
            insert(ctx)

    create_payments(shop)

    assert shop.trigger_event(shop.create_instance("order").uuid, "pay", insert_twice).to_state == "paid"
    assert payments(shop) == [1]
