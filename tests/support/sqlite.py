"""A quicker way to an SQLite database, for tests that are not about making its schema."""

import functools
import sqlite3
import tempfile
from contextlib import closing

from statedeck.store import open_store


@functools.cache
def _with_schema():
    with tempfile.TemporaryDirectory() as folder:
        with closing(open_store(f"sqlite:///{folder}/test.db")) as store:
            store.list_versions()
        with closing(sqlite3.connect(f"{folder}/test.db")) as connection:
            return connection.serialize()


def prepared_sqlite(folder):
    (folder / "test.db").write_bytes(_with_schema())
    return f"sqlite:///{folder / 'test.db'}"
