"""A workflow with a flaky command and one that fans out, for the app's queued events, children and joins."""

from datetime import timedelta

from statedeck import CommandResult, RetryPolicy

TWO_TRIES = RetryPolicy(timedelta(seconds=1), timedelta(seconds=30), 2)
API_KEY, LABEL_TOKEN, CARD = "sk-live-4242", "label-9f8e7d", "4111111111111111"

_SEND_OFF = [{"name": "reserve"}, {"name": "book"}]
PARCEL = {
    "name": "parcel",
    "initialState": "packed",
    "states": {
        "packed": {
            "events": {
                "Ship": {"guard": {"name": "mayShip"}, "commands": _SEND_OFF, "targetState": "shipped"},
                "Lose": {"timeout": {"afterHours": 1}, "targetState": "lost"},
            }
        },
        "shipped": {},
        "lost": {},
    },
}
# Its only state is terminal, so it has ended as soon as its chain has.
NOTICE = {"name": "notice", "initialState": "sent", "states": {"sent": {"onEnter": {"commands": _SEND_OFF}}}}


def _starting(workflow):
    start = {"workflow": workflow, "forEach": "context.items", "context": {"item": "item"}}
    return {"commands": [{"name": "split", "start": start}], "targetState": "waiting"}


_CLOSE = {
    "join": "all",
    "guard": {"name": "mayShip"},
    "commands": [{"name": "book"}],
    "targetState": "done",
}
DELIVERY = {
    "name": "delivery",
    "initialState": "new",
    "states": {
        "new": {"events": {"Split": _starting("parcel"), "Notify": _starting("notice")}},
        "waiting": {"events": {"Close": _CLOSE}},
        "done": {"events": {"Reopen": {"targetState": "new"}}},
    },
}


class Depot:
    """`mood` tells the carrier and the guard how to answer. Both commands quote the secrets they see."""

    def __init__(self, runtime, clock=None):
        self.runtime, self.clock, self.mood, self.reserved = runtime, clock, None, []
        self.while_booking = lambda ctx: None
        runtime.command("reserve")(self._reserve)
        runtime.command("book")(self._book)
        runtime.guard("mayShip")(lambda subject, ctx: self.mood != "refuse")
        for definition in (PARCEL, NOTICE, DELIVERY):
            runtime.publish(definition)

    def _reserve(self, subject, ctx):
        self.reserved.append(ctx.instance_uuid)
        ctx.context |= {"shelf": "B7", "labelToken": LABEL_TOKEN}
        return CommandResult(ok=True, code="RESERVED", message=f"Signed in with {ctx.context.get('apiKey')}")

    def _book(self, subject, ctx):
        self.while_booking(ctx)
        seen = f"label {ctx.context.pop('labelToken', None)} for {subject}"
        if self.mood == "down":
            raise ConnectionError(f"The carrier dropped {seen}")
        return CommandResult(ok=self.mood != "decline", message=f"The carrier saw {seen}")

    def parcel(self, key=None):
        return self.runtime.create_instance("parcel", {"apiKey": API_KEY}, key=key).uuid

    def queued(self, key=None):
        uuid = self.parcel(key)
        self.runtime.enqueue_event(uuid, "Ship", {"cardNumber": CARD}, None, "once", reason=f"Key {API_KEY}")
        return uuid

    def parked(self, key=None, mood="down"):
        uuid = self.queued(key)
        self.work(mood)
        return uuid

    def family(self, size, event="Split", key=None):
        """The parent, and its children in the order started."""
        parent = self.runtime.create_instance("delivery", {"items": list(range(size))}, key=key).uuid
        self.runtime.trigger_event(parent, event)
        return parent, [child.uuid for child in self.runtime.get_children(parent)]

    def work(self, mood=None):
        """Until every execution has finished or is parked."""
        self.mood = mood
        while self.runtime.process_pending_executions().processed:
            self.clock.advance(seconds=2)
        self.mood = None

    def join(self, mood=None):
        self.mood = mood
        self.runtime.process_joins()
        self.mood = None

    def execution(self, uuid):
        return self.runtime.list_executions(uuid)[0]

    def state(self, uuid):
        return self.runtime.get_instance(uuid).current_state
