"""Lists instances. Every list pages by cursor along an index, so its cost does not grow with the table."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from statedeck import limits
from statedeck.errors import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.operations.database import sql_store
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid, check_name
from statedeck.store.rows import INSTANCE_COLUMNS, to_instance
from statedeck.text import did_you_mean, name_fault, quote, quote_all

PAGE_SIZE, LARGEST_PAGE = 50, 500
# A list on a page shows neither, and each may be megabytes.
_COLUMNS_WITHOUT_DATA = INSTANCE_COLUMNS.replace("context, metadata", "'{}', '{}'")
_LAST_CHARACTER = "\U0010ffff"
# Up to here, sorting all that a filter matches beats looking for them along another index.
_FEW_ROWS = 1_000


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    workflow: str | None = None
    version: Annotated[int, Meta(ge=1, le=limits.INTEGER, description="Needs a workflow.")] | None = None
    state: str | None = None
    status: Literal["active", "finished"] | None = None
    q: Annotated[str, Meta(description="A UUID, or the start of a key.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=LARGEST_PAGE)] = PAGE_SIZE
    cursor: Annotated[str, Meta(description="The nextCursor of the page before.")] | None = None


class Page(NamedTuple):
    instances: list[Instance]
    next_cursor: str | None


class _Condition(NamedTuple):
    sql: str
    values: tuple[object, ...] = ()

    def also(self, sql: str, *values: object) -> "_Condition":
        return _Condition(f"{self.sql} AND {sql}", (*self.values, *values))


_ANY = _Condition("1 = 1")


class _Group(NamedTuple):
    """Instances that lie together in one index: all, a workflow's, or those in one of its states."""

    workflow: str | None = None
    state: str | None = None
    versions: Sequence[int] = ()

    def condition(
        self, workflow_test: str = "workflow_name = ?", state_test: str = "current_state = ?"
    ) -> _Condition:
        condition = _ANY
        for test, value in ((workflow_test, self.workflow), (state_test, self.state)):
            if value is not None:
                condition = condition.also(test, value)
        if self.versions:
            condition = condition.also(f"definition_version IN ({_listed(self.versions)})")
        return condition


def find_instances(runtime: Runtime, search: Search, with_data: bool = False) -> Page:
    """Newest first or, when searching, by key. Without `with_data`, context and metadata are left empty."""
    groups = _groups(runtime, search)
    if text := (search.q or "").strip():
        ids = _ids_by_key(runtime, search, groups, text)
    else:
        below = _row_id(search.cursor) if search.cursor else limits.INTEGER
        found = (_newest(runtime, group, below, search.limit + 1) for group in groups)
        ids = list(heapq.merge(*found, reverse=True))[: search.limit + 1]
    return _page(runtime, ids, search.limit, with_data)


def _groups(runtime: Runtime, search: Search) -> list[_Group]:
    """The filter as alternatives that each follow one index, where an OR would read the whole table."""
    if search.version is not None and search.workflow is None:
        raise InvalidArgumentError("To filter by version, choose a workflow too.")
    if search.workflow is not None:
        runtime.get_definition(search.workflow, search.version)
    if search.state is None and search.status is None and search.version is None:
        return [_Group(search.workflow)]

    known_states: set[str] = set()
    versions_by_place: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name, versions in runtime.store.list_versions().items():
        for version in versions if search.workflow in (None, name) else ():
            for state in runtime.get_definition(name, version).states.values():
                known_states.add(state.name)
                status = "finished" if state.is_terminal else "active"
                wanted = zip(
                    (search.version, search.state, search.status), (version, state.name, status), strict=True
                )
                if all(asked in (None, actual) for asked, actual in wanted):
                    versions_by_place[name, state.name].append(version)
    if search.state is not None and search.state not in known_states:
        owner = "No workflow has a" if search.workflow is None else f"{quote(search.workflow)} has no"
        raise InvalidArgumentError(
            f"{owner} state {quote(search.state)}.{did_you_mean(search.state, known_states)}"
        )
    return [_Group(*place, versions) for place, versions in versions_by_place.items()]


def _newest(runtime: Runtime, group: _Group, below: int, limit: int) -> list[int]:
    if group.workflow is None or sql_store(runtime).engine.name == "sqlite":
        return _ids(runtime, group.condition().also("id < ?", below), "id DESC", limit)
    # Given an equality, PostgreSQL may walk the primary key, hoping to meet the value soon. Written as a
    # range that holds only that value, the order can come from nothing but the group's own index.
    if group.state is None:
        column, value, condition = "workflow_name", group.workflow, group.condition("workflow_name >= ?")
    else:
        column, value = "current_state", group.state
        condition = group.condition(state_test="current_state >= ?")
    condition = condition.also(f"({column}, id) < (?, ?)", value, below)
    return _ids(runtime, condition, f"{column} DESC, id DESC", limit)


def _in_any(runtime: Runtime, groups: list[_Group]) -> _Condition:
    """The filter, for a list that has another order than theirs."""
    if groups == [_Group()]:
        return _ANY
    ids: list[int] = []
    for group in groups:
        ids += _newest(runtime, group, limits.INTEGER, _FEW_ROWS + 1 - len(ids))
        if len(ids) > _FEW_ROWS:
            # The empty string keeps the planner on the index that has the list's order.
            tests = [each.condition("workflow_name || '' = ?") for each in groups]
            values = tuple(value for test in tests for value in test.values)
            return _Condition(_any_of([test.sql for test in tests]), values)
    return _Condition(f"id IN ({_listed(ids)})" if ids else "1 = 0")


def _ids_by_key(runtime: Runtime, search: Search, groups: list[_Group], text: str) -> list[int]:
    check_name(text, "The search text")
    matching = _in_any(runtime, groups)
    if (uuid := as_uuid(text)) and (ids := _ids(runtime, matching.also("uuid = ?", uuid), "id", 1)):
        return ids
    order, start = "business_key, workflow_name", text
    if search.cursor:
        query = f"SELECT {order} FROM statedeck_instances WHERE id = ? AND business_key IS NOT NULL"
        if not (rows := sql_store(runtime).read(query, _row_id(search.cursor))):
            raise _not_a_cursor(search.cursor)
        matching = matching.also(f"({order}) > (?, ?)", *rows[0])
        start = max(text, rows[0][0])  # SQLite would read from the first match, and not from the cursor.
    matching = matching.also("business_key >= ? AND business_key < ?", start, text + _LAST_CHARACTER)
    return _ids(runtime, matching, order, search.limit + 1)


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def _any_of(alternatives: list[str]) -> str:
    """Joined as a balanced tree, since SQLite refuses a chain of a thousand."""
    if len(alternatives) == 1:
        return f"({alternatives[0]})"
    middle = len(alternatives) // 2
    return f"({_any_of(alternatives[:middle])} OR {_any_of(alternatives[middle:])})"


def find_expiring(runtime: Runtime, workflow: str | None = None, cursor: str | None = None) -> Page:
    """The instances that have a timeout to come, soonest first. Parked ones are not among them."""
    matching = _in_any(runtime, _groups(runtime, Search(workflow))).also("due_at IS NOT NULL")
    if cursor:
        # The deadline travels in the cursor because the last row shown may have fired since.
        due_at, _, uuid = cursor.partition("_")
        matching = matching.also("(due_at, uuid) > (?, ?)", _row_id(due_at), as_uuid(uuid) or "")
    rows = sql_store(runtime).read(
        f"SELECT {_COLUMNS_WITHOUT_DATA}, due_at FROM statedeck_instances "
        f"WHERE {matching.sql} ORDER BY due_at, uuid LIMIT ?",
        *matching.values,
        PAGE_SIZE + 1,
    )
    shown = rows[:PAGE_SIZE]
    next_cursor = f"{shown[-1][-1]}_{shown[-1][0]}" if len(rows) > PAGE_SIZE else None
    return Page([to_instance(row) for row in shown], next_cursor)


def resolve(runtime: Runtime, uuid_or_key: str, workflow: str | None = None) -> Instance:
    """The instance with that UUID or, failing that, the only one with that key."""
    if (instance := runtime.get_instance(uuid_or_key.strip())) and workflow in (None, instance.workflow_name):
        return instance
    names = runtime.store.list_versions() if workflow is None else [runtime.get_definition(workflow).name]
    found = [] if name_fault(uuid_or_key) else [runtime.find_by_key(name, uuid_or_key) for name in names]
    instances = [each for each in found if each is not None]
    if len(instances) > 1:
        owners = quote_all(each.workflow_name for each in instances)
        raise InvalidArgumentError(f"The key {quote(uuid_or_key)} is used in {owners}. Name the workflow.")
    if not instances:
        raise WorkflowInstanceNotFoundError("", f"No instance has the UUID or key {quote(uuid_or_key)}.")
    return instances[0]


def _ids(runtime: Runtime, condition: _Condition, order: str, limit: int) -> list[int]:
    query = f"SELECT id FROM statedeck_instances WHERE {condition.sql} ORDER BY {order} LIMIT ?"
    return [row[0] for row in sql_store(runtime).read(query, *condition.values, limit)]


def _page(runtime: Runtime, ids: list[int], limit: int, with_data: bool) -> Page:
    shown = ids[:limit]
    columns = INSTANCE_COLUMNS if with_data else _COLUMNS_WITHOUT_DATA
    query = f"SELECT {columns}, id FROM statedeck_instances WHERE id IN ({', '.join('?' * len(shown))})"
    rows = {row[-1]: row for row in sql_store(runtime).read(query, *shown)} if shown else {}
    instances = [to_instance(rows[row_id]) for row_id in shown if row_id in rows]
    return Page(instances, str(shown[-1]) if len(ids) > limit else None)


def _row_id(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise _not_a_cursor(cursor)
    return int(cursor)


def _not_a_cursor(cursor: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{quote(cursor)} is not a cursor. Pass the one that the last page gave.")
