"""Opens and resolves incidents. Each function gives the internals to write in the commit that it speaks of.

An instance may have several incidents. Attention groups it by the first, and when that is resolved the next
one shows. Each belongs to one active state, so a step in another region leaves it as it is.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import get_args

from msgspec.structs import replace

from statedeck.definition import Definition
from statedeck.engine import Run
from statedeck.records import MISSING_HANDLER, FailedAttempt, HistoryRecord, Instance
from statedeck.store.durable import Internals
from statedeck.store.incidents import CANCELLED, Incident, IncidentKey, IncidentKind, JobKind
from statedeck.text import shorten

_RANK = {kind: rank for rank, kind in enumerate(get_args(IncidentKind))}
_RANK["missing"] = _RANK["raised"]  # Of these, what failed first shows first.
# While it is retried, and once it is parked. A queued event that is still retried needs nobody yet.
_KINDS: dict[JobKind, tuple[IncidentKind | None, IncidentKind]] = {
    "timer": ("raised", "parked"),
    "join": ("failing_join", "parked_join"),
    "queued": (None, "parked_execution"),
}
_MESSAGE_LENGTH, _CODE_LENGTH, _MOST_CALLS = 400, 80, 3


def job_failed(
    internals: Internals,
    instance: Instance,
    job: JobKind,
    event_name: str | None,
    error: str,
    attempt: FailedAttempt | None,
    now: datetime,
    *,
    is_parked: bool,
    is_cancelled: bool = False,
    state: str | None = None,
) -> Internals:
    """For every failure of a job. There is no `attempt` if it failed outside the run, or lost its worker.

    `state` is the one that declares its event.
    """
    state = state or (attempt.state if attempt else instance.current_state)

    def is_of_this_job(incident: Incident) -> bool:
        if incident.job != job or job == "queued" or instance.configuration is None:
            return incident.job == job
        return incident.state == state and (job == "join" or incident.cause.event == event_name)

    kind, others = _KINDS[job][is_parked], [each for each in internals.incidents if not is_of_this_job(each)]
    if kind is None:
        return _holding(internals, others)
    place = instance.workflow_name, state, event_name
    if attempt is None:
        cause = IncidentKey(kind, *place, error=CANCELLED if is_cancelled else None)
        new = Incident(cause, now, shorten(error, _MESSAGE_LENGTH))
    elif job == "timer":
        new = _of_attempt(attempt)
        new = replace(new, cause=replace(new.cause, kind=kind), since=now) if is_parked else new
    else:
        cause = IncidentKey(kind, *place, attempt.handler, attempt.error_type)
        new = Incident(cause, now, shorten(error, _MESSAGE_LENGTH))
    return _holding(internals, [replace(new, is_of_timer=job == "timer"), *others])


def join_rejected(internals: Internals, step: HistoryRecord, state: str) -> Internals:
    others = resolve(internals, "join", state).incidents
    return _holding(internals, [*others, _of_rejection("refused_join", state, step)])


def resolve(internals: Internals, job: JobKind, state: str | None = None) -> Internals:
    """For a job that has succeeded, or that an operator has retried or cancelled. With no state, in all."""
    others = [each for each in internals.incidents if each.job != job or state not in (None, each.state)]
    return _holding(internals, others) if internals.incidents else internals


def event_failed(internals: Internals, attempt: FailedAttempt) -> Internals:
    """For one that someone sent. Each event has one place, so a note that fails too hides nothing."""
    new, incidents = _of_attempt(attempt), list(internals.incidents)
    for place, each in enumerate(incidents):
        is_attempt = each.job is None and each.cause.kind in ("raised", "missing")
        if is_attempt and (each.state, each.cause.event) == (attempt.state, attempt.event_name):
            incidents[place] = new
            return _holding(internals, incidents)
    return _holding(internals, [*incidents, new])


def after_run(internals: Internals, definition: Definition, run: Run) -> Internals:
    """What a committed run resolves and opens. That of a queued event lasts for as long as the event does."""
    rejection, instance = run.rejection, run.instance
    failures = [] if definition.is_flat and run.failure is None else list(_of_error_routes(run))
    if not (internals.incidents or failures or rejection):
        return internals
    incidents = [each for each in internals.incidents if not _is_resolved(each, internals, definition, run)]
    if rejection is not None and run.timers:  # Only a timeout is left disarmed by its rejection.
        incidents.append(_of_rejection("disarmed", run.timers[0].state, rejection))
    return _holding(
        internals, (each for each in incidents + failures if _applies(each, instance, definition))
    )


def migrated(
    internals: Internals, before: Instance, target: Definition, successors: Mapping[str, str]
) -> Internals:
    """Each follows its state to the one that `successors` gives."""

    def moved(incident: Incident) -> Incident:
        state = successors.get(incident.state or before.current_state, incident.state)
        if incident.cause.kind == "failed" and target.is_flat:
            state = None
        return replace(incident, cause=replace(incident.cause, state=state))

    return replace(internals, incidents=tuple(map(moved, internals.incidents)))


def _is_resolved(incident: Incident, internals: Internals, definition: Definition, run: Run) -> bool:
    if incident.job == "queued":
        return internals.execution is None
    if incident.job == "join":  # Which `save` resolves with the rest of the join's state.
        return False
    state, event = incident.state, incident.cause.event
    if run.left and (state is None or state in run.left):
        return True
    is_tried_again = bool(run.history) and event == run.history[0].event_name
    if run.instance.configuration is None:
        return is_tried_again or (incident.job == "timer" and bool(run.timers))
    if incident.job == "timer" or incident.cause.kind == "disarmed":
        return any((each.state, each.event) == (state, event) for each in run.timers)
    return is_tried_again and any(_are_in_line(definition, state, each.source) for each in run.taken)


def _are_in_line(definition: Definition, one: str | None, other: str | None) -> bool:
    """Whether one is the other or is inside it, and so they are not in two regions. None is the root."""
    states = definition.states
    if one is None or other is None or one not in states:
        return True
    return states[one].holds(states[other]) or states[other].holds(states[one])


def _applies(incident: Incident, instance: Instance, definition: Definition) -> bool:
    """False where the instance has ended, or where a rearm or other rules have left nothing to mend."""
    if incident.job in ("queued", "join"):  # A child may be parked in a terminal state.
        return True
    state, event = definition.states.get(incident.state or instance.current_state), incident.cause.event
    if state is None or state.is_terminal or instance.terminated or state.name not in instance.entered_at:
        return False
    if incident.cause.kind == "failed":
        routes = (each.error_state for _, each in definition.declared_transitions())
        return any(name in (state.name, *state.histories) for name in routes)
    if incident.job != "timer" and incident.cause.kind != "disarmed":
        return event in state.events
    if instance.configuration is None:
        return incident.job == "timer" or (instance.expires_at is None and bool(state.timeout_events))
    timers = (
        each for each in instance.configuration.timers if (each.state, each.event) == (state.name, event)
    )
    return any(each.retry if incident.job == "timer" else each.expires_at is None for each in timers)


def _of_attempt(attempt: FailedAttempt) -> Incident:
    cause = IncidentKey("raised", attempt.workflow_name, attempt.state, attempt.event_name, attempt.handler)
    is_missing = attempt.error_type == MISSING_HANDLER
    cause = replace(cause, kind="missing") if is_missing else replace(cause, error=attempt.error_type)
    told = [shorten(attempt.error, _MESSAGE_LENGTH), *map(str, attempt.calls[-_MOST_CALLS:])]
    return Incident(cause, attempt.created_at, " ".join(told))


def _of_rejection(kind: IncidentKind, state: str, step: HistoryRecord) -> Incident:
    place = step.workflow_name, state, step.event_name
    return Incident(IncidentKey(kind, *place, step.rejected_by), step.created_at)


def _of_error_routes(run: Run) -> Iterator[Incident]:
    """One for each that led to a state which the run has not left again."""
    for number, step in enumerate(run.history):
        if step is run.failure and not step.details.taken:
            yield _of_error_route(step, None, None)
        for taken in step.details.taken if step.outcome == "failure" else ():
            if taken.has_failed:
                entered = step.details.entered
                # A history state is never entered, and leads into its parent.
                state = taken.targets[0] if taken.targets[0] in entered or not entered else entered[0]
                if not any(state in later.details.left for later in run.history[number + 1 :]):
                    yield _of_error_route(step, taken.state, state)


def _of_error_route(step: HistoryRecord, source: str | None, error_state: str | None) -> Incident:
    runs = zip(step.details.commands, step.command_results, strict=True)
    failed = [(run, result) for run, result in runs if not (result.ok or run.best_effort)]
    culprit = next((each for each in failed if each[0].state == source), failed[-1])
    # The step has the texts of its last failure, without their secrets.
    code, message = (step.error_code, step.error_message) if culprit is failed[-1] else (None, None)
    code = code and shorten(code, _CODE_LENGTH)
    cause = IncidentKey("failed", step.workflow_name, error_state, handler=culprit[0].name, error=code)
    return Incident(cause, step.created_at, shorten(message or "", _MESSAGE_LENGTH))


def _holding(internals: Internals, incidents: Iterable[Incident]) -> Internals:
    """The same failure again is as old as the first."""
    dated = (
        replace(new, since=min(each.since for each in (new, *internals.incidents) if each.cause == new.cause))
        for new in incidents
    )
    return replace(internals, incidents=tuple(sorted(dated, key=lambda each: _RANK[each.cause.kind])))
