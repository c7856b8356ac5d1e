"""A workflow whose instances each say how their command answers, and short ways to run a batch on it."""

import ast
import sys

from statedeck import CommandResult
from statedeck.operations import audit, batches
from statedeck.operations.search import Filters
from tests.support.principals import VIEWER, admin

ORDER = {
    "name": "order",
    "initialState": "open",
    "states": {
        "open": {
            "events": {
                "Pay": {
                    "guard": {"name": "isAllowed"},
                    "commands": [{"name": "charge"}],
                    "targetState": "paid",
                    "errorState": "open",
                },
                "Note": {"commands": [{"name": "charge"}]},
                "Refund": {
                    "input": {
                        "type": "object",
                        "required": ["amount"],
                        "properties": {"amount": {"type": "number", "title": "Amount"}},
                    },
                    "commands": [{"name": "charge"}],
                },
                "Hold": {"targetState": "held"},
                "Expire": {
                    "guard": {"name": "isAllowed"},
                    "timeout": {"afterHours": 48},
                    "targetState": "expired",
                },
            }
        },
        "held": {"events": {"Release": {"targetState": "open"}}},
        "paid": {},
        "expired": {},
    },
}


class Shop:
    """An instance's `mood` decides what its handlers do, until `is_mended`."""

    def __init__(self, runtime):
        self.runtime, self.charges, self.subjects, self.is_mended = runtime, [], [], False
        self.before_charge = lambda ctx: None
        runtime.command("charge")(self._charge)
        runtime.guard("isAllowed")(self._is_allowed)
        runtime.publish(ORDER)

    def _mood(self, ctx):
        return None if self.is_mended else ctx.context.get("mood")

    def _is_allowed(self, subject, ctx):
        if self._mood(ctx) == "puzzled":
            raise LookupError("No such customer.")
        return self._mood(ctx) != "refuse"

    def _charge(self, subject, ctx):
        self.before_charge(ctx)
        self.charges.append(ctx.instance_uuid)
        self.subjects.append(subject)
        quoted = f"{ctx.context.get('apiKey')} and {subject}"
        match self._mood(ctx):
            case "crash":
                raise ConnectionError(f"The gateway refused {quoted}.")
            case "exit":
                sys.exit(3)
            case "decline":
                return CommandResult(ok=False, code="DECLINED", message=f"No funds for {quoted}.")
        return None

    def start(self, number, mood=None, **context):
        return [self.runtime.create_instance("order", {"mood": mood, **context}).uuid for _ in range(number)]

    def freeze(self, plan, uuids=None, **filters):
        selection = batches.chosen(self.runtime, uuids) if uuids else batches.matching(Filters(**filters))
        batch = batches.create_batch(
            self.runtime, plan, selection, principal=admin("ana"), reason="The gateway is back"
        )
        return self.work(batch)

    def control(self, batch, control, actor="ana", **order):
        return batches.control_batch(
            self.runtime, batch.id, control, batches.Order(**order), principal=admin(actor)
        )

    def work(self, batch):
        batches.take_turn(self.runtime, batch.id)
        return self.read(batch)

    def run(self, batch, control="run", **order):
        return self.work(self.control(batch, control, **order))

    def read(self, batch):
        """Checks each time that the totals add up, and agree with the items."""
        batch = batches.get_batch(self.runtime, batch.id)
        assert sum(batch.results.values()) == sum(batch.forecasts.values()) == batch.total
        if not batch.needs_worker:
            for result, number in batch.results.items():
                assert len(self.items(batch, result=result)) == number
        return batch

    def items(self, batch, **filters):
        return list(batches.iter_items(self.runtime, batch.id, **filters))


def logged(runtime, **filters):
    return audit.find_entries(runtime, audit.Filter(**filters), VIEWER).entries[::-1]


def nonzero(counts):
    return {name: number for name, number in counts.items() if number}


def second_version():
    """Renames `held`, and cuts the timeout to a day."""
    text = str(ORDER).replace("'held'", "'waiting'").replace("48", "24")
    return ast.literal_eval(text)
