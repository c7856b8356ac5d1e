"""Turns a selection into instances, a chunk at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from statedeck.definition import State, Transition
from statedeck.errors import InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.operations.batches.model import FAILURES, MOST_CHOSEN, Selection
from statedeck.operations.batches.storage import CHUNK, find_items
from statedeck.operations.querying.database import one_of, sql_store
from statedeck.operations.reporting.rules import Rules, states_around, top_of
from statedeck.operations.search import Filters, Search, find_instances
from statedeck.operations.search.sql import COLUMNS_WITHOUT_DATA
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.services import known_uuid
from statedeck.store.rows import to_instance


def matching(filters: Filters) -> Selection:
    """All that pass, whichever page of them was on show."""
    fields = msgspec.to_builtins(filters)
    return Selection(search={name: fields[name] for name in Filters.__struct_encode_fields__ if fields[name]})


def chosen(runtime: Runtime, uuids: list[str]) -> Selection:
    unique = list(dict.fromkeys(map(known_uuid, uuids)))
    if not 0 < len(unique) <= MOST_CHOSEN:
        raise InvalidArgumentError(f"Choose from 1 to {MOST_CHOSEN:,} instances, or select by a search.")
    found = _without_data(runtime, unique)
    if unknown := [uuid for uuid in unique if uuid not in found]:
        raise WorkflowInstanceNotFoundError(unknown[0])
    return Selection(uuids=unique)


def search_of(selection: Selection) -> Search:
    return msgspec.convert(selection.search or {}, Search)


class Chunk(NamedTuple):
    """Instances without their data, each with the version that it must have when its turn comes."""

    members: list[tuple[Instance, int]]
    next_cursor: str | None


def read_chunk(runtime: Runtime, selection: Selection, cursor: str | None) -> Chunk:
    if selection.failures_of is not None:
        after = int(cursor or 0)
        lists = (find_items(runtime, selection.failures_of, result=each, after=after) for each in FAILURES)
        failed = sorted(item for each in lists for item in each)[:CHUNK]
        found = _without_data(runtime, [item.uuid for item in failed])
        members = [(found[item.uuid], item.version) for item in failed if item.uuid in found]
        return Chunk(members, str(failed[-1].position) if len(failed) == CHUNK else None)
    if selection.uuids is not None:
        found = _without_data(runtime, selection.uuids)
        return Chunk([(found[uuid], found[uuid].version) for uuid in selection.uuids if uuid in found], None)
    page = find_instances(runtime, replace(search_of(selection), limit=CHUNK, cursor=cursor))
    return Chunk([(each, each.version) for each in page.instances], page.next_cursor)


def _without_data(runtime: Runtime, uuids: list[str]) -> dict[str, Instance]:
    return {row[0]: to_instance(row) for row in _rows(runtime, COLUMNS_WITHOUT_DATA, uuids)}


def _rows(runtime: Runtime, columns: str, uuids: list[str]) -> Sequence[Sequence[Any]]:
    query = f"SELECT {columns} FROM statedeck_instances WHERE {one_of('uuid', uuids)}"
    return sql_store(runtime).read(query, *uuids) if uuids else []


def events_offered(runtime: Runtime, selection: Selection, first: Chunk) -> dict[str, Transition]:
    """What the first instances accept and, if there are more, what others in the same workflows might."""
    events: dict[str, Transition] = {}
    for state in _possible_states(runtime, selection, first):
        events |= {**state.events, **events}
    return events


def timeouts_offered(runtime: Runtime, selection: Selection, first: Chunk) -> list[tuple[str, str]]:
    """The state and the event of each, found in the same way."""
    states = _possible_states(runtime, selection, first)
    return list(dict.fromkeys((state.name, each.name) for state in states for each in state.timeout_events))


def _possible_states(runtime: Runtime, selection: Selection, first: Chunk) -> Iterator[State]:
    """Inner ones first, as they are asked."""
    rules = Rules(runtime)
    samples = {
        (each.workflow_name, each.definition_version, *each.active_states): each
        for each, _ in first.members
        if not each.terminated
    }
    definitions = {}
    for instance in (each for each in samples.values() if not rules.is_stranded(each)):
        definition = definitions[instance.workflow_name, instance.definition_version] = rules.of(instance)
        for leaf in instance.active_states:
            yield from states_around(definition, leaf)
    chosen_state = (selection.search or {}).get("state", "")
    for definition in definitions.values() if first.next_cursor else ():
        if chosen_state in definition.states:
            yield from states_around(definition, top_of(definition, chosen_state))
        elif not chosen_state:
            yield from definition.states.values()
