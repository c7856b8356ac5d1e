from contextlib import ExitStack

import pytest
from sqlalchemy import create_engine, make_url

from conftest import skip_or_fail
from tests.store.shop import stock
from tests.support.pgbouncer import PGBOUNCER, pgbouncer


@pytest.fixture
def open_shop(open_runtime):
    return lambda database, **options: stock(open_runtime(database, **options))


@pytest.fixture
def shop(database_url, open_shop):
    """A runtime with the order workflow, once for each SQL database."""
    return open_shop(database_url)


@pytest.fixture
def behind_pooler():
    """Starts PgBouncer in front of a database, and gives the URL that goes through it."""
    if PGBOUNCER is None:
        skip_or_fail("No PgBouncer: install the pgbouncer package")
    with ExitStack() as stack:
        yield lambda url, **options: stack.enter_context(pgbouncer(url, **options))


@pytest.fixture(params=["direct", "pooled"])
def route(request):
    """Gives the URL by which to reach a PostgreSQL database: its own, and then a pooler's."""
    return request.getfixturevalue("behind_pooler") if request.param == "pooled" else str


@pytest.fixture(params=["url", "engine"])
def given_as(request):
    """Makes a PostgreSQL URL into Runtime's argument: the URL itself, and then an application's engine."""
    engines = []

    def as_engine(url, **options):
        engines.append(create_engine(make_url(url).set(drivername="postgresql+psycopg"), **options))
        return engines[-1]

    yield as_engine if request.param == "engine" else lambda url, **_options: url
    for engine in engines:
        engine.dispose()
