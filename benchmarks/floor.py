"""The floor: the least SQL that does the work, on the bare driver, with one transaction for each change."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from benchmarks import workload
from benchmarks.databases import SQLITE_DURABILITY

_TARGETS = {(source, event): target for event, source, target in workload.STEPS}
_TABLES = (
    "CREATE TABLE IF NOT EXISTS orders "
    "(id {id}, state TEXT, context TEXT, metadata TEXT, due_at DOUBLE PRECISION)",
    "CREATE INDEX IF NOT EXISTS orders_by_due ON orders (due_at) WHERE due_at IS NOT NULL",
    "CREATE TABLE IF NOT EXISTS steps "
    "(id {id}, order_id BIGINT, event TEXT, from_state TEXT, to_state TEXT, at DOUBLE PRECISION)",
    "CREATE INDEX IF NOT EXISTS steps_by_order ON steps (order_id)",
)
_LOG = "INSERT INTO steps (order_id, event, from_state, to_state, at) VALUES (?, ?, ?, ?, ?)"


class Floor:
    def __init__(self, url: str) -> None:
        self._url = url
        self._is_sqlite = url.startswith("sqlite")
        self._for_update = "" if self._is_sqlite else " FOR UPDATE"
        self._local = threading.local()
        # On SQLite, threads queue for one connection. SQLite's own way to wait is to sleep, which is slower.
        self._sqlite_turn = threading.Lock()
        if self._is_sqlite:
            path = url.removeprefix("sqlite:///")
            self._sqlite = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            for pragma in SQLITE_DURABILITY:
                self._sqlite.execute(pragma)
        with self.transaction() as execute:
            for statement in _TABLES:
                execute(statement.format(id=f"{'INTEGER' if self._is_sqlite else 'BIGSERIAL'} PRIMARY KEY"))

    @contextmanager
    def transaction(self) -> Iterator[Callable[..., Any]]:
        if self._is_sqlite:
            with self._sqlite_turn, self._sqlite:
                self._sqlite.execute("BEGIN IMMEDIATE")
                yield lambda sql, *values: self._sqlite.execute(sql, values)
            return
        if not hasattr(self._local, "connection"):
            self._local.connection = psycopg.connect(self._url, autocommit=True)
        with (connection := self._local.connection).transaction():
            yield lambda sql, *values: connection.execute(sql.replace("?", "%s"), values)

    def create(self, context: object, metadata: object) -> int:
        with self.transaction() as execute:
            return self.insert(execute, context, metadata, due_at=None)

    @staticmethod
    def insert(execute: Callable[..., Any], context: object, metadata: object, due_at: float | None) -> int:
        sql = "INSERT INTO orders (state, context, metadata, due_at) VALUES (?, ?, ?, ?) RETURNING id"
        return execute(sql, workload.STATES[0], json.dumps(context), json.dumps(metadata), due_at).fetchall()[
            0
        ][0]

    def send(self, key: int, event: str) -> str:
        with self.transaction() as execute:
            query = f"SELECT state, context FROM orders WHERE id = ?{self._for_update}"
            state, stored = execute(query, key).fetchone()
            target, context = _TARGETS[state, event], json.loads(stored)
            workload.command(context)
            execute("UPDATE orders SET state = ?, context = ? WHERE id = ?", target, json.dumps(context), key)
            execute(_LOG, key, event, state, target, time.time())
        return target

    def expire(self, key: int, now: float, next_due_at: float) -> bool:
        """Moves an order that is still due between the first two states, and sets its next deadline."""
        with self.transaction() as execute:
            query = f"SELECT state FROM orders WHERE id = ? AND due_at <= ?{self._for_update}"
            if (row := execute(query, key, now).fetchone()) is None:
                return False
            target = workload.STATES[row[0] == workload.STATES[0]]
            execute("UPDATE orders SET state = ?, due_at = ? WHERE id = ?", target, next_due_at, key)
            execute(_LOG, key, "expire", row[0], target, now)
        return True

    def find_due(self, now: float, limit: int) -> list[int]:
        with self.transaction() as execute:
            query = "SELECT id FROM orders WHERE due_at <= ? ORDER BY due_at LIMIT ?"
            return [key for (key,) in execute(query, now, limit)]

    def outcome(self, instance: int) -> tuple[str, int, int]:
        with self.transaction() as execute:
            state, context = execute("SELECT state, context FROM orders WHERE id = ?", instance).fetchone()
            (steps,) = execute("SELECT count(*) FROM steps WHERE order_id = ?", instance).fetchone()
        return state, json.loads(context)["steps"], steps
