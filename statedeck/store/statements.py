"""The shapes of the statements that write records. Each store spells them in the way that suits it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, eq=False)
class Statement:
    """A row has a value for each of `columns` and then for each of `keys`, which find the row to change.

    There is one of each shape, so it is compared by identity, which is quickest.
    """

    verb: Literal["INSERT", "UPDATE", "DELETE"]
    table: str
    columns: Sequence[str]
    keys: Sequence[str]

    @functools.cached_property
    def sql(self) -> str:
        return self.for_rows(1)

    def for_rows(self, rows: int) -> str:
        """With `?` for each value. Only an INSERT takes more than one row."""
        if self.verb == "INSERT":
            row = _listed(["?"] * len(self.columns))
            return f"{self._into} VALUES {_listed([f'({row})'] * rows)}"
        return self._change(["?"] * (len(self.columns) + len(self.keys)), "")

    def for_rows_of(self, source: str, values: Sequence[str]) -> str:
        """Once for each row of a table expression, in which `values` are the expressions to use."""
        if self.verb == "INSERT":
            return f"{self._into} SELECT {_listed(values)} FROM {source}"
        return self._change(values, f" {'FROM' if self.verb == 'UPDATE' else 'USING'} {source}")

    @property
    def _into(self) -> str:
        return f"INSERT INTO {self.table} ({_listed(self.columns)})"

    def _change(self, values: Sequence[str], source: str) -> str:
        pairs = [f"{name} = {value}" for name, value in zip((*self.columns, *self.keys), values, strict=True)]
        assignments, tests = _listed(pairs[: len(self.columns)]), " AND ".join(pairs[len(self.columns) :])
        head = (
            f"UPDATE {self.table} SET {assignments}" if self.verb == "UPDATE" else f"DELETE FROM {self.table}"
        )
        return f"{head}{source} WHERE {tests}"


def _listed(parts: Sequence[str]) -> str:
    return ", ".join(parts)


@functools.cache
def insert(table: str, columns: str) -> Statement:
    return Statement("INSERT", table, columns.split(", "), ())


@functools.cache
def update(table: str, columns: str, keys: str) -> Statement:
    return Statement("UPDATE", table, columns.split(", "), keys.split(", "))


@functools.cache
def delete(table: str, keys: str) -> Statement:
    return Statement("DELETE", table, (), keys.split(", "))
