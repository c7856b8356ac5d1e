"""Behind PgBouncer in transaction mode, where each transaction may get another client's session."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
from sqlalchemy import create_engine, text

from statedeck.store import open_store, schema
from statedeck.testing import check_store
from tests.store.shop import state_of


def test_clients_that_share_one_session_each_get_their_own_answers(
    postgres_url, behind_pooler, given_as, open_shop
):
    url = behind_pooler(postgres_url, pool_size=1)
    shops = [open_shop(given_as(url)) for _ in range(2)]

    for number in range(8):  # psycopg prepares a statement at its sixth use.
        first, second = shops[number % 2], shops[1 - number % 2]
        uuid = first.create_instance("order", key=str(number)).uuid
        second.trigger_event(uuid, "pay", lambda ctx: ctx.connection.execute(text("SELECT :n"), {"n": 1}))
        assert [len(shop.get_history(uuid)) for shop in shops] == [2, 2]


def test_many_threads_share_a_few_sessions(postgres_url, behind_pooler, open_shop):
    shop = open_shop(behind_pooler(postgres_url, pool_size=3))

    def order_and_pay(number):
        uuid = shop.create_instance("order", key=str(number)).uuid
        shop.trigger_event(uuid, "pay", idempotency_key="once")
        return state_of(shop, uuid), len(shop.get_history(uuid))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(order_and_pay, range(60))) == [("paid", 2)] * 60


def test_the_store_conforms(postgres_url, behind_pooler):
    store = open_store(behind_pooler(postgres_url))

    def emptied_store():
        with store.writing() as connection:
            for table in schema.metadata.sorted_tables:
                connection.execute(table.delete())
        return store

    check_store(emptied_store)


def test_nothing_is_left_in_the_session_for_its_next_client(postgres_url, behind_pooler, given_as, open_shop):
    url = behind_pooler(postgres_url, pool_size=1)
    shop = open_shop(given_as(url))

    for number in range(8):
        shop.trigger_event(shop.create_instance("order", key=str(number)).uuid, "pay")

    with psycopg.connect(url) as next_client:
        left = next_client.execute(
            "SELECT name FROM pg_prepared_statements "
            "UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() "
            # The pooler itself sets these for each client.
            "UNION ALL SELECT name FROM pg_settings WHERE source = 'session' "
            "AND name NOT IN ('client_encoding', 'application_name') AND name NOT LIKE 'transaction%'"
        )
        assert left.fetchall() == []


def test_joining_an_applications_transaction_works(postgres_url, behind_pooler, open_shop):
    url = behind_pooler(postgres_url, pool_size=1)
    shop = open_shop(url)
    shop.initialize()
    engines = [create_engine(url.replace("postgresql:", "postgresql+psycopg:")) for _ in range(2)]

    for engine in engines * 8:
        with engine.begin() as connection, shop.joining(connection):
            uuid = shop.create_instance("order").uuid
            shop.trigger_event(uuid, "pay")
        assert state_of(shop, uuid) == "paid"
    for engine in engines:
        engine.dispose()
