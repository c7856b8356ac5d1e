"""A refund workflow, and a live runtime whose runs are recorded."""

import copy
import json

from statedeck import Runtime
from statedeck.testing import FakeClock, export_record
from tests.runtime.support import accepts, add_stock_handlers, on_enter, step, workflow

APPROVE = {"guard": {"name": "withinLimit", "when": "context.amount <= 500"}, "targetState": "paying"}
NOTE = {"commands": [{"name": "note", "set": {"note": "subject.text"}}]}
REFUND = workflow(
    {
        "new": accepts(Submit=step("log", to="review", guard="always")),
        "review": accepts(Approve=APPROVE, Note=NOTE, Escalate=step(to="escalated", hours=48)),
        "paying": on_enter("charge", to="paid", error="failed"),
        "escalated": accepts(Decide=step(to="paid")),
    },
    name="refund",
)


def edited(changes, document=REFUND):
    """A copy with each dotted path under `states` set, or with None removed."""
    document = copy.deepcopy(document)
    for path, value in changes.items():
        *parents, last = path.split(".")
        holder = document["states"]
        for key in parents:
            holder = holder[key]
        holder.pop(last) if value is None else holder.update({last: value})
    return document


def renamed(document, old, new):
    return json.loads(json.dumps(document).replace(f'"{old}"', f'"{new}"'))


def waiting(hours):
    return edited({"review.events.Escalate.timeout": {"afterHours": hours}})


def limited(condition):
    return edited({"review.events.Approve.guard.when": condition})


class Live:
    def __init__(self, database, **options):
        self.clock = FakeClock()
        self.runtime = Runtime(database, clock=self.clock, **options)
        self.called = add_stock_handlers(self.runtime)

    def start(self, *events, definition=REFUND, key=None, **context):
        """Each event is a name, a name with a subject, or hours to wait with no worker running."""
        self.runtime.publish(definition)
        self.uuid = self.runtime.create_instance("refund", {"amount": 120, **context}, key=key).uuid
        return self.then(*events)

    def then(self, *events):
        for event in events:
            if isinstance(event, int | float):
                self.clock.advance(hours=event)
            elif event == "sweep":
                self.runtime.process_expired_workflows()
            else:
                self.runtime.trigger_event(self.uuid, *([event] if isinstance(event, str) else event))
        return json.loads(json.dumps(export_record(self.runtime, self.uuid)))
