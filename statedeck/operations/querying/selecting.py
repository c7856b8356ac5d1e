"""Runs a SELECT of SQLAlchemy Core by the store's quick way of reading, which needs no transaction."""

import functools
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.sql.compiler import SQLCompiler

from statedeck.store.sql import SqlStore

# The store takes `?` on either database, and SQLite reads a plain SELECT as PostgreSQL spells it.
_DIALECT = PGDialect(paramstyle="qmark")  # type: ignore[no-untyped-call]


def fetch(store: SqlStore, query: "Select[*tuple[Any, ...]]", **values: object) -> Sequence[Sequence[Any]]:
    """`values` are those of its `bindparam`s. Make a frequent query once: compiling is the slow part."""
    expanded = _compiled(query).construct_expanded_state(values)
    return store.read(expanded.statement, *expanded.positional_parameters)


@functools.lru_cache(maxsize=128)
def _compiled(query: "Select[*tuple[Any, ...]]") -> SQLCompiler:
    return query.compile(dialect=_DIALECT)
