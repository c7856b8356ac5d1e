"""What publishing a draft would touch: live instances, saved scenarios and recent runs."""

from collections.abc import Iterator
from typing import Any

from statedeck.definition import Definition, Transition
from statedeck.design import Comparison
from statedeck.design.document import state_of
from statedeck.operations.authoring.drafts import Draft
from statedeck.operations.authoring.publishing import review_draft
from statedeck.operations.authoring.recent_runs import Replays, summarize_replays
from statedeck.operations.authoring.scenarios import Status, check_scenarios
from statedeck.operations.instances.migrating import overdue_under, states_with_no_place
from statedeck.operations.monitor.counts import Counts
from statedeck.records import Record
from statedeck.runtime import Runtime
from statedeck.text import Location, format_path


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
        list(_stranded(runtime, definition, counts)),
    )


def _touched(
    runtime: Runtime, current: Definition, draft: Definition, comparison: Comparison, counts: Counts
) -> Iterator[TouchedChange]:
    names_today = {new: old for old, new in comparison.new_names.items()}
    active = _of_active(counts).by_state()
    for difference in comparison.differences:
        kind, at, text = difference
        figures: dict[str, Any] = {}
        name = str(owner[-1]) if (owner := state_of(at)) else ""
        if at[0] in ("events", "versionPolicy"):
            figures = {"active": counts.total(active=True)}
        elif (state := names_today.get(name)) in current.unfinished_states:
            figures = {"state": state, "active": active[state]}
            event = _timer_changed(draft, name, at[len(owner) :])
            if active[state] and event and event.timeout and (wait := event.timeout.after):
                overdue = overdue_under(runtime, draft, state, name, event.name, wait)
                figures |= {"wait_seconds": wait.total_seconds(), **overdue._asdict()}
        yield TouchedChange(kind, format_path(at), difference.place, text, **figures)


def _timer_changed(draft: Definition, name: str, within: Location) -> Transition | None:
    """The event that a difference at this place in the state adds, or whose timeout it changes."""
    events = draft.states[name].timeout_events if name in draft.states else ()
    is_about_timeout = within[2:3] in ((), ("timeout",))
    return next((each for each in events if is_about_timeout and within[:2] == ("events", each.name)), None)


def _of_active(counts: Counts) -> Counts:
    return Counts(None, [each for each in counts.in_states() if each.is_active])


def _stranded(runtime: Runtime, draft: Definition, counts: Counts) -> Iterator[Stranded]:
    active = _of_active(counts)
    for version in sorted({each.version for each in active.tallies}):
        occupied = active.by_state(version)
        for state in states_with_no_place(runtime.get_definition(draft.name, version), draft, occupied):
            yield Stranded(version, state, occupied[state])
