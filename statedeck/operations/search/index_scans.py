"""Chooses the index to walk for a query, and walks it a chunk at a time.

Each filter that has an index is a `Source` of ids, newest first. The sparsest one leads, and the rest of the
query is tested on the rows that it leads to. The planner is kept out of that choice, because one wrong guess
makes it read a million rows.
"""

import base64
import functools
import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from statedeck import limits
from statedeck.errors import InvalidArgumentError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.search import index
from statedeck.operations.search.query import ALWAYS, Group, Query
from statedeck.operations.search.sql import ANY, Condition, among, any_of, unindexed
from statedeck.operations.search.terms import Term, mentioning
from statedeck.runtime import Runtime
from statedeck.text import quote

# Up to here, sorting all that a filter matches beats looking for them along another index.
FEW_ROWS = 1_000
_SMALLEST_CHUNK = 20
_MOST_COMPARED = 50_000
_LAST_CHARACTER = "\U0010ffff"
_ALL_IDS = range(limits.INTEGER)

Row = Sequence[Any]
"""An instance's id, then the columns of the list's order."""


class Order(NamedTuple):
    """Ascending by two columns or, with none, newest first."""

    mark: str
    columns: str
    kinds: Any

    def cursor(self, row: Row) -> str:
        """Holds the position itself, since the last row shown may have changed or gone by the next page."""
        if self is NEWEST:
            return str(row[0])
        return self.mark + base64.urlsafe_b64encode(msgspec.json.encode(row[1:])).decode().rstrip("=")

    def position(self, cursor: str) -> Row:
        try:
            if self is NEWEST and cursor.isascii() and cursor.isdigit() and len(cursor) <= 18:
                return (int(cursor),)
            if self is not NEWEST and cursor.startswith(self.mark):
                first, second = msgspec.json.decode(
                    base64.urlsafe_b64decode(cursor[1:] + "=="), type=self.kinds
                )
                if "\0" not in f"{first}{second}" and (isinstance(first, str) or abs(first) < 2**63):
                    return 0, first, second
        except (ValueError, msgspec.MsgspecError):
            pass
        raise InvalidArgumentError(f"{quote(cursor)} is not a cursor. Pass the one that the last page gave.")


NEWEST = Order("", "", None)
BY_KEY = Order("k", "business_key, workflow_name", tuple[str, str])
BY_DEADLINE = Order("d", "due_at, uuid", tuple[int, str])


class _Run(NamedTuple):
    """One stretch of one index. `read` gives its newest ids in a range that pass a test, up to a limit.

    `rest` is the part of the query that being in this stretch does not settle.
    """

    read: Callable[[range, Condition, int], list[int]]
    ids: range
    rest: Condition


Source = list[_Run]


def starts_with(prefix: str, lowest: str | None = None) -> Condition:
    return Condition("business_key >= ? AND business_key < ?", (lowest or prefix, prefix + _LAST_CHARACTER))


def whole_test(query: Query) -> Condition:
    """All of the query that SQL can tell. Of a metadata term, that is only whether its value appears."""
    test = query.started.condition("created_at") & query.entered.condition("last_transition_at")
    test &= query.due.condition("due_at")
    test &= any_of([group.condition() for group in query.groups])
    if query.causes is not None:
        test &= any_of(query.causes)
    if query.uuid is not None:
        test = test.also("uuid = ?", query.uuid)
    if query.parent is not None:
        test = test.also("parent_uuid = ?", query.parent)
    if query.key_prefix is not None:
        test &= starts_with(query.key_prefix)
    if query.without_prefix is not None:
        sql, values = starts_with(query.without_prefix)
        test = test.also(f"(business_key IS NULL OR NOT ({sql}))", *values)
    for term in query.terms:
        test &= mentioning(term.value)
    return unindexed(test)


class Walk:
    def __init__(self, runtime: Runtime, query: Query, chunk: int) -> None:
        self._runtime, self._query, self._chunk = runtime, query, chunk
        self._store = sql_store(runtime)
        self._test = whole_test(query)

    def rows(self, order: Order, after: Row | None, *, any_order: bool = False) -> Iterator[Row]:
        """With `any_order`, as for a count, a filter's own index may stand in for the order's."""
        if not self._query.groups:
            return iter(())
        if self._query.uuid is not None:
            return iter(self._select("id", self._test.also("uuid = ?", self._query.uuid), "id", 1))
        if order is not NEWEST and not self._is_narrowed():
            return self._ascending(order, after, None)
        sources = self._sources()
        leader, sample = (
            (sources[0], []) if order is NEWEST and len(sources) == 1 else self._sparsest(sources)
        )
        if order is not NEWEST and len(sample) <= FEW_ROWS:
            return self._ascending(order, after, sample)
        if order is not NEWEST and not (any_order and self._is_longer(order, sample)):
            return self._ascending(order, after, None)
        return ((each,) for each in self._merged(leader, after[0] if after else limits.INTEGER, self._chunk))

    def _is_longer(self, order: Order, sample: list[int]) -> bool:
        """Whether the order's index has more to read than a source that goes on as densely as it begins."""
        size = len(sample) * sample[0] // (sample[0] - sample[-1] + 1)
        span = self._span(order, None)
        query = f"SELECT 1 FROM statedeck_instances WHERE {span.sql} ORDER BY {order.columns} LIMIT 1"
        return size <= _MOST_COMPARED and bool(self._store.read(f"{query} OFFSET {size}", *span.values))

    def _is_narrowed(self) -> bool:
        """Whether there is a filter that the order's own index does not cover."""
        query = self._query
        is_grouped = any(group.state or (group.workflow and query.key_prefix) for group in query.groups)
        return bool(is_grouped or query.terms or query.causes or query.parent or query.started != ALWAYS)

    @functools.cached_property
    def _unindexed_ids(self) -> range:
        return range(index.first_unindexed(self._runtime), limits.INTEGER)

    def _sources(self) -> list[Source]:
        query, ranges = self._query, [_ALL_IDS]
        if query.started != ALWAYS:
            indexed = range(self._unindexed_ids.start)
            ranges = [
                _common(indexed, index.ids_started_in(self._runtime, query.started)),
                self._unindexed_ids,
            ]
        sources = [self._term_source(term) for term in query.terms]
        if query.causes is not None:
            rest = whole_test(query._replace(causes=None))
            sources.append(
                [_Run(functools.partial(self._newest, each), _ALL_IDS, rest) for each in query.causes]
            )
        if query.parent is not None:
            sources.insert(0, [_Run(self._of_parent, _ALL_IDS, whole_test(query._replace(parent=None)))])
        if query.groups != [Group()] or not sources:
            sources.append(self._group_source())
        return [
            [run._replace(ids=_common(run.ids, each)) for run in source for each in ranges]
            for source in sources
        ]

    def _group_source(self, ids: range = _ALL_IDS) -> Source:
        rest = whole_test(self._query._replace(groups=[Group()]))
        return [_Run(functools.partial(self._in_group, group), ids, rest) for group in self._query.groups]

    def _term_source(self, term: Term) -> Source:
        scanned = self._group_source(self._unindexed_ids)
        entries, indexed = index.entries_for(self._runtime, term), range(self._unindexed_ids.start)
        return [
            *(_Run(functools.partial(self._under, entry), indexed, self._test) for entry in entries),
            *scanned,
        ]

    def _sparsest(self, sources: list[Source]) -> tuple[Source, list[int]]:
        """With its newest ids, which are all that it has unless they are more than FEW_ROWS."""
        samples = []
        for source in sources:
            ids = self._merged([run._replace(rest=ANY) for run in source], limits.INTEGER, FEW_ROWS + 1)
            samples.append((source, list(itertools.islice(ids, FEW_ROWS + 1))))
            if len(samples[-1][1]) <= FEW_ROWS:
                return samples[-1]
        return min(samples, key=lambda sample: sample[1][-1])

    def _merged(self, source: Source, below: int, chunk: int) -> Iterator[int]:
        def walk(run: _Run) -> Iterator[int]:
            # Each run starts with its share, and asks for more only if it turns out to have the newest.
            limit = min(chunk, max(_SMALLEST_CHUNK, chunk // len(runs)))
            ids = _common(run.ids, range(1, below))
            while ids:
                yield from (found := run.read(ids, run.rest, limit))
                ids = range(ids.start, found[-1]) if len(found) == limit else range(0)
                limit = min(chunk, limit * 2)

        runs = [run for run in source if run.ids]
        return (each for each, _ in itertools.groupby(heapq.merge(*map(walk, runs), reverse=True)))

    def _newest(self, leading: Condition, ids: range, test: Condition, limit: int) -> list[int]:
        condition = leading.also("id >= ? AND id < ?", ids.start, ids.stop) & test
        return [row[0] for row in self._select("id", condition, "id DESC", limit)]

    def _of_parent(self, ids: range, test: Condition, limit: int) -> list[int]:
        """Its index is by round, so the ids are sorted. Adding zero keeps the planner off the primary key."""
        own = Condition("parent_uuid = ?", (self._query.parent,))
        condition = own.also("id + 0 >= ? AND id + 0 < ?", ids.start, ids.stop) & test
        return [row[0] for row in self._select("id", condition, "id + 0 DESC", limit)]

    def _in_group(self, group: Group, ids: range, test: Condition, limit: int) -> list[int]:
        if group.is_in_tree:
            return self._in_index("statedeck_active_states", group.on_index(), ids, test, limit)
        if group.workflow is None or ids.start > 1 or self._store.engine.name == "sqlite":
            return self._newest(group.on_index(), ids, test, limit)
        # Given an equality, PostgreSQL may walk the primary key, hoping to meet the value soon. Written as a
        # range that holds only that value, the order can come from nothing but the group's own index.
        column, value = ("current_state", group.state) if group.state else ("workflow_name", group.workflow)
        condition = group.on_index(">=").also(f"({column}, id) < (?, ?)", value, ids.stop) & test
        return [row[0] for row in self._select("id", condition, f"{column} DESC, id DESC", limit)]

    def _under(self, entry: int, ids: range, test: Condition, limit: int) -> list[int]:
        return self._in_index("statedeck_metadata_index", Condition("entry = ?", (entry,)), ids, test, limit)

    def _in_index(self, table: str, leading: Condition, ids: range, test: Condition, limit: int) -> list[int]:
        condition = leading.also("instance_id >= ? AND instance_id < ?", ids.start, ids.stop)
        if test != ANY:  # Not a join, which the planner could turn around.
            passing = f"SELECT 1 FROM statedeck_instances WHERE id = {table}.instance_id AND {test.sql}"
            condition = condition.also(f"({passing}) IS NOT NULL", *test.values)
        return [row[0] for row in self._select("instance_id", condition, "instance_id DESC", limit, table)]

    def _span(self, order: Order, after: Row | None) -> Condition:
        """The part of the order's index that is still to be read."""
        query = self._query
        # The first column's own bound moves too, or SQLite would read from the first match each time.
        if order is BY_KEY:
            prefix = query.key_prefix or ""
            span = starts_with(prefix, max(prefix, after[1]) if after else None)
        else:
            due = query.due._replace(start=after[1]) if after else query.due
            span = Condition("due_at IS NOT NULL") & due.condition("due_at")
            if len(workflows := {group.workflow for group in query.groups}) == 1:
                span &= Group(workflows.pop()).condition()
        return Condition(f"({order.columns}) > (?, ?)", tuple(after[1:])) & span if after else span

    def _ascending(self, order: Order, after: Row | None, few: list[int] | None) -> Iterator[Row]:
        while True:
            span = self._span(order, after)
            condition = (span if few is None else among(few) & unindexed(span)) & self._test
            yield from (rows := self._select(f"id, {order.columns}", condition, order.columns, self._chunk))
            if len(rows) < self._chunk:
                return
            after = rows[-1]

    def _select(
        self, columns: str, condition: Condition, order: str, limit: int, table: str = "statedeck_instances"
    ) -> Sequence[Row]:
        query = f"SELECT {columns} FROM {table} WHERE {condition.sql} ORDER BY {order} LIMIT {limit}"
        return self._store.read(query, *condition.values)


def _common(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
