"""Fixtures for tests/ and e2e/ alike: databases and the public samples."""

import os
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.postgres import PostgresServer, fresh_database

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
# Hypothesis also draws on the constants in whichever of our modules are imported, whatever the seed. With all
# of them imported, a test meets the same examples alone as it does in the whole suite.
for package in map(import_module, ("statedeck", "statedeck_web")):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith(("__main__", "migrations.env")):
            import_module(module.name)


def skip_or_fail(reason):
    """In CI, a test that cannot run is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def postgres_admin_url():
    if url := os.environ.get("STATEDECK_TEST_POSTGRES_URL"):
        yield url
        return
    if not PostgresServer.is_installed():
        skip_or_fail("No PostgreSQL: install the postgresql package or set STATEDECK_TEST_POSTGRES_URL")
    with PostgresServer() as server:
        yield server.url


@pytest.fixture
def own_postgres():
    """A server that the test may stop and start."""
    if not PostgresServer.is_installed():
        skip_or_fail("No PostgreSQL server binaries: install the postgresql package")
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_admin_url):
    with fresh_database(postgres_admin_url) as url:
        yield url


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


def _public_files(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))


@pytest.fixture(scope="session")
def samples():
    return _public_files("STATEDECK_SAMPLES")


@pytest.fixture(scope="session")
def statecharts():
    return _public_files("STATEDECK_STATECHARTS")
