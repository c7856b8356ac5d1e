"""Opens and resolves incidents. Each function gives the internals to write in the commit that it speaks of.

An instance may have several incidents. Attention groups it by the first, and when that is resolved the next
one shows.
"""

from collections.abc import Iterable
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
) -> Internals:
    """For every failure of a job. There is no `attempt` if it failed outside the run, or lost its worker."""
    kind, others = _KINDS[job][is_parked], [each for each in internals.incidents if each.job != job]
    if kind is None:
        return _holding(internals, others)
    place = instance.workflow_name, instance.current_state, event_name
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


def join_rejected(internals: Internals, instance: Instance, step: HistoryRecord) -> Internals:
    return _holding(
        internals, [*resolve(internals, "join").incidents, _of_rejection("refused_join", instance, step)]
    )


def resolve(internals: Internals, job: JobKind) -> Internals:
    """For a job that has succeeded, or that an operator has retried or cancelled."""
    return (
        _holding(internals, [each for each in internals.incidents if each.job != job])
        if internals.incidents
        else internals
    )


def event_failed(internals: Internals, attempt: FailedAttempt) -> Internals:
    """For one that someone sent. Each event has one place, so a note that fails too hides nothing."""
    new, incidents = _of_attempt(attempt), list(internals.incidents)
    for place, each in enumerate(incidents):
        is_attempt = each.job is None and each.cause.kind in ("raised", "missing")
        if is_attempt and each.cause.event == attempt.event_name:
            incidents[place] = new
            return _holding(internals, incidents)
    return _holding(internals, [*incidents, new])


def after_run(internals: Internals, definition: Definition, run: Run) -> Internals:
    """What a committed run resolves and opens. That of a queued event lasts for as long as the event does."""
    rejection, instance = run.rejection, run.instance
    if not (internals.incidents or run.failure or rejection):
        return internals
    incidents = [each for each in internals.incidents if not _is_resolved(each, internals, run)]
    if rejection is not None:  # Only a timeout's rejection is saved as a run.
        incidents.append(_of_rejection("disarmed", instance, rejection))
    if run.failure is not None:
        incidents.append(_of_error_route(run.failure))
    return _holding(
        internals, (_in(instance, each) for each in incidents if _applies(each, instance, definition))
    )


def _is_resolved(incident: Incident, internals: Internals, run: Run) -> bool:
    if incident.job == "queued":
        return internals.execution is None
    if incident.job == "join":  # Which `save` resolves with the rest of the join's state.
        return False
    is_tried_again = bool(run.history) and incident.cause.event == run.history[0].event_name
    return bool(run.entered) or is_tried_again or (incident.job == "timer" and bool(run.timers))


def _applies(incident: Incident, instance: Instance, definition: Definition) -> bool:
    """False where the instance has ended, or where a rearm or other rules have left nothing to mend."""
    if incident.job in ("queued", "join"):  # A child may be parked in a terminal state.
        return True
    state = definition.states.get(instance.current_state)
    if state is None or state.is_terminal:
        return False
    if incident.cause.kind == "disarmed":
        return instance.expires_at is None and state.timeout_event is not None
    if incident.cause.kind == "failed":
        return any(each.error_state == state.name for _, each in definition.declared_transitions())
    return incident.job == "timer" or incident.cause.event in state.events


def _in(instance: Instance, incident: Incident) -> Incident:
    """A migration may have renamed the state."""
    if incident.cause.state is None:
        return incident
    return replace(incident, cause=replace(incident.cause, state=instance.current_state))


def _of_attempt(attempt: FailedAttempt) -> Incident:
    cause = IncidentKey("raised", attempt.workflow_name, attempt.state, attempt.event_name, attempt.handler)
    is_missing = attempt.error_type == MISSING_HANDLER
    cause = replace(cause, kind="missing") if is_missing else replace(cause, error=attempt.error_type)
    told = [shorten(attempt.error, _MESSAGE_LENGTH), *map(str, attempt.calls[-_MOST_CALLS:])]
    return Incident(cause, attempt.created_at, " ".join(told))


def _of_rejection(kind: IncidentKind, instance: Instance, step: HistoryRecord) -> Incident:
    place = instance.workflow_name, instance.current_state, step.event_name
    return Incident(IncidentKey(kind, *place, step.rejected_by), step.created_at)


def _of_error_route(step: HistoryRecord) -> Incident:
    code = step.error_code and shorten(step.error_code, _CODE_LENGTH)
    runs = zip(step.details.commands, step.command_results, strict=True)
    *_, culprit = (run for run, result in runs if not (result.ok or run.best_effort))
    cause = IncidentKey("failed", step.workflow_name, handler=culprit.name, error=code)
    return Incident(cause, step.created_at, shorten(step.error_message or "", _MESSAGE_LENGTH))


def _holding(internals: Internals, incidents: Iterable[Incident]) -> Internals:
    """The same failure again is as old as the first."""
    dated = (
        replace(new, since=min(each.since for each in (new, *internals.incidents) if each.cause == new.cause))
        for new in incidents
    )
    return replace(internals, incidents=tuple(sorted(dated, key=lambda each: _RANK[each.cause.kind])))
