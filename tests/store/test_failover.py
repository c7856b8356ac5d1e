"""A PostgreSQL server that turns read-only or falls silent, and a machine that is lost with its locks."""

import signal
import tempfile
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import NullPool, create_engine, exc

from statedeck import DatabaseUnavailableError, Runtime
from statedeck.store import postgres_connections, postgres_session, postgres_watch
from tests.runtime.support import accepts, wait_until, workflow
from tests.store.shop import state_of
from tests.support.postgres import set_default
from tests.support.proxy import Proxy
from tests.support.server import Process, eventually


@pytest.fixture
def hurried(monkeypatch):
    """The same watch, about five times as quick."""
    monkeypatch.setattr(postgres_watch, "_TICK_SECONDS", 0.1)
    monkeypatch.setattr(postgres_watch, "_PROBE_SECONDS", 2)
    monkeypatch.setattr(postgres_session, "_LOST_AFTER_SECONDS", 3)
    monkeypatch.setattr(postgres_connections, "_TRUSTED_SECONDS", 1)


def outcome_of(call, *arguments):
    """What it returns or raises. A call that hangs fails the test and not the whole run."""
    outcome = Future()

    def run():
        try:
            outcome.set_result(call(*arguments))
        except Exception as error:
            outcome.set_result(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(20)


def fill_the_pool(shop):
    with shop.store.reading(), shop.store.reading(), shop.store.reading():
        pass


@pytest.fixture
def standby(own_postgres, open_shop):
    open_shop(own_postgres.url).initialize()
    with tempfile.TemporaryDirectory() as folder, own_postgres.standby(Path(folder)) as standby:
        yield standby


def test_connections_to_a_server_that_is_read_only_are_left_for_the_one_that_took_over(
    own_postgres, standby, given_as, open_runtime
):
    with Proxy(standby.url) as proxy:
        runtime = open_runtime(given_as(proxy.url))
        fill_the_pool(runtime)
        assert runtime.store.list_versions() == {"order": [1]}
        with pytest.raises(DatabaseUnavailableError, match="read-only"):
            runtime.store.check_schema()
        fill_the_pool(runtime)
        proxy.target = own_postgres.url

        with pytest.raises(DatabaseUnavailableError, match="read-only"):
            runtime.publish(workflow({"open": {}}, "notebook"))

        runtime.publish(workflow({"open": {}}, "notebook"))
        runtime.store.check_schema()


@pytest.mark.usefixtures("hurried")
def test_a_process_that_only_reads_leaves_a_read_only_server_too(own_postgres, standby, open_runtime):
    with Proxy(standby.url) as proxy:
        store = open_runtime(proxy.url).store
        assert store.read("SELECT pg_is_in_recovery()") == [(True,)]

        proxy.target = own_postgres.url

        eventually(lambda: store.read("SELECT pg_is_in_recovery()") == [(False,)], 15)


def test_of_several_hosts_the_one_that_can_be_written_to_is_used(own_postgres, standby, open_shop):
    hosts = "&".join(f"host=127.0.0.1:{each.port}" for each in (standby, own_postgres))
    shop = open_shop(f"postgresql://statedeck@/postgres?{hosts}")
    assert shop.create_instance("order").current_state == "new"

    own_postgres.stop()
    standby.promote()

    assert shop.create_instance("order").current_state == "new"
    engine = create_engine(standby.url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.begin() as connection, shop.joining(connection):  # Though the address has changed.
        assert shop.create_instance("order").current_state == "new"


def test_a_database_that_was_made_read_only_for_a_while_is_written_to_again(postgres_url, open_shop):
    open_shop(postgres_url).initialize()
    set_default(postgres_url, "default_transaction_read_only", "on")
    shop = open_shop(postgres_url)
    with pytest.raises(DatabaseUnavailableError, match="read-only"):
        shop.create_instance("order")

    set_default(postgres_url, "default_transaction_read_only", "off")

    assert shop.create_instance("order").current_state == "new"


@pytest.mark.usefixtures("hurried")
def test_one_call_finds_out_that_the_connections_are_lost_and_the_next_works(
    postgres_url, route, given_as, open_shop
):
    with Proxy(route(postgres_url)) as proxy:
        shop = open_shop(given_as(proxy.url))
        uuid = shop.create_instance("order").uuid
        fill_the_pool(shop)

        lost = outcome_of(shop.trigger_event, uuid, "pay", lambda _ctx: proxy.lose_connections())

        assert isinstance(lost, DatabaseUnavailableError)
        assert outcome_of(state_of, shop, uuid) == "new"


@pytest.mark.usefixtures("hurried")
def test_a_commands_own_statement_does_not_hang_on_a_lost_connection(postgres_url, open_shop):
    def charge(ctx):
        connection = ctx.connection
        proxy.lose_connections()
        connection.exec_driver_sql("SELECT 1")

    with Proxy(postgres_url) as proxy:
        shop = open_shop(proxy.url, lock_timeout=timedelta(seconds=0.1))

        lost = outcome_of(shop.trigger_event, shop.create_instance("order").uuid, "pay", charge)

        assert isinstance(lost, exc.OperationalError)


@pytest.mark.usefixtures("hurried")
def test_a_connection_that_was_lost_while_idle_is_replaced_unnoticed(postgres_url, given_as, open_shop):
    with Proxy(postgres_url) as proxy:
        shop = open_shop(given_as(proxy.url, pool_pre_ping=True))
        uuid = shop.create_instance("order").uuid
        fill_the_pool(shop)
        proxy.lose_connections()
        time.sleep(1)

        assert outcome_of(state_of, shop, uuid) == "new"


@pytest.mark.usefixtures("hurried")
def test_a_server_that_answers_nothing_is_unavailable_until_it_is_back(postgres_url, open_shop):
    with Proxy(postgres_url) as proxy:
        shop = open_shop(f"{proxy.url}?connect_timeout=2")
        uuid = shop.create_instance("order").uuid
        proxy.fall_silent()

        assert isinstance(outcome_of(shop.store.check_schema), DatabaseUnavailableError)

        proxy.is_silent = False
        assert outcome_of(state_of, shop, uuid) == "new"


@pytest.mark.usefixtures("hurried")
def test_a_slow_statement_and_a_slow_command_are_not_taken_for_lost(postgres_url, route, given_as, open_shop):
    def charge(ctx):
        ctx.connection.exec_driver_sql("SELECT pg_sleep(2)")
        time.sleep(3.5)

    shop = open_shop(given_as(route(postgres_url)))

    assert shop.trigger_event(shop.create_instance("order").uuid, "pay", charge).to_state == "paid"


@pytest.mark.usefixtures("hurried")
def test_a_slow_statement_is_not_taken_for_lost_on_a_server_that_takes_no_more_connections(
    own_postgres, open_shop
):
    with psycopg.connect(own_postgres.url) as administrator:
        administrator.execute("CREATE ROLE shop LOGIN CONNECTION LIMIT 1")
        administrator.execute("GRANT ALL ON SCHEMA public TO shop")
    store = open_shop(own_postgres.url.replace("statedeck@", "shop@")).store

    assert store.read("SELECT 1 FROM pg_sleep(2)") == [(1,)]


@pytest.mark.usefixtures("hurried")
def test_a_slow_statement_is_not_taken_for_lost_while_the_first_of_two_hosts_is_silent(
    own_postgres, open_runtime
):
    with Proxy(own_postgres.url) as first:
        first.fall_silent()
        hosts = "&".join(f"host=127.0.0.1:{each.port}" for each in (first, own_postgres))
        store = open_runtime(f"postgresql://statedeck@/postgres?{hosts}&connect_timeout=3").store

        assert store.read("SELECT 1 FROM pg_sleep(4)") == [(1,)]


@pytest.mark.usefixtures("hurried")
def test_the_locks_of_a_lost_machine_are_freed(postgres_url, route, given_as, open_shop):
    url = route(postgres_url)
    with Proxy(url) as proxy:
        lost, survivor = open_shop(given_as(proxy.url)), open_shop(url, lock_timeout=timedelta(seconds=15))
        uuid, finish = survivor.create_instance("order").uuid, threading.Event()

        def vanish(_ctx):
            proxy.fall_silent()
            finish.wait(20)

        threading.Thread(target=outcome_of, args=(lost.trigger_event, uuid, "pay", vanish)).start()
        wait_until(lambda: proxy.is_silent)
        try:
            assert survivor.trigger_event(uuid, "pay").to_state == "paid"
        finally:
            finish.set()


def test_a_worker_carries_on_after_losing_its_connections_and_stops_while_the_server_is_silent(
    postgres_url, tmp_path
):
    """With the real time limits."""
    expire = {"timeout": {"afterSeconds": 0.01}, "targetState": "expired"}
    with closing(Runtime(postgres_url)) as runtime, Proxy(postgres_url) as proxy:
        runtime.publish(workflow({"new": accepts(Expire=expire)}, "timer"))
        with Process(tmp_path, "worker", "--db", proxy.url) as worker:
            try:
                for _ in range(2):
                    uuid = runtime.create_instance("timer").uuid
                    eventually(lambda uuid=uuid: state_of(runtime, uuid) == "expired", 30)
                    proxy.lose_connections()
                proxy.fall_silent()

                assert worker.stop() == 0
            finally:
                worker.stop(signal.SIGKILL)
