"""What publishing a draft would touch: live instances, saved scenarios and recent runs."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from statedeck.definition import Definition
from statedeck.design import Comparison, Difference
from statedeck.operations.authoring.drafts import Draft
from statedeck.operations.authoring.publishing import review_draft
from statedeck.operations.authoring.recent_runs import Replays, summarize_replays
from statedeck.operations.authoring.scenarios import Status, check_scenarios
from statedeck.operations.instances.migrating import overdue_under, suggested_mapping
from statedeck.operations.monitor.counts import Counts
from statedeck.records import Record
from statedeck.runtime import Runtime
from statedeck.text import format_path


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
        summarize_replays(runtime, definition),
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
        elif (
            at[0] == "states"
            and at[1:]
            and (state := names_today.get(str(at[1]))) in current.unfinished_states
        ):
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
