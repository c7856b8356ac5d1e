"""The application whose databases are kept in `releases/`. Change nothing that they rely on."""

from datetime import timedelta

from statedeck import CommandResult, RetryPolicy, Runtime
from tests.durable.support import starts
from tests.runtime.support import accepts, on_enter, step, workflow

PASSWORD = "only for this fixture"
AWKWARD = {"z": 2**70, "a": [1.0, None, True], "text": "é 😀 \x00 ' \" \\"}


def order(version):
    note = {
        "commands": [{"name": "note", "set": {"note": "subject.text"}}],
        "description": f"Version {version}",
    }
    new = accepts(
        Pay=step("reserve", "charge", to="paid", error="declined", guard="allowed"),
        Note=note,
        Expire=step("charge", to="expired", hours=24),
        Split={"commands": [starts("parcel")], "targetState": "shipping"},
    )
    states = {
        "new": new,
        "declined": accepts(Again=step(to="new")),
        "shipping": accepts(Shipped=step("charge", to="paid") | {"join": "all"}),
    }
    return workflow(states, version=version)


PARCEL = workflow(
    {"packing": on_enter("reserve", to="sent"), "sent": accepts(Arrive=step(to="home"))}, "parcel"
)
REPORT = workflow({"done": {}}, "report", schedule={"cron": "0 9 * * *", "timezone": "Europe/Paris"})
REVIEW = {
    "name": "review",
    "initialState": "open",
    "states": {
        "open": {
            "parallel": True,
            "events": {"Escalate": step(to="closed", hours=24_000)},
            "states": {"legal": accepts(Remind=step("reserve", hours=2_400)), "security": {}},
        },
        "closed": {},
    },
}


def open_shop(database, clock, is_mended):
    """Until it `is_mended`, an instance's `mood` can make the gateway raise or kill its worker."""
    policy = RetryPolicy(timedelta(minutes=1), timedelta(hours=1), max_attempts=2)
    runtime = Runtime(database, clock=clock, timeout_retry=policy, execution_retry=policy)
    runtime.guard("allowed")(lambda subject, ctx: ctx.context.get("mood") != "barred")
    runtime.command("reserve")(
        lambda subject, ctx: ctx.context.update(reserved=ctx.context.get("reserved", 0) + 1)
    )

    @runtime.command("charge")
    def charge(subject, ctx):
        mood = ctx.context.get("mood")
        if mood == "broken" and not is_mended:
            raise ConnectionError("The gateway is down.")
        if mood == "fatal" and not is_mended:
            raise SystemExit
        return CommandResult(ok=mood != "poor", code="GATEWAY", metadata={"mood": mood})

    return runtime
