"""A workflow that can get stuck in every way, and ways to ask what is stuck."""

from contextlib import suppress

from statedeck import CommandResult
from statedeck.operations.monitor.attention import cause_of, count_stuck, groups_of
from statedeck.operations.monitor.counts import count_all
from statedeck.operations.monitor.rollups import roll_up
from statedeck.operations.search import Search, iter_instances

CHARGE = [{"name": "charge"}]
ORDER = {
    "name": "order",
    "initialState": "open",
    "events": {"Note": {"commands": [{"name": "note"}]}, "Cancel": {"targetState": "cancelled"}},
    "states": {
        "open": {
            "events": {
                "Pay": {"commands": CHARGE, "targetState": "paid", "errorState": "declined"},
                "PayOnce": {"commands": CHARGE, "targetState": "paid", "errorState": "cancelled"},
                "Top up": {"commands": CHARGE},
                "Hold": {"guard": {"name": "isAllowed"}, "targetState": "held"},
                "Bill": {"targetState": "billing"},
            }
        },
        "declined": {
            "onEnter": {"commands": [{"name": "note"}]},
            "events": {"Retry": {"commands": CHARGE, "targetState": "paid", "errorState": "declined"}},
        },
        "held": {
            "events": {
                "Lapse": {"timeout": {"afterHours": 1}, "guard": {"name": "isAllowed"}, "targetState": "open"}
            }
        },
        "billing": {
            "events": {
                "Collect": {"timeout": {"afterMinutes": 10}, "commands": CHARGE, "targetState": "paid"}
            }
        },
        "paid": {},
        "cancelled": {},
    },
}


class GatewayTimeout(Exception):
    pass


class Shop:
    """The subject, or for a timeout `mood`, tells the handlers how to answer."""

    def __init__(self, runtime):
        self.runtime, self.mood = runtime, None
        runtime.command("charge")(self._charge)
        runtime.command("note")(lambda subject, ctx: 1 / 0 if subject == "crash" else None)
        runtime.guard("isAllowed")(self._is_allowed)
        runtime.publish(ORDER)

    def _charge(self, subject, ctx):
        mood = subject or self.mood
        if mood == "crash":
            raise GatewayTimeout(f"No answer for {ctx.context.get('apiKey')}.")
        if mood:
            return CommandResult(ok=False, code=mood, message=f"Refused {ctx.context.get('apiKey')}.")
        return None

    def _is_allowed(self, subject, ctx):
        return {}["verdict"] if subject == "crash" else self.mood != "refuse"

    def start(self, *events, **context):
        """Each event is a name, or a name and a subject."""
        uuid = self.runtime.create_instance("order", context).uuid
        for event in events:
            self.send(uuid, *([event] if isinstance(event, str) else event))
        return uuid

    def send(self, uuid, event, subject=None):
        with suppress(Exception if subject else ()):
            self.runtime.trigger_event(uuid, event, subject)

    def sweep(self, mood=None):
        self.mood = mood
        self.runtime.process_expired_workflows()
        self.mood = None


def groups(runtime):
    return groups_of(runtime, count_all(runtime).of(None).shares)


def stuck(runtime):
    """Each group's instances by its words, having checked that every way of asking agrees."""

    def listed(cause):
        return list(iter_instances(runtime, Search(cause=cause)))

    found = {}
    for group in groups(runtime):
        instances = listed(group.id)
        assert len(instances) == group.instances
        assert {cause_of(runtime, each)[:2] for each in instances} == {(group.id, group.words)}
        found[group.words] = {each.uuid for each in instances}
    everything = sorted(uuid for uuids in found.values() for uuid in uuids)
    assert sorted(each.uuid for each in listed("any")) == everything
    assert count_stuck(runtime) == len(everything)
    return found


def catch_up(runtime):
    while roll_up(runtime):
        pass
