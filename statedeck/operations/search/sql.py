"""Pieces of a WHERE clause, with their values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from statedeck.operations.querying.database import one_of
from statedeck.store.rows import INSTANCE_COLUMNS

SMALL_JSON = 16_384


class Condition(NamedTuple):
    sql: str
    values: tuple[object, ...] = ()

    def also(self, sql: str, *values: object) -> "Condition":
        return self & Condition(sql, values)

    def __and__(self, other: "Condition") -> "Condition":
        if ANY in (self, other):
            return other if self == ANY else self
        return Condition(f"{self.sql} AND {other.sql}", self.values + other.values)


ANY, NONE = Condition("1 = 1"), Condition("1 = 0")


def any_of(alternatives: Sequence[Condition]) -> Condition:
    """Joined as a balanced tree, since SQLite refuses a chain of a thousand."""
    if len(alternatives) < 2:
        return alternatives[0] if alternatives else NONE
    middle = len(alternatives) // 2
    left, right = any_of(alternatives[:middle]), any_of(alternatives[middle:])
    return Condition(f"({left.sql} OR {right.sql})", left.values + right.values)


def among(ids: Sequence[int]) -> Condition:
    """As values, since each connection keeps its latest statements, and new long ones would add up."""
    return Condition(one_of("id", ids), tuple(ids)) if ids else NONE


def listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def unindexed(condition: Condition) -> Condition:
    """The same test, hidden from the planner, so that it stays on the index that has the list's order."""
    if condition == ANY:
        return ANY
    # PostgreSQL guesses that <> passes nearly every row, and so expects a LIMIT to be reached soon.
    return Condition(f"CASE WHEN {condition.sql} THEN 1 ELSE 0 END <> 0", condition.values)


def if_small(column: str) -> str:
    """The column, or NULL where many of its size would not fit in memory together."""
    return f"CASE WHEN length({column}) <= {SMALL_JSON} THEN {column} END"


COLUMNS_WITHOUT_DATA = INSTANCE_COLUMNS.replace("context, metadata", "'{}', '{}'")
COLUMNS_IF_SMALL = INSTANCE_COLUMNS.replace(
    "context, metadata", f"{if_small('context')}, {if_small('metadata')}"
)


def has_its_data(row: Sequence[object]) -> bool:
    """False if COLUMNS_IF_SMALL left out the context or the metadata."""
    return None not in row[9:11]
