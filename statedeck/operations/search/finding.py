"""A search as a page, a count or a stream. All three take their matches from `_matches`, so they agree."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from statedeck.data import decode
from statedeck.errors import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.masking import Secrets
from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.search.index_scans import (
    BY_DEADLINE,
    BY_KEY,
    NEWEST,
    Order,
    Row,
    Walk,
    starts_with,
    whole_test,
)
from statedeck.operations.search.mistakes import refuse_misspelt_keys
from statedeck.operations.search.query import ALWAYS, Filters, Query, Search, read_filters
from statedeck.operations.search.sql import (
    ANY,
    COLUMNS_IF_SMALL,
    COLUMNS_WITHOUT_DATA,
    Condition,
    among,
    has_its_data,
    if_small,
)
from statedeck.operations.search.terms import Term, has_terms, read_terms
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid, check_name
from statedeck.store.rows import INSTANCE_COLUMNS, to_instance
from statedeck.text import name_fault, quote, quote_all

T = TypeVar("T")

_IDS_AT_ONCE, _ROWS_AT_ONCE = 6_000, 250


class Page(NamedTuple):
    instances: list[Instance]
    next_cursor: str | None


class _Part(NamedTuple):
    """A search is one query or, when its text could be a key as well as metadata, one after another."""

    query: Query
    order: Order


def find_instances(runtime: Runtime, search: Search, with_data: bool = False) -> Page:
    """By key when searching for one, by deadline when filtering by that, and otherwise newest first.

    Without `with_data`, context and metadata are left empty, since each may be megabytes.
    """
    return _page(runtime, _parts(runtime, search), search.cursor, search.limit, with_data)


def count_matching(runtime: Runtime, search: Filters, most: int) -> int:
    """Stops at `most`, and takes only as long as finding that many."""
    matches = _matches(
        runtime, _parts(runtime, search), None, max(1, min(most, _IDS_AT_ONCE)), any_order=True
    )
    return sum(1 for _ in itertools.islice(matches, most))


def iter_instances(runtime: Runtime, search: Filters, with_data: bool = False) -> Iterator[Instance]:
    """Every match once, whatever `limit` and `cursor` say, in constant memory and with no open transaction.

    Each matched at the moment when it was read. A mistake in the filters is refused by this call itself.
    """
    # A deadline can move while the stream runs, which would bring its instance round again.
    parts = [
        _Part(query, NEWEST if order is BY_DEADLINE else order) for query, order in _parts(runtime, search)
    ]
    matches = _matches(runtime, parts, None, _IDS_AT_ONCE)
    first = list(itertools.islice(matches, 1))
    return (
        instance
        for part, own in itertools.groupby(itertools.chain(first, matches), key=lambda match: match[0])
        for chunk in _chunks((row[0] for _, row in own), _ROWS_AT_ONCE)
        for instance in _load(runtime, chunk, with_data, whole_test(part.query))
    )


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


def whole_instances(runtime: Runtime, uuids: Sequence[str]) -> Iterator[Instance | None]:
    """In the order given. The small ones come in one query, and any that may hold megabytes one at a time."""
    query = f"SELECT {COLUMNS_IF_SMALL} FROM statedeck_instances WHERE {one_of('uuid', uuids)}"
    rows = sql_store(runtime).read(query, *uuids) if uuids else []
    small = {row[0]: row for row in rows if has_its_data(row)}
    return (to_instance(small[uuid]) if uuid in small else runtime.get_instance(uuid) for uuid in uuids)


def _parts(runtime: Runtime, filters: Filters) -> list[_Part]:
    query = read_filters(runtime, filters)
    order = NEWEST if query.due == ALWAYS else BY_DEADLINE
    if not (text := (filters.q or "").strip()):
        return [_Part(query, order)]
    if (uuid := as_uuid(text)) and _exists(runtime, Condition("uuid = ?", (uuid,)), "uuid"):
        return [_Part(query._replace(uuid=uuid), NEWEST)]
    by_key = _Part(query._replace(key_prefix=text), BY_KEY)
    if ":" not in text:
        check_name(text, "The search text")
        return [by_key]
    is_a_key = not name_fault(text) and _exists(runtime, starts_with(text), "business_key")
    try:
        query = query._replace(terms=[*query.terms, *read_terms(text, runtime.options.masker)])
    except InvalidArgumentError:
        if is_a_key:
            return [by_key]
        raise
    return [by_key, _Part(query._replace(without_prefix=text), order)] if is_a_key else [_Part(query, order)]


def _exists(runtime: Runtime, condition: Condition, indexed_by: str) -> bool:
    query = f"SELECT 1 FROM statedeck_instances WHERE {condition.sql} ORDER BY {indexed_by} LIMIT 1"
    return bool(sql_store(runtime).read(query, *condition.values))


def _matches(
    runtime: Runtime, parts: list[_Part], cursor: str | None, chunk: int, *, any_order: bool = False
) -> Iterator[tuple[_Part, Row]]:
    if cursor and len(parts) > 1 and not cursor.startswith(BY_KEY.mark):
        parts = parts[1:]
    after = parts[0].order.position(cursor) if cursor else None
    is_empty = True
    for part in parts:
        rows = Walk(runtime, part.query, chunk).rows(part.order, after, any_order=any_order)
        if part.query.terms:
            rows = _with_terms(runtime, rows, part.query.terms, chunk)
        for row in rows:
            is_empty = False
            yield part, row
        after = None
    if is_empty and not cursor:
        refuse_misspelt_keys(runtime, parts[0].query)


def _with_terms(runtime: Runtime, rows: Iterator[Row], terms: Sequence[Term], chunk: int) -> Iterator[Row]:
    masker = runtime.options.masker

    def passes(row_id: int, text: str | None, kept: Iterable[str]) -> bool:
        if text is not None:
            metadata = decode(text)
        elif (instance := _load_whole(runtime, row_id)) is not None:
            metadata = instance.metadata
        else:
            return False
        if not has_terms(metadata, terms, masker):
            return False
        secrets = Secrets(kept) | masker.secrets_in(metadata)  # A value that is shown masked never matches.
        return all(secrets.scrub(term.value) == term.value for term in terms)

    # No part reaches into the walk's next chunk, which the caller may never need.
    for candidates in (part for walked in _chunks(rows, chunk) for part in _chunks(walked, _ROWS_AT_ONCE)):
        ids = among([row[0] for row in candidates])
        query = f"SELECT id, uuid, {if_small('metadata')} FROM statedeck_instances WHERE {ids.sql}"
        found = sql_store(runtime).read(query, *ids.values)
        kept = runtime.store.get_fingerprints([uuid for _, uuid, _ in found])
        data = {row_id: (text, kept.get(uuid, ())) for row_id, uuid, text in found}
        yield from (row for row in candidates if row[0] in data and passes(row[0], *data[row[0]]))


def _page(runtime: Runtime, parts: list[_Part], cursor: str | None, limit: int, with_data: bool) -> Page:
    found = list(itertools.islice(_matches(runtime, parts, cursor, limit + 1), limit + 1))
    instances = list(_load(runtime, [row[0] for _, row in found[:limit]], with_data))
    if len(found) <= limit:
        return Page(instances, None)
    part, last = found[limit - 1]
    return Page(instances, part.order.cursor(last))


def _load(runtime: Runtime, ids: list[int], with_data: bool, test: Condition = ANY) -> Iterator[Instance]:
    """In the order given, without those that are gone or fail the test."""
    condition = among(ids) & test
    query = (
        f"SELECT {COLUMNS_IF_SMALL if with_data else COLUMNS_WITHOUT_DATA}, id FROM statedeck_instances WHERE"
    )
    rows = {row[-1]: row for row in sql_store(runtime).read(f"{query} {condition.sql}", *condition.values)}
    for row in (rows[row_id] for row_id in ids if row_id in rows):
        if has_its_data(row):
            yield to_instance(row)
        elif (instance := _load_whole(runtime, row[-1], test)) is not None:
            yield instance


def _load_whole(runtime: Runtime, row_id: int, test: Condition = ANY) -> Instance | None:
    sql, values = Condition("id = ?", (row_id,)) & test
    rows = sql_store(runtime).read(f"SELECT {INSTANCE_COLUMNS} FROM statedeck_instances WHERE {sql}", *values)
    return to_instance(rows[0]) if rows else None


def _chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(itertools.islice(rest, size)):
        yield chunk
