"""Puts into words how a replayed step, context or deadline differs from the recorded one."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from statedeck.data import EMPTY, JsonObject, changes_between, decode, encode
from statedeck.definition import ON_ENTER, Definition, State
from statedeck.design.document import exists, value_at
from statedeck.records import HistoryRecord
from statedeck.replay.effects import Seen
from statedeck.replay.expressions import has_mask
from statedeck.replay.records import Round
from statedeck.replay.results import Finding
from statedeck.text import Location, format_path, quote, quote_all


def subject_of(row: HistoryRecord) -> str:
    if row.event_name == ON_ENTER:
        return f"Entering {quote(row.from_state)}"
    return f"{quote(row.event_name)} in {quote(row.from_state)}"


def _ending(row: HistoryRecord) -> str:
    if row.outcome == "guard-rejected":
        return f"is rejected by {quote(row.rejected_by)}"
    if row.outcome == "failure":
        return f"fails to {quote(row.to_state)}"
    return "stays there" if row.to_state == row.from_state else f"goes to {quote(row.to_state)}"


def compare_paths(
    old: HistoryRecord | None, new: HistoryRecord | None, names: Mapping[str, str]
) -> Finding | None:
    """Either is None where its chain had already ended. `names` gives renamed states their new names."""
    if old is None:
        assert new is not None
        return Finding(
            "state", f"{subject_of(new)} now takes a step, which {_ending(new)}.", None, new.to_state
        )
    if new is None:
        return Finding(
            "state", f"{subject_of(old)} no longer takes the step that {_ending(old)}.", old.to_state
        )
    if new.event_name != old.event_name:
        message = f"The timeout of {quote(old.from_state)} is now {quote(new.event_name)}"
        return Finding("timeout", f"{message}, not {quote(old.event_name)}.", old.event_name, new.event_name)
    if new.outcome == old.outcome and new.to_state == names.get(old.to_state, old.to_state):
        return None
    message = f"{subject_of(old)} now {_ending(new)}; in the record it {_ending(old)}."
    if new.outcome != old.outcome:
        return Finding("outcome", message, old.outcome, new.outcome)
    return Finding("state", message, old.to_state, new.to_state)


def compare_commands(
    old: HistoryRecord,
    new: HistoryRecord,
    old_rules: Definition,
    new_rules: Definition,
    former_names: Mapping[str, str],
) -> Finding | None:
    """A command with `set` counts only by what it writes. `former_names` are those of renamed commands."""
    was, now = _called(old, old_rules, EMPTY), _called(new, new_rules, EMPTY)
    if was == (_called(new, new_rules, former_names) if former_names else now):
        if old_rules is not new_rules and _sets_secret(old, old_rules):
            # Were it no longer set, one mask would be compared with another and look the same.
            return Finding("cannot-tell", f"{subject_of(old)} set a value that is redacted.")
        return None
    return Finding("commands", f"{subject_of(old)} now runs {_listed(now)}, not {_listed(was)}.", was, now)


def _sets_secret(row: HistoryRecord, rules: Definition) -> bool:
    return any(
        run.name not in rules.acting_commands and has_mask(run.changes) for run in row.details.commands
    )


def _called(row: HistoryRecord, rules: Definition, names: Mapping[str, str]) -> list[str]:
    pairs = zip(row.details.commands, row.command_results, strict=True)
    return [
        names.get(run.name, run.name) + ("" if result.ok else " (failing)")
        for run, result in pairs
        if run.name in rules.acting_commands
    ]


def _listed(commands: list[str]) -> str:
    return quote_all(commands) or "no command"


def compare_contexts(expected: JsonObject, actual: JsonObject) -> dict[Location, Finding]:
    findings = {}
    for change in changes_between(encode(expected), encode(actual)):
        was, path = value_at(expected, change.path), format_path(["context", *change.path])
        if change.is_removal:
            finding = Finding("context", f"{path} is no longer set.", was)
        elif exists(expected, change.path) and has_mask([was, change.value]):
            finding = Finding("cannot-tell", f"{path} is redacted, so it cannot be compared.")
        else:
            finding = Finding("context", f"{path} gets another value.", was, change.value)
        findings[change.path] = finding
    return findings


def compare_seen(old: Seen, new: Seen) -> dict[Location, Finding]:
    """A value that is overwritten later in the run was still given to the handlers before that."""
    findings: dict[Location, Finding] = {}
    for (step, name), contexts in old.items():
        for was, now in zip(contexts, new.get((step, name), ()), strict=False):
            if was != now:
                for path, finding in compare_contexts(decode(was), decode(now)).items():
                    message = f"When {quote(name)} is called, {finding.message}"
                    findings.setdefault(path, finding._replace(message=message))
    return findings


class Wait(NamedTuple):
    """A stay in a state, with that many children started since the last join."""

    since: datetime
    until: datetime
    children: int
    endings: Round | None
    # The step of the join, if that is what ended the stay.
    fired: HistoryRecord | None


def compare_joins(old: State, new: State, wait: Wait) -> Finding | None:
    was, now, state = old.join_event, new.join_event, quote(old.name)
    if now is None:
        return Finding("join", f"{state} no longer has a join.") if wait.fired else None
    if was is None:
        if wait.children == 0:
            return Finding("join", f"{state} now has a join, which fires at once with no child to wait for.")
        return _compare_earlier_join(f"{state} now has a join", None, now.join, wait)
    if wait.fired and was.name != now.name:
        message = f"The join of {state} is now {quote(now.name)}, not {quote(was.name)}."
        return Finding("join", message, was.name, now.name)
    if was.join == now.join or wait.children < 2:
        return None
    change = f"The join of {state} now waits for {now.join}"
    if now.join == "any":
        return _compare_earlier_join(change, was.join, now.join, wait)
    if wait.fired is None:  # Where not one child had ended, all of them had not either.
        return None
    if not isinstance(ended := wait.fired.details.subject, list):
        return Finding("cannot-tell", f"{change}, and its subject was not recorded.", was.join, now.join)
    message = f"{change}, but only {len(ended)} of {wait.children} children had ended when it fired."
    return Finding("join", message, was.join, now.join) if len(ended) < wait.children else None


def _compare_earlier_join(change: str, was: str | None, now: str | None, wait: Wait) -> Finding | None:
    """For a join that is new, or that waited for all. Of two things at one instant, neither came first."""
    if wait.endings is None or wait.endings.children != wait.children:
        return Finding("cannot-tell", f"{change}, and the record does not say when children ended.", was, now)
    due = wait.endings.first_ended_at if now == "any" else wait.endings.all_ended_at
    was_due = wait.endings.all_ended_at if was else None
    if due is None or due > wait.until or (was_due is not None and was_due < wait.since):
        return None
    if was_due is not None and was_due < wait.until and wait.fired is None:
        return Finding("cannot-tell", f"{change}, but it was already due and had not fired.", was, now)
    if max(due, wait.since) < min(wait.until, was_due or wait.until):
        ended = "first" if now == "any" else "last"
        return Finding(
            "join", f"{change}, so it would have fired once the {ended} child had ended.", was, now
        )
    return Finding("cannot-tell", f"{change}, and the record does not say what came first.", was, now)


def compare_deadlines(
    state: str, old: datetime | None, new: datetime | None, then: datetime, ending: str | None
) -> Finding | None:
    """`ending` words what ended the wait at `then`; it is None if the timeout itself did.

    From `old` to `then` no worker took the timeout, so none would have taken one due in that time either.
    """
    timeout = f"The timeout of {quote(state)}"
    if ending is None and (new is None or new > then):
        why = "would not have fired" if new is None else "was not yet due when it fired"
        return Finding("timeout", f"{timeout} {why}.", old, new)
    if new is None or new > then or (old is not None and old <= new):
        return None
    if ending is not None and old is not None and old <= then:
        message = f"{timeout} is due sooner, but it was already overdue and had not fired {ending}."
        return Finding("cannot-tell", message, old, new)
    return Finding("timeout", f"{timeout} would have fired {ending or 'sooner than it did'}.", old, new)
