"""PostgreSQL as administrators set it up: time limits, a limit on connections, other encodings."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import NullPool, create_engine

from statedeck import DatabaseUnavailableError, InvalidEventError, WorkflowError, WorkflowInstanceBusyError
from statedeck.records import Heartbeat
from statedeck.store import migrations
from statedeck.testing.conformance.expectations import elsewhere
from tests.runtime.support import accepts, wait_until, workflow
from tests.store.shop import PATIENCE, paying_slowly, state_of
from tests.support.postgres import fresh_database, set_default
from tests.support.server import eventually

REMIND = {"timeout": {"afterSeconds": 1}, "targetState": "done", "commands": [{"name": "remind"}]}


@pytest.fixture
def open_reminders(open_runtime):
    def open_reminders(database, remind):
        runtime = open_runtime(database)
        runtime.command("remind")(lambda _subject, ctx: remind(ctx) and None)
        runtime.register(workflow({"new": accepts(Remind=REMIND)}, "reminder"))
        return runtime

    return open_reminders


def test_a_slow_timeout_outlasts_the_limit_on_idle_transactions_and_runs_once(
    postgres_url, route, given_as, open_reminders, clock
):
    set_default(postgres_url, "idle_in_transaction_session_timeout", "300ms")
    url, calls = route(postgres_url), []

    def remind(_ctx):
        calls.append("remind")
        if len(calls) == 1:
            time.sleep(0.6)
            elsewhere(rival.process_expired_workflows)

    runtime, rival = (open_reminders(given_as(url), remind) for _ in range(2))
    uuid = runtime.create_instance("reminder").uuid
    clock.advance(seconds=1)

    assert runtime.process_expired_workflows().processed == 1
    assert (calls, state_of(runtime, uuid)) == (["remind"], "done")


def test_a_timeout_that_keeps_losing_its_connection_backs_off_though_another_worker_has_taken_it(
    postgres_url, open_reminders, clock
):
    rival_has_it, sweeps = threading.Event(), []

    def remind(ctx):
        pid = ctx.connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        if sweeps:
            rival_has_it.set()
            with suppress(AssertionError):
                eventually(lambda: sessions(postgres_url, "wait_event_type = 'Lock'"), 5)
        with psycopg.connect(postgres_url) as administrator:
            administrator.execute("SELECT pg_terminate_backend(%s, 5000)", (pid,))
        if not sweeps:
            sweeps.append(pool.submit(rival.process_expired_workflows))
            assert rival_has_it.wait(PATIENCE)

    runtime, rival = (open_reminders(postgres_url, remind) for _ in range(2))
    runtime.create_instance("reminder")
    clock.advance(seconds=1)

    with ThreadPoolExecutor(1) as pool:
        (failure,) = runtime.process_expired_workflows().failed

    assert failure.attempts == 1
    assert failure.retry_at > runtime.now()


def test_a_wait_for_an_instance_goes_by_our_limit_and_not_the_statements(
    postgres_url, route, given_as, open_shop
):
    set_default(postgres_url, "statement_timeout", "400ms")
    shop = open_shop(given_as(route(postgres_url)), lock_timeout=timedelta(seconds=0.8))
    uuid = shop.create_instance("order").uuid

    with paying_slowly(shop, uuid), pytest.raises(WorkflowInstanceBusyError, match=r"after 0\.8 s"):
        shop.trigger_event(uuid, "pay")


def test_a_statement_that_runs_out_of_time_means_busy(postgres_url, open_shop):
    set_default(postgres_url, "statement_timeout", "400ms")
    shop = open_shop(postgres_url)
    shop.initialize()

    with psycopg.connect(postgres_url) as other:
        other.execute("LOCK TABLE statedeck_instances")
        with pytest.raises(WorkflowInstanceBusyError, match="statement timeout"):
            shop.create_instance("order")


def test_an_upgrade_is_not_cut_short_by_the_limit_on_statements(postgres_url, open_shop, monkeypatch):
    set_default(postgres_url, "statement_timeout", "400ms")
    upgrade = migrations.upgrade
    monkeypatch.setattr(
        migrations,
        "upgrade",
        lambda each, **how: each.exec_driver_sql("SELECT pg_sleep(0.6)") and upgrade(each, **how),
    )

    assert open_shop(postgres_url).create_instance("order").current_state == "new"


def sessions(url, condition="true"):
    with psycopg.connect(url) as connection:
        query = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND "
        return connection.execute(f"{query} (pid = pg_backend_pid() OR {condition})").fetchone()[0]


@contextmanager
def paying_all(orders):
    """Sends each order's event at once. Gives the commands that have started, which wait for the block."""
    started, finish = [], threading.Event()

    def charge(ctx):
        started.append(ctx)
        assert finish.wait(PATIENCE)

    with ThreadPoolExecutor(len(orders)) as pool:
        calls = [pool.submit(shop.trigger_event, uuid, "pay", charge) for shop, uuid in orders]
        try:
            yield started
        finally:
            finish.set()
    assert [call.exception() for call in calls] == [None] * len(orders)


def test_a_server_and_four_workers_stay_within_a_hundred_connections(own_postgres, open_shop):
    own_postgres.stop()
    own_postgres.start(max_connections=100)
    shops = [open_shop(own_postgres.url) for _ in range(5)]
    orders = [(shop, shop.create_instance("order").uuid) for shop in shops for _ in range(32)]

    with paying_all(orders) as started:
        wait_until(lambda: len(started) >= 40)
        time.sleep(1)  # For more to connect, if they would.

        assert sessions(own_postgres.url) < 80
        for shop, uuid in orders[::32]:  # What runs no command still goes on.
            assert state_of(shop, uuid) == "new"
            shop.store.save_heartbeat(Heartbeat("worker", shop.now(), False), shop.now())


def test_a_process_that_has_the_server_to_itself_runs_dozens_of_commands(own_postgres, open_shop):
    own_postgres.stop()
    own_postgres.start(max_connections=100)
    shop = open_shop(own_postgres.url)

    with paying_all([(shop, shop.create_instance("order").uuid) for _ in range(40)]) as started:
        wait_until(lambda: len(started) == 40)


def test_calls_take_turns_under_a_limit_on_the_role(own_postgres, open_shop):
    with psycopg.connect(own_postgres.url) as administrator:
        administrator.execute("CREATE ROLE shop LOGIN CONNECTION LIMIT 10")
        administrator.execute("GRANT ALL ON SCHEMA public TO shop")
    shop = open_shop(own_postgres.url.replace("statedeck@", "shop@"))
    orders = [(shop, shop.create_instance("order").uuid) for _ in range(20)]

    with paying_all(orders) as started:
        wait_until(lambda: len(started) >= 4)
        time.sleep(0.5)

        assert state_of(shop, orders[0][1]) == "new"


def test_waiters_for_one_instance_share_one_connection(postgres_url, open_shop):
    shop = open_shop(postgres_url)
    uuid = shop.create_instance("order").uuid

    with ThreadPoolExecutor(10) as pool, paying_slowly(shop, uuid):
        calls = [pool.submit(shop.trigger_event, uuid, "pay") for _ in range(10)]
        time.sleep(0.5)
        wait_until(lambda: sessions(postgres_url, "xact_start IS NOT NULL") == 2)

    assert {type(call.exception()) for call in calls} == {InvalidEventError}


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_no_tables_are_made_in_a_database_that_is_not_utf8(encoding, postgres_admin_url, open_shop):
    with (
        fresh_database(postgres_admin_url, f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0") as url,
        pytest.raises(DatabaseUnavailableError, match=f"encoding {encoding}.*ENCODING 'UTF8'"),
    ):
        open_shop(url).initialize()


def test_tables_that_are_already_in_such_a_database_still_open(postgres_admin_url, open_shop):
    with fresh_database(postgres_admin_url, "ENCODING LATIN1 LOCALE 'C' TEMPLATE template0") as url:
        engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
        with engine.begin() as connection:
            migrations.upgrade(connection)
        shop = open_shop(url)

        assert shop.get_instance(shop.create_instance("order", {"to": "Zoë"}).uuid).context == {"to": "Zoë"}
        with pytest.raises(WorkflowError, match='no equivalent in encoding "LATIN1"'):
            shop.create_instance("order", {"to": "审批"})


def test_any_text_is_stored_whatever_encoding_clients_get_by_default(postgres_url, open_shop):
    set_default(postgres_url, "client_encoding", "LATIN1")
    shop = open_shop(postgres_url)

    assert shop.get_instance(shop.create_instance("order", key="审批").uuid).key == "审批"
