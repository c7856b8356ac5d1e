"""What publishing a draft would touch: live instances, saved scenarios and recent runs."""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.definition import Definition
from statedeck.design import Comparison, Difference
from statedeck.errors import WorkflowInstanceNotFoundError
from statedeck.operations.authoring import review_draft
from statedeck.operations.counts import Counts
from statedeck.operations.database import sql_store
from statedeck.operations.drafts import Draft
from statedeck.operations.migrating import overdue_under, suggested_mapping
from statedeck.operations.scenarios import Status, check_scenarios
from statedeck.records import Record
from statedeck.runtime import Runtime
from statedeck.testing import export_record, replay
from statedeck.testing.replaying import Replay, Verdict
from statedeck.text import format_path

RECENT_RUNS = 1_000
# A run past either of these is left out, so that one history cannot take the server's memory.
MOST_STEPS, MOST_BYTES = 5_000, 16 * limits.MEGABYTE
REPLAY_SECONDS, SECONDS_PER_RUN = 10.0, 2.0
_EXAMPLES, _MOST_GROUPS = 3, 50


class TouchedChange(Record, frozen=True):
    """`active` instances are in `state`, as it is named today, or with no `state` anywhere.

    Where a timeout is set, `entered_earlier` of them have been there for its `wait_seconds` already. Not
    counting those `unchecked`, `waited_longer` would be due at once after a migration.
    """

    kind: str
    path: str
    place: str
    text: str
    state: str | None = None
    active: int | None = None
    wait_seconds: float | None = None
    waited_longer: int | None = None
    entered_earlier: int | None = None
    unchecked: int | None = None


class ScenarioResult(Record, frozen=True):
    name: str
    status: Status
    failures: list[str]


class Example(Record, frozen=True):
    uuid: str
    key: str | None


class Group(Record, frozen=True):
    """The runs that have the same first discrepancy."""

    verdict: Verdict
    message: str
    runs: int
    examples: list[Example]


class Replays(Record, frozen=True):
    """Of the `recent` runs, those not `replayed` were `too_long`, or the time was up."""

    recent: int
    replayed: int
    too_long: int
    matched: int
    differ: int
    cannot_tell: int
    groups: list[Group]


class Stranded(Record, frozen=True):
    """Active instances in a state that has no evident place in the draft."""

    version: int
    state: str
    instances: int


class Impact(Record, frozen=True):
    changes: list[TouchedChange]
    scenarios: list[ScenarioResult]
    replays: Replays
    active: int
    stranded: list[Stranded]


def impact_of(runtime: Runtime, draft: Draft, counts: Counts) -> Impact:
    """`counts` are those of the draft's workflow. The draft must be valid, but for unknown handlers."""
    definition, current, comparison, *_ = review_draft(runtime, draft)
    verdicts = check_scenarios(runtime, draft).verdicts
    return Impact(
        list(_touched(runtime, current, definition, comparison, counts)) if current and comparison else [],
        [ScenarioResult(each.scenario["name"], each.status, each.failures) for each in verdicts],
        _replays(runtime, definition),
        counts.total(active=True),
        _stranded(runtime, definition, counts),
    )


def _touched(
    runtime: Runtime, current: Definition, draft: Definition, comparison: Comparison, counts: Counts
) -> Iterator[TouchedChange]:
    names_today = {new: old for old, new in comparison.new_names.items()}
    active = Counts(None, [each for each in counts.tallies if each.is_active]).by_state()
    for difference in comparison.differences:
        kind, at, text = difference
        figures: dict[str, Any] = {}
        if at[0] in ("events", "versionPolicy"):
            figures = {"active": active.total()}
        elif at[0] == "states" and (state := names_today.get(str(at[1]))) in current.active_states:
            figures = {"state": state, "active": active[state]}
            if active[state] and (wait := _new_wait(draft, difference)):
                overdue = overdue_under(runtime, draft, state, str(at[1]), wait)
                figures |= {"wait_seconds": wait.total_seconds(), **overdue._asdict()}
        yield TouchedChange(kind, format_path(at), difference.place, text, **figures)


def _new_wait(draft: Definition, difference: Difference) -> timedelta | None:
    """The wait of the timeout that this difference adds or changes."""
    at = difference.location
    state = draft.states.get(str(at[1]))
    if state is None or (event := state.timeout_event) is None or event.timeout is None:
        return None
    is_about_it = at[2:4] == ("events", event.name) and at[4:5] in ((), ("timeout",))
    return event.timeout.after if is_about_it else None


def _stranded(runtime: Runtime, draft: Definition, counts: Counts) -> list[Stranded]:
    tallies = [each for each in counts.tallies if each.is_active]
    versions = {each.version: runtime.get_definition(draft.name, each.version) for each in tallies}
    # Under "latest" nothing is migrated, so a state has a place only under its own name.
    places = {
        number: draft.states.keys()
        if draft.version_policy == "latest"
        else suggested_mapping(version, draft).keys()
        for number, version in versions.items()
    }
    return [Stranded(t.version, t.state, t.instances) for t in tallies if t.state not in places[t.version]]


class RecentRun(NamedTuple):
    """`result` is None if its history is too long."""

    example: Example
    result: Replay | None


def recent_instances(runtime: Runtime, workflow_name: str, limit: int) -> list[Example]:
    """Last started first."""
    query = (
        "SELECT uuid, business_key FROM statedeck_instances WHERE workflow_name = ? ORDER BY id DESC LIMIT ?"
    )
    return [Example(uuid, key) for uuid, key in sql_store(runtime).read(query, workflow_name, limit)]


def replay_each(
    runtime: Runtime, instances: list[Example], definition: Definition | None, **options: Any
) -> Iterator[RecentRun]:
    """Holds one record at a time. `options` are those of `replay`."""
    for instance in instances:
        ((steps, size),) = sql_store(runtime).read(
            "SELECT count(*), sum(size) FROM "
            "(SELECT length(record) AS size FROM statedeck_history WHERE instance_uuid = ? LIMIT ?) AS steps",
            *(instance.uuid, MOST_STEPS + 1),
        )
        if steps > MOST_STEPS or (size or 0) > MOST_BYTES:
            yield RecentRun(instance, None)
            continue
        try:
            record = export_record(runtime, instance.uuid)
        except WorkflowInstanceNotFoundError:  # It was deleted meanwhile.
            continue
        yield RecentRun(instance, replay(record, definition, **options))


def first_discrepancy(result: Replay) -> str:
    """The first certain one, if there is any."""
    return min(result.discrepancies, key=lambda each: each.kind == "cannot-tell").message


def _replays(runtime: Runtime, definition: Definition) -> Replays:
    stop_at = time.monotonic() + REPLAY_SECONDS
    instances = recent_instances(runtime, definition.name, RECENT_RUNS)
    verdicts: list[Verdict | None] = []
    alike: dict[tuple[Verdict, str], list[Example]] = {}
    for example, result in replay_each(runtime, instances, definition, seconds=SECONDS_PER_RUN):
        verdicts.append(result.verdict if result else None)
        if result and not result.matched:
            alike.setdefault((result.verdict, first_discrepancy(result)), []).append(example)
        if time.monotonic() > stop_at:
            break
    groups = [Group(*key, len(runs), runs[:_EXAMPLES]) for key, runs in alike.items()]
    groups.sort(key=lambda group: (group.verdict != "differs", -group.runs))
    too_long, matched, differ, cannot_tell = map(verdicts.count, (None, "matched", "differs", "cannot-tell"))
    replayed = len(verdicts) - too_long
    return Replays(len(instances), replayed, too_long, matched, differ, cannot_tell, groups[:_MOST_GROUPS])
