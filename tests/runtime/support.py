"""Short ways to write definitions, and to wait for another thread."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from statedeck import CommandResult

PATIENCE_SECONDS = 60  # Only a hang reaches this.
NO_SUCH_UUID = "00000000-0000-4000-8000-000000000000"


def workflow(states, name="order", **root):
    """A definition that starts in its first state. States that are only named are added as terminal."""
    bodies = [
        body
        for state in states.values()
        for body in (state.get("onEnter", {}), *state.get("events", {}).values())
    ]
    named = [body[key] for body in bodies for key in ("targetState", "errorState") if key in body]
    nested = {name for state in states.values() for name in names_inside(state)}
    terminal = {name: {} for name in named if isinstance(name, str) and name not in (*states, *nested)}
    return {"name": name, "initialState": next(iter(states)), "states": states | terminal, **root}


def names_inside(state):
    for name, child in state.get("states", {}).items():
        yield from (name, *names_inside(child))


def step(*commands, to=None, error=None, guard=None, hours=None):
    """An event or an onEnter."""
    parts = {
        "guard": guard and {"name": guard},
        "commands": [{"name": name} for name in commands],
        "targetState": to,
        "errorState": error,
        "timeout": hours and {"afterHours": hours},
    }
    return {key: value for key, value in parts.items() if value}


def accepts(**events):
    return {"events": events}


def on_enter(*commands, **destinations):
    return {"onEnter": step(*commands, **destinations)}


def add_stock_handlers(runtime):
    """Registers the handlers that most tests share, and returns the list of the commands called."""
    called = []

    def add(name, answer):
        @runtime.command(name)
        def command(subject, ctx):
            called.append(name)
            ctx.context[name] = ctx.context.get(name, 0) + 1
            return answer()

    def crash():
        raise ConnectionError("gateway down")

    add("charge", lambda: CommandResult(ok=True, code="CHARGED"))
    add("log", lambda: None)
    add("decline", lambda: CommandResult(ok=False, code="DECLINED", message="No funds"))
    add("crash", crash)
    runtime.guard("always")(lambda subject, ctx: True)
    runtime.guard("never")(lambda subject, ctx: False)
    return called


def steps_of(instance):
    """A handle's history, newest first."""
    return [
        (each.from_state, each.event_name, each.to_state, each.outcome) for each in instance.get_history()
    ]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return answer


def race(*calls):
    """Makes the calls at once, and gives what each returned or raised."""
    together = threading.Barrier(len(calls))

    def run(call):
        together.wait(PATIENCE_SECONDS)
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        futures = [pool.submit(run, call) for call in calls]
    return [future.exception() or future.result() for future in futures]


class Gate:
    """A command that waits, so that a test can act while an event is running."""

    def __init__(self):
        self.entered = []
        self._open = threading.Event()

    def __call__(self, subject, ctx):
        self.entered.append(ctx.instance_uuid)
        assert self._open.wait(PATIENCE_SECONDS)

    def wait_for(self, callers=1):
        wait_until(lambda: len(self.entered) >= callers)

    def open(self):
        self._open.set()
