"""Statedeck, with its default settings."""

from benchmarks import workload
from statedeck import Runtime

DEFINITION = {
    "name": "order",
    "initialState": workload.STATES[0],
    "states": {
        **{
            source: {"events": {event: {"targetState": target, "commands": [{"name": "step"}]}}}
            for event, source, target in workload.STEPS
        },
        workload.STATES[-1]: {},
    },
}


class StatedeckSide:
    def __init__(self, url: str) -> None:
        self._runtime = Runtime(url)
        self._runtime.command("step")(lambda _subject, ctx: workload.command(ctx.context))
        self._runtime.register(DEFINITION)

    def run_instance(self) -> str:
        uuid = self._runtime.create_instance("order", workload.CONTEXT, workload.METADATA).uuid
        for event in workload.EVENTS:
            self._runtime.trigger_event(uuid, event)
        return uuid

    def outcome(self, instance: str) -> tuple[str, int, int]:
        stored = self._runtime.get_instance(instance)
        assert stored is not None
        return stored.current_state, stored.context["steps"], len(self._runtime.get_history(instance))
