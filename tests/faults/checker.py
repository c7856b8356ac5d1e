"""Compares a database with what the clients were told. It reads the tables, and uses none of Statedeck."""

import json
from collections import Counter, defaultdict
from datetime import datetime, timedelta

from sqlalchemy import text

from tests.faults.workflows import REVIEW_TIMERS, TIMEOUT_SECONDS

_TIMER_LIVES = (["Remind", "Expire"], ["Remind", "Cancel"])
_REVIEW_LIVES = [
    [*events, "Escalate"]
    for events in (["Prompt"], ["Prompt", "Nudge"], ["Prompt", "Scan"], ["Scan", "Prompt"])
]
_PARENT_LIFE = ["onEnter", "Joined", "onEnter", "Joined"]


def unfinished_work(connection):
    return connection.scalar(
        text(
            "SELECT (SELECT count(*) FROM statedeck_instances WHERE expires_at IS NOT NULL)"
            " + (SELECT count(*) FROM statedeck_executions WHERE holds IS NOT NULL)"
            " + (SELECT count(*) FROM statedeck_jobs WHERE instance_uuid IS NOT NULL)"
        )
    )


class Stored:
    """All that the database holds. The dicts go by the instance's UUID, and their lists are oldest first."""

    def __init__(self, connection):
        def rows(query):
            return connection.execute(text(query)).all()

        self.instances = {row.uuid: row for row in rows("SELECT * FROM statedeck_instances ORDER BY id")}
        self.creations = {
            uuid: json.loads(record) for uuid, record in rows("SELECT * FROM statedeck_creations")
        }
        self.executions = rows("SELECT uuid, instance_uuid, record, progress FROM statedeck_executions")
        self.active_states = rows("SELECT instance_id, state FROM statedeck_active_states")
        self.later_timers = rows("SELECT instance_uuid, event FROM statedeck_later_timers")
        self.ledger = Counter(map(tuple, rows("SELECT instance_uuid, token FROM ledger")))
        checkpoints = [json.loads(record) for (record,) in rows("SELECT record FROM statedeck_checkpoints")]
        self.retried_commands = sum(checkpoint["attempts"] > 1 for checkpoint in checkpoints)
        self.histories, self.children = defaultdict(list), defaultdict(list)
        for uuid, record in rows("SELECT instance_uuid, record FROM statedeck_history ORDER BY id"):
            self.histories[uuid].append(json.loads(record))
        for child in self.instances.values():
            self.children[child.parent_uuid].append(child.uuid)
        self.steps = [step for history in self.histories.values() for step in history]

    def of_workflow(self, name):
        return [each for each in self.instances.values() if each.workflow_name == name]

    def events_of(self, uuid):
        return [step["eventName"] for step in self.histories[uuid]]


def token_of(record):
    return record["triggerMetadata"].get("token")


def broken_promises(stored, calls):
    """Each promise that does not hold, with the cases against it."""
    found = {
        "calls": _calls(stored, calls),
        "chains": _chains(stored),
        "ledger": _ledger(stored),
        "timeouts": _timeouts(stored),
        "statecharts": _statecharts(stored),
        "executions": _executions(stored, calls),
        "joins": _joins(stored),
    }
    return {promise: listed for promise, cases in found.items() if (listed := list(cases))}


def _calls(stored, calls):
    """An acknowledged call left one trace, a refused one none, and an unanswered one either."""
    traces = Counter(filter(None, map(token_of, [*stored.steps, *stored.creations.values()])))
    step_uuids = {step["uuid"] for step in stored.steps}
    allowed = {"acknowledged": {1}, "refused": {0}, "unanswered": {0, 1}}
    for call in calls:
        if (times := traces.pop(call.token, 0)) not in allowed[call.fate]:
            yield f"{call} is stored {times} times"
        elif call.reply and "historyUuid" in call.reply and call.reply["historyUuid"] not in step_uuids:
            yield f"{call} names a step that is not stored"
        elif call.reply and call.kind == "creation" and call.reply["uuid"] not in stored.instances:
            yield f"{call} names an instance that is not stored"
    yield from (f"Nobody sent {token}" for token in traces)


def _chains(stored):
    """Each step starts where the last ended, and state, version and context are what the steps add up to."""
    for uuid in (stored.creations.keys() | stored.histories.keys()) - stored.instances.keys():
        yield f"{uuid} has records but no instance"
    for uuid, instance in stored.instances.items():
        history = stored.histories[uuid]
        left = [*(step["fromState"] for step in history), instance.current_state]
        entered = [stored.creations[uuid]["state"], *(step["toState"] for step in history)]
        if left != entered:
            yield f"{uuid} entered {entered} but was found in {left}"
        versions = [step["details"]["instanceVersion"] for step in history]
        if versions != list(range(1, instance.version + 1)):
            yield f"{uuid} is at version {instance.version} after steps {versions}"
        runs = sum(name != "spawn" for step in history for name in _commands(step))
        if json.loads(instance.context).get("runs", 0) != runs:
            yield f"{uuid} has the context {instance.context} after {runs} commands"


def _commands(step):
    return [command["name"] for command in step["details"].get("commands", [])]


def _ledger(stored):
    """What a command wrote on its event's connection is there exactly if the event is."""
    booked = Counter(
        (step["workflowInstanceUuid"], token_of(step)) for step in stored.steps if "book" in _commands(step)
    )
    yield from (f"The ledger lacks {row}" for row in booked - stored.ledger)
    yield from (f"The ledger has {row} too often" for row in stored.ledger - booked)


def _timeouts(stored):
    for timer in stored.of_workflow("timer"):
        if stored.events_of(timer.uuid) not in _TIMER_LIVES or timer.expires_at is not None:
            yield f"{timer.uuid} had {stored.events_of(timer.uuid)}, and expires at {timer.expires_at}"
        history = stored.histories[timer.uuid]
        for before, step in zip([stored.creations[timer.uuid], *history], history, strict=False):
            waited = datetime.fromisoformat(step["createdAt"]) - datetime.fromisoformat(before["createdAt"])
            if step["eventName"] != "Cancel" and waited < timedelta(seconds=TIMEOUT_SECONDS):
                yield f"{timer.uuid} had {step['eventName']} after only {waited}"


def _statecharts(stored):
    """Each timer fired once at most, in order and never early, and the index has just the states of the end.

    Escalate may overtake Nudge while that waits to be tried again.
    """
    reviews = stored.of_workflow("review")
    for review in reviews:
        events, began = (
            stored.events_of(review.uuid),
            datetime.fromisoformat(stored.creations[review.uuid]["createdAt"]),
        )
        if events not in _REVIEW_LIVES:
            yield f"{review.uuid} had {events}"
        for step in stored.histories[review.uuid]:
            waited = datetime.fromisoformat(step["createdAt"]) - began
            if waited < timedelta(seconds=REVIEW_TIMERS.get(step["eventName"], 0)):
                yield f"{review.uuid} had {step['eventName']} after only {waited}"
    expected = [(each.id, state) for each in reviews for state in ("escalated", "manager", "director")]
    if sorted(map(tuple, stored.active_states)) != sorted(expected) or stored.later_timers:
        yield f"The index has {stored.active_states} and {stored.later_timers}"


def _executions(stored, calls):
    """Each has completed and is one step of history, and every acknowledged one is among them."""
    steps = Counter((step["workflowInstanceUuid"], token_of(step)) for step in stored.steps)
    for uuid, instance_uuid, record, progress in stored.executions:
        status, times = json.loads(progress)["status"], steps[instance_uuid, token_of(json.loads(record))]
        if (status, times) != ("completed", 1):
            yield f"{uuid} is {status}, and in history {times} times"
    known = {execution.uuid for execution in stored.executions}
    for call in calls:
        if call.kind == "queued event" and call.reply and call.reply["uuid"] not in known:
            yield f"{call} names an execution that is not stored"


def _joins(stored):
    """A parent started its children twice, and each time joined once, with all of them and no others."""
    for parent in stored.of_workflow("parent"):
        context, children = json.loads(parent.context), stored.children[parent.uuid]
        size = len(context["items"])
        if stored.events_of(parent.uuid) != _PARENT_LIFE:
            yield f"{parent.uuid} had {stored.events_of(parent.uuid)}"
        elif len(children) != 2 * size or context["joined"] != [children[:size], children[size:]]:
            yield f"{parent.uuid} has the children {children}, and joined {context['joined']}"
    for child in stored.of_workflow("item"):
        if child.current_state != "done" or child.parent_uuid not in stored.instances:
            yield f"The child {child.uuid} of {child.parent_uuid} is in {child.current_state}"
