"""Statedeck, with its default settings."""

import threading

from benchmarks import workload
from statedeck import Runtime
from statedeck.jobs.worker import DEFAULT_CONCURRENCY, Worker
from statedeck.records import ObserverEvent

_PATIENCE_SECONDS = 120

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


def runtime_with(url: str, *definitions: dict, **options: object) -> Runtime:
    """It has the workload's command, as "step"."""
    runtime = Runtime(url, **options)
    runtime.command("step")(lambda _subject, ctx: workload.command(ctx.context))
    for definition in definitions:
        runtime.register(definition)
    return runtime


class Finishes:
    """Tells of each instance of a workflow whose arrival in "done" has been committed."""

    def __init__(self, runtime: Runtime, workflow_name: str) -> None:
        self._runtime = runtime
        self._workflow_name = workflow_name
        self._finished = threading.Semaphore(0)
        runtime.observer("finishes")(self._note)

    def _note(self, step: ObserverEvent) -> None:
        if (step.workflow_name, step.to_state) == (self._workflow_name, "done"):
            self._finished.release()

    def work_until(self, count: int, concurrency: int = DEFAULT_CONCURRENCY) -> None:
        """Starts the worker only now, so that no part of an idle poll is in the figure."""
        worker = Worker(self._runtime, concurrency)
        worker.start()
        try:
            for _ in range(count):
                if not self._finished.acquire(timeout=_PATIENCE_SECONDS):
                    raise TimeoutError(f"No {self._workflow_name} finished in {_PATIENCE_SECONDS} s.")
        finally:
            worker.stop()


class StatedeckSide:
    def __init__(self, url: str) -> None:
        self._runtime = runtime_with(url, DEFINITION)

    def run_instance(self) -> str:
        uuid = self._runtime.create_instance("order", workload.CONTEXT, workload.METADATA).uuid
        for event in workload.EVENTS:
            self._runtime.trigger_event(uuid, event)
        return uuid

    def outcome(self, instance: str) -> tuple[str, int, int]:
        stored = self._runtime.get_instance(instance)
        assert stored is not None
        return stored.current_state, stored.context["steps"], len(self._runtime.get_history(instance))
