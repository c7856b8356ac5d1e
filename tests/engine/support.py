"""Drives the engine with no clock, store or application."""

import itertools
from datetime import UTC, datetime, timedelta

from statedeck import engine, load_definition
from tests.runtime.support import accepts, workflow

NOW, HOUR = datetime(2030, 1, 1, tzinfo=UTC), timedelta(hours=1)
NOBODY = engine.Trigger({})


class Script:
    """Answers the engine. A command that is not given adds its name to the context's "done"."""

    max_on_enter_depth = 10

    def __init__(self, best_effort=False, **commands):
        self.built_ins = engine.BuiltIns(lambda: None)
        self._best_effort, self._commands = best_effort, commands
        self._numbers, self._seconds = itertools.count(), itertools.count(100, 1.2345678)

    def now(self):
        return NOW

    def stopwatch(self):
        return next(self._seconds)

    def new_uuid(self):
        return f"uuid-{next(self._numbers)}"

    def connection(self):
        return "the connection"

    def ask_guard(self, guard, ctx):
        return self.built_ins.ask(guard, ctx) if guard.when else guard.name == "always"

    def find_command(self, command):
        def call(ctx):
            values = engine.Values(command.name, ctx, self.built_ins)
            if command.is_pure:
                ctx.context.update(command.config.changes(values))
            elif command.child_workflow:
                ctx.context["children"] = command.config.request(values)["body"]
            else:
                ctx.context.setdefault("done", []).append(command.name)

        return engine.Command(self._commands.get(command.name, call), self._best_effort)


def new(definition, /, **context):
    return engine.new_instance(definition, "the-uuid", "A-1", context, {"owner": "ana"}, NOBODY, NOW)[0]


def send(definition, instance, script=None):
    event = engine.find_event(definition, instance, "Go")
    return engine.trigger(definition, instance, event, NOBODY, script or Script())


def go(event, script=None, /, **context):
    """Sends this event to a new instance of a workflow that has no other."""
    definition = load_definition(workflow({"new": accepts(Go=event)}))
    return send(definition, new(definition, **context), script)
