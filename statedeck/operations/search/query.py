"""What can be asked, and the reading of it that refuses a mistake by name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from statedeck import limits
from statedeck.definition import State
from statedeck.errors import InvalidArgumentError
from statedeck.formats.durations import parse_seconds
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.dates import read_moment, read_zone
from statedeck.operations.search.causes import cause_conditions
from statedeck.operations.search.sql import ANY, Condition, listed
from statedeck.operations.search.terms import Term, read_terms
from statedeck.runtime import Runtime
from statedeck.runtime.arguments import as_uuid
from statedeck.store.rows import to_micros
from statedeck.text import did_you_mean, quote

PAGE_SIZE, LARGEST_PAGE = 50, 500

_From = Annotated[str, Meta(description="A date or a time, year first.")]
_Until = Annotated[str, Meta(description="Before this time, or up to the end of this date.")]


class Filters(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """An instance must pass all that are set."""

    workflow: str | None = None
    version: Annotated[int, Meta(ge=1, le=limits.INTEGER, description="Needs a workflow.")] | None = None
    state: Annotated[str, Meta(description="Any active state, a parent too.")] | None = None
    status: Literal["active", "finished"] | None = None
    q: Annotated[str, Meta(description="A UUID, the start of a key, or metadata.")] | None = None
    metadata: Annotated[str, Meta(description="Terms such as customerId:42 address.country:JP")] | None = None
    cause: Annotated[str, Meta(description='The id of an Attention group, or "any".')] | None = None
    older_than: Annotated[str, Meta(description="In `state`, or else where it is, this long: 2d")] | None = (
        None
    )
    started_from: _From | None = None
    started_until: _Until | None = None
    expires_from: _From | None = None
    expires_until: _Until | None = None
    zone: Annotated[str, Meta(description="The dates' zone, such as Asia/Tokyo. By default, UTC.")] | None = (
        None
    )
    parent: Annotated[str, Meta(description="The UUID of the instance that started them.")] | None = None

    @property
    def has_dates(self) -> bool:
        return any((self.started_from, self.started_until, self.expires_from, self.expires_until))


class Search(Filters, frozen=True):
    """One page of what passes the filters."""

    limit: Annotated[int, Meta(ge=1, le=LARGEST_PAGE)] = PAGE_SIZE
    cursor: Annotated[str, Meta(description="The nextCursor of the page before.")] | None = None


class Period(NamedTuple):
    """In microseconds, with the start and without the end."""

    start: int | None = None
    end: int | None = None

    def condition(self, column: str) -> Condition:
        condition = ANY
        for test, value in ((">=", self.start), ("<", self.end)):
            if value is not None:
                condition = condition.also(f"{column} {test} ?", value)
        return condition


ALWAYS = Period()


class Group(NamedTuple):
    """Instances that lie together in one index: all, a workflow's, or those in one of its states.

    A state's instances are found by their current state or, if `is_in_tree`, in the index of active states.
    """

    workflow: str | None = None
    state: str | None = None
    versions: Sequence[int] = ()
    is_in_tree: bool = False
    is_terminated: bool | None = None
    entered: Period = ALWAYS

    def condition(self) -> Condition:
        """On statedeck_instances."""
        if not self.is_in_tree:
            return self.on_index()
        sql, values = self.on_index()
        # A scalar subquery, since PostgreSQL may answer EXISTS by hashing all of the state's rows.
        own = f"SELECT 1 FROM statedeck_active_states WHERE instance_id = statedeck_instances.id AND {sql}"
        return Condition(f"({own}) IS NOT NULL", values)

    def on_index(self, last_operator: str = "=") -> Condition:
        """On the group's own table. The operator compares the state or, with none, the workflow."""
        condition = ANY
        if self.state is not None:
            state = f"{'state' if self.is_in_tree else 'current_state'} {last_operator} ?"
            condition = Condition(f"workflow_name = ? AND {state}", (self.workflow, self.state))
        elif self.workflow is not None:
            condition = Condition(f"workflow_name {last_operator} ?", (self.workflow,))
        if self.versions:
            condition = condition.also(f"definition_version IN ({listed(self.versions)})")
        if self.is_terminated is not None:
            in_tree = f"is_terminated = {self.is_terminated:d}"
            own = "terminated IS NOT NULL" if self.is_terminated else "terminated IS NULL"
            condition = condition.also(in_tree if self.is_in_tree else own)
        return condition & self.entered.condition("entered_at" if self.is_in_tree else "last_transition_at")


class Query(NamedTuple):
    """Filters that have been checked. An instance is in one of `groups`, and meets one of `causes` if set."""

    groups: list[Group]
    terms: Sequence[Term] = ()
    causes: list[Condition] | None = None
    started: Period = ALWAYS
    entered: Period = ALWAYS
    due: Period = ALWAYS
    uuid: str | None = None
    key_prefix: str | None = None
    without_prefix: str | None = None
    parent: str | None = None


def read_filters(runtime: Runtime, filters: Filters) -> Query:
    """All but `q`, which may mean more than one query."""
    started = read_period(filters.started_from, filters.started_until, filters.zone, "Started")
    entered = ALWAYS
    if filters.older_than:
        latest = to_micros(runtime.now()) - _microseconds(filters.older_than) + 1
        # Nothing has been in a state for longer than it has existed, and starts can be looked up.
        entered = Period(None, latest)
        started = Period(started.start, latest if started.end is None else min(latest, started.end))
    return Query(
        _groups(runtime, filters, entered if filters.state else ALWAYS),
        read_terms(filters.metadata or "", runtime.options.masker),
        _causes(runtime, filters.cause) if filters.cause else None,
        started,
        ALWAYS if filters.state else entered,
        read_period(filters.expires_from, filters.expires_until, filters.zone, "Expires"),
        parent=_parent(filters.parent) if filters.parent else None,
    )


def _parent(text: str) -> str:
    if (uuid := as_uuid(text.strip())) is None:
        raise InvalidArgumentError(f"Parent: {quote(text)} is not a UUID.")
    return uuid


def read_period(first: str | None, last: str | None, zone_name: str | None, what: str) -> Period:
    zone = read_zone(zone_name)
    start = to_micros(read_moment(first, zone, f"{what} from")) if first else None
    end = to_micros(read_moment(last, zone, f"{what} until", end_of_day=True)) if last else None
    if start is not None and end is not None and end <= start:
        raise InvalidArgumentError(f"{what} until: {quote(last)} is not after {quote(first)}.")
    return Period(start, end)


def _microseconds(age: str) -> int:
    seconds = parse_seconds(age)
    if seconds is None or seconds > limits.DURATION_YEARS * 366 * 86_400:
        raise InvalidArgumentError(
            f"Older than: {quote(age)} is not a length of time within {limits.DURATION_YEARS} years. "
            "Write it as 90m, 12h or 2d."
        )
    return round(seconds * 1_000_000)


def _causes(runtime: Runtime, cause: str) -> list[Condition]:
    return [Condition(f"({sql})", tuple(values)) for sql, values in cause_conditions(runtime, cause)]


def _groups(runtime: Runtime, filters: Filters, entered: Period) -> list[Group]:
    """The filter as alternatives that each follow one index, where an OR would read the whole table."""
    if filters.version is not None and filters.workflow is None:
        raise InvalidArgumentError("To filter by version, choose a workflow too.")
    if filters.workflow is not None:
        runtime.get_definition(filters.workflow, filters.version)
    if (filters.version, filters.state, filters.status) == (None, None, None):
        return [Group(filters.workflow)]

    known_states: set[str] = set()
    versions_of: dict[Group, list[int]] = defaultdict(list)
    for name, versions in runtime.store.list_versions().items():
        if filters.workflow not in (None, name):
            continue
        has_terminated = filters.status is not None and _has_terminated(runtime, name)
        for version in versions:
            for state in runtime.get_definition(name, version).states.values():
                known_states.add(state.name)
                if filters.version in (None, version) and filters.state in (None, state.name):
                    for group in _groups_in(Group(name, entered=entered), state, filters, has_terminated):
                        versions_of[group].append(version)
    if filters.state is not None and filters.state not in known_states:
        owner = "No workflow has a" if filters.workflow is None else f"{quote(filters.workflow)} has no"
        raise InvalidArgumentError(
            f"{owner} state {quote(filters.state)}.{did_you_mean(filters.state, known_states)}"
        )
    return [group._replace(versions=versions) for group, versions in versions_of.items()]


def _groups_in(workflow: Group, state: State, filters: Filters, has_terminated: bool) -> Iterator[Group]:
    group = workflow._replace(state=state.name)
    if state.history is not None or (state.is_terminal and filters.status == "active"):
        return
    if has_terminated and not state.is_terminal:
        group = group._replace(is_terminated=filters.status == "finished")
    elif filters.status == "finished" and not state.is_terminal:
        return
    if filters.state is None:  # Each instance has one current state, which is a leaf or a parallel state.
        if state.is_parallel or not state.children:
            yield group
        return
    if not state.children:
        yield group
    if state.children or state.region:
        yield group._replace(is_in_tree=True)


def _has_terminated(runtime: Runtime, workflow: str) -> bool:
    """Most workflows have none, and a search by status can then read nothing but the index of states."""
    query = (
        "SELECT 1 FROM statedeck_instances WHERE workflow_name = ? AND terminated IS NOT NULL "
        "ORDER BY current_state, id LIMIT 1"
    )
    return bool(sql_store(runtime).read(query, workflow))
