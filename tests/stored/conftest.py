import json
import sqlite3
from contextlib import closing
from datetime import datetime

import psycopg
import pytest

from tests.stored import shop
from tests.stored.write import RELEASES


@pytest.fixture(params=sorted(folder.name for folder in RELEASES.iterdir()))
def release(request):
    return request.param


@pytest.fixture
def known(release, database_url):
    """Loads the release's database, and gives what was noted when it was written."""
    kind = "sqlite" if database_url.startswith("sqlite") else "postgres"
    dump = (RELEASES / release / f"{kind}.sql").read_text(encoding="utf-8")
    if kind == "sqlite":
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(dump)
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(dump)
    return json.loads((RELEASES / release / f"{kind}.json").read_text(encoding="utf-8"))


@pytest.fixture
def runtime(known, database_url, clock):
    clock.set(datetime.fromisoformat(known["now"]))
    with closing(shop.open_shop(database_url, clock, is_mended=True)) as runtime:
        yield runtime
