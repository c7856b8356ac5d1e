"""The application under fault. Its commands count their runs in the context, and some write to a ledger."""

import time
from datetime import timedelta

from sqlalchemy import Column, MetaData, Table, Text

from statedeck import Runtime
from tests.runtime.support import accepts, on_enter, step, workflow
from tests.runtime.trees import inside, parallel

TIMEOUT_SECONDS = 0.5

# The application's own table. It has no unique key, so that a row written twice shows.
ledger = Table("ledger", MetaData(), Column("instance_uuid", Text), Column("token", Text))

_AFTER_A_MOMENT = {"timeout": {"afterSeconds": TIMEOUT_SECONDS}}
_SETTLE = {"commands": [{"name": "count"}, {"name": "book", "transactional": True}, {"name": "count"}]}


def _open_account(other):
    return accepts(Note=step("count"), Book=step("book"), Flip=step("count", to=other), Settle=_SETTLE)


def _fan_out(to):
    spawn = {"name": "spawn", "start": {"workflow": "item", "forEach": "context.items"}}
    return {"onEnter": {"commands": [spawn], "targetState": to}}


ACCOUNT = {
    "left": _open_account("going right"),
    "going right": on_enter("count", to="right"),
    "right": _open_account("left"),
}
# The first timeout calls no code, so that many share a commit. An event races the second.
TIMER = {
    "new": accepts(Remind=step(to="reminded") | _AFTER_A_MOMENT),
    "reminded": accepts(Expire=step("book", to="expired") | _AFTER_A_MOMENT, Cancel=step(to="cancelled")),
}
# Each timer by its seconds. An event races Nudge, and it ends in a tree, so that its index can be checked.
REVIEW_TIMERS = {"Prompt": 0.3, "Nudge": 0.5, "Escalate": 1.0}


def _timer(event, *commands, to):
    return {event: step(*commands, to=to) | {"timeout": {"afterSeconds": REVIEW_TIMERS[event]}}}


_REGIONS = {
    "legal": inside({"reading": accepts(**_timer("Prompt", to="prompted")), "prompted": {}}),
    "security": inside(
        {
            "scanning": accepts(Scan=step("count", to="scanned"), **_timer("Nudge", "book", to="scanned")),
            "scanned": {},
        }
    ),
}
REVIEW = {
    "review": parallel(_REGIONS, **_timer("Escalate", "count", to="escalated")),
    "escalated": parallel({"manager": {}, "director": {}}),
}
# The second join stays in its state, where nothing else would stop it from firing twice.
PARENT = {
    "new": _fan_out("first wait"),
    "first wait": accepts(Joined=step("gather", to="again") | {"join": "all"}),
    "again": _fan_out("second wait"),
    "second wait": accepts(Joined=step("gather", "book") | {"join": "all"}),
}
ITEM = {"new": on_enter("count", "count", to="done")}


def build(url):
    quickly = {"initial_delay": timedelta(seconds=0.2), "max_delay": timedelta(seconds=1), "max_attempts": 99}
    runtime = Runtime(url, lease=timedelta(seconds=2), timeout_retry=quickly, execution_retry=quickly)

    @runtime.command("count")
    def count(subject, ctx):
        ctx.context["runs"] = ctx.context.get("runs", 0) + 1
        time.sleep(0.05 if ctx.durable else 0.005)  # Gives a kill somewhere to land.

    @runtime.command("book")
    def book(subject, ctx):
        row = {"instance_uuid": ctx.instance_uuid, "token": ctx.trigger_metadata.get("token")}
        ctx.connection.execute(ledger.insert(), row)
        count(subject, ctx)

    @runtime.command("gather")
    def gather(subject, ctx):
        ctx.context.setdefault("joined", []).append([child["uuid"] for child in subject])
        count(subject, ctx)

    @runtime.observer("dawdle")
    def dawdle(event):
        """Widens the gap between a commit and its answer, where a kill leaves the client guessing."""
        if event.workflow_name == "account":
            time.sleep(0.02)

    workflows = {"account": ACCOUNT, "timer": TIMER, "review": REVIEW, "parent": PARENT, "item": ITEM}
    for name, states in workflows.items():
        runtime.register(workflow(states, name))
    return runtime
