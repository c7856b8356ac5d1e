"""Tells a misspelt metadata key from one that merely matches nothing."""

from statedeck.data import decode
from statedeck.errors import InvalidArgumentError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.search import index
from statedeck.operations.search.index_scans import NEWEST, Walk
from statedeck.operations.search.query import Filters, Query
from statedeck.operations.search.sql import SMALL_JSON, among
from statedeck.operations.search.terms import mentioning, values_in
from statedeck.runtime import Runtime
from statedeck.text import nearest, quote

_SAMPLE_SIZE = 200
_CLOSE_ENOUGH = 0.8


def refuse_misspelt_keys(runtime: Runtime, query: Query) -> None:
    """A key that no instance has is a mistake if it is nearly one in use, or names another filter.

    Any other is only an empty result: a program may well ask before the first such instance exists.
    """
    for path in dict.fromkeys(term.path for term in query.terms):
        if _may_be_in_use(runtime, path):
            continue
        fault = f"No instance has the metadata key {quote(path)}."
        if meant := nearest(path, _recent_keys(runtime, query), _CLOSE_ENOUGH):
            raise InvalidArgumentError(f"{fault} Did you mean {quote(meant)}?")
        if path in Filters.__struct_encode_fields__:
            raise InvalidArgumentError(f"{fault} To filter by {path}, use the filter of that name.")


def _may_be_in_use(runtime: Runtime, path: str) -> bool:
    unindexed = index.first_unindexed(runtime)
    if any(index.has_entry(runtime, entry) for entry in (index.key_entry(path), *index.omissions_over(path))):
        return True
    # Letter case counts here, which it does not in SQLite's LIKE.
    last_step = path.rpartition(".")[2]
    sql, values = mentioning(last_step).also("id >= ?", unindexed)
    if last_step.isidentifier():
        sql, values = f"{sql} AND replace(metadata, ?, '') <> metadata", (*values, f'{last_step}":')
    query = f"SELECT 1 FROM statedeck_instances WHERE {sql} ORDER BY id LIMIT 1"
    return bool(sql_store(runtime).read(query, *values))


def _recent_keys(runtime: Runtime, query: Query) -> set[str]:
    rows = Walk(runtime, Query(query.groups), _SAMPLE_SIZE).rows(NEWEST, None)
    newest = among([row[0] for row, _ in zip(rows, range(_SAMPLE_SIZE), strict=False)])
    texts = sql_store(runtime).read(
        f"SELECT metadata FROM statedeck_instances WHERE {newest.sql} AND length(metadata) <= {SMALL_JSON}",
        *newest.values,
    )
    found = (pair for (text,) in texts for pair in values_in(decode(text), runtime.options.masker))
    return {path for path, value in found if value is not None}
