"""The shapes of the statements that write records. Each store spells them in the way that suits it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

INSTANCES = "statedeck_instances"


@dataclass(frozen=True, eq=False)
class Statement:
    """A row has a value for each of `columns` and then for each of `keys`, which find the row to change.

    There is one of each shape, so it is compared by identity, which is quickest.
    """

    verb: Literal["INSERT", "UPDATE", "DELETE"]
    table: str
    columns: Sequence[str]
    keys: Sequence[str]
    # For rows that go with a new instance, which has no id yet: the first value is its UUID instead.
    looks_up_id: bool = False

    @functools.cached_property
    def sql(self) -> str:
        return self.for_rows(1)

    def for_rows(self, rows: int, instances: str = INSTANCES) -> str:
        """With `?` for each value. Only an INSERT takes more than one row. Ids are found in `instances`."""
        if self.verb == "INSERT":
            row = self._inserted(["?"] * len(self.columns), instances)
            return f"{self._into} VALUES {_listed([f'({row})'] * rows)}"
        return self._change(["?"] * (len(self.columns) + len(self.keys)), "")

    def for_rows_of(self, source: str, values: Sequence[str]) -> str:
        """Once for each row of a table expression, in which `values` are the expressions to use."""
        if self.verb == "INSERT":
            return f"{self._into} SELECT {self._inserted(values, INSTANCES)} FROM {source}"
        return self._change(values, f" {'FROM' if self.verb == 'UPDATE' else 'USING'} {source}")

    @property
    def _into(self) -> str:
        return f"INSERT INTO {self.table} ({_listed(self.columns)})"

    def _inserted(self, values: Sequence[str], instances: str) -> str:
        first, *others = values
        return _listed(
            [f"(SELECT id FROM {instances} WHERE uuid = {first})", *others] if self.looks_up_id else values
        )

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
def insert(table: str, columns: str, looks_up_id: bool = False) -> Statement:
    return Statement("INSERT", table, columns.split(", "), (), looks_up_id)


@functools.cache
def update(table: str, columns: str, keys: str) -> Statement:
    return Statement("UPDATE", table, columns.split(", "), keys.split(", "))


@functools.cache
def delete(table: str, keys: str) -> Statement:
    return Statement("DELETE", table, (), keys.split(", "))
