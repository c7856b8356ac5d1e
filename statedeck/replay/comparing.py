"""Puts into words how a replayed step or context differs from the recorded one."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from statedeck.data import EMPTY, JsonObject, changes_between, decode, encode
from statedeck.definition import ALWAYS, ON_DONE, ON_ENTER, ON_EXIT, Definition
from statedeck.design.document import exists, value_at
from statedeck.records import HistoryRecord
from statedeck.replay.expressions import has_mask
from statedeck.replay.moments import is_automatic, leaves_after, state_of
from statedeck.replay.results import Finding
from statedeck.text import Location, format_path, quote, quote_all

# The contexts that the application's handlers were given, by step and name.
Seen = dict[tuple[int, str], list[bytes]]

_STEP_WORDS = {ON_ENTER: "Entering", ON_EXIT: "Leaving", ON_DONE: "Finishing", ALWAYS: 'The "always" of'}
_path_of = attrgetter("event_name", "outcome", "to_state", "details.active_states")
_whole_of = attrgetter(
    "event_name", "outcome", "to_state", "details.taken", "details.guards", "command_results"
)


def name_of_step(hook: str, state: str) -> str:
    return f"{_STEP_WORDS[hook]} {quote(state)}"


def subject_of(row: HistoryRecord, state: str | None = None) -> str:
    state = state or state_of(row)
    if is_automatic(row):
        return name_of_step(row.event_name, state)
    return f"{quote(row.event_name)} in {quote(state)}"


def as_value(leaves: Sequence[str]) -> str | list[str]:
    """As a `targetState` is written."""
    return leaves[0] if len(leaves) == 1 else list(leaves)


def _ending(row: HistoryRecord, before: Sequence[str], after: Sequence[str]) -> str:
    if row.outcome == "guard-rejected":
        return f"is rejected by {quote(row.rejected_by)}"
    reached = [name for name in after if name not in before]
    if row.outcome == "failure":
        return f"fails to {quote_all(reached or after)}"
    return f"goes to {quote_all(reached)}" if reached else "stays there"


def are_alike(old: Sequence[HistoryRecord], new: Sequence[HistoryRecord]) -> bool:
    """Under the same rules, steps that go the same way with the same results have run the same commands."""
    return list(map(_whole_of, old)) == list(map(_whole_of, new))


def compare_paths(
    old: HistoryRecord | None,
    new: HistoryRecord | None,
    before: Sequence[str],
    rules: Definition,
    names: Mapping[str, str],
) -> Finding | None:
    """Either is None where its chain had already ended. Only leaves count, so grouping changes nothing.

    `before` are the leaves that the step starts from under the recorded `rules`, and `names` gives renamed
    states their new names.
    """
    if old and new and not names and _path_of(old) == _path_of(new):
        return None
    renamed = [names.get(name, name) for name in before]
    was, now = leaves_after(old, before) if old else (), leaves_after(new, renamed) if new else ()
    if old is None:
        assert new is not None
        message = f"{subject_of(new)} now takes a step, which {_ending(new, renamed, now)}."
        return Finding("state", message, None, as_value(now))
    if new is None:
        message = f"{subject_of(old)} no longer takes the step that {_ending(old, before, was)}."
        return Finding("state", message, as_value(was))
    if new.event_name != old.event_name and not is_automatic(old):
        message = f"The timeout of {quote(state_of(old))} is now {quote(new.event_name)}"
        return Finding("timeout", f"{message}, not {quote(old.event_name)}.", old.event_name, new.event_name)
    expected = {names.get(name, name) for name in was}
    if new.outcome == old.outcome and expected == set(now):
        return None
    # Of several regions, only those that differ are told of.
    only_was = [name for name in was if names.get(name, name) not in now]
    only_now = [name for name in now if name not in expected]
    regions = {rules.states[name].region for name in only_was if name in rules.states}
    sources = [name for name in before if name in rules.states and rules.states[name].region in regions]
    subject = subject_of(old, sources[0] if len(sources) == 1 < len(before) else None)
    endings = _ending(new, renamed, only_now or now), _ending(old, before, only_was or was)
    message = f"{subject} now {endings[0]}; in the record it {endings[1]}."
    if new.outcome != old.outcome:
        return Finding("outcome", message, old.outcome, new.outcome)
    return Finding("state", message, as_value(was), as_value(now))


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
