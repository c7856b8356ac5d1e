"""Random definitions to export, and the steps that they take."""

import json
import os
from contextlib import suppress
from functools import cache
from random import Random

from statedeck import (
    InvalidEventError,
    MemoryStore,
    OnEnterDepthExceededError,
    Runtime,
    load_definition,
    validate,
)
from statedeck.definition.tree import walk_states
from statedeck.formats import import_definition
from tests.conformance.machines import EVENTS, random_machine
from tests.conformance.test_against_xstate import ENDLESS_AFTER

__all__ = ["EVENTS", "random_documents", "steps_of"]

MACHINES = int(os.environ.get("STATEDECK_XSTATE_MACHINES", "40"))


@cache
def random_documents(beyond_xstate=True):
    """With their seeds. Guards and commands are told apart by name alone, which Mermaid can carry too."""
    documents = {seed: _document(seed, beyond_xstate) for seed in range(MACHINES)}
    return [(seed, document) for seed, document in documents.items() if validate(document).valid]


def _document(seed, beyond_xstate):
    def by_name(body):
        if "name" not in body or "states" in body:
            return body
        details = body.get("metadata", {"period": 1, "offset": 0} if body.get("when") == "true" else None)
        details = details or ({"period": 3, "offset": 1} if "when" in body else {"text": "nothing"})
        return {"name": details.get("text") or f"every {details['period']} {details['offset']}"}

    document = import_definition(json.dumps(random_machine(seed))).document
    document, chance = json.loads(json.dumps(document), object_hook=by_name), Random(seed)
    # What XState has no way to say, and so no import gives.
    for _, state in walk_states(document) if beyond_xstate else ():
        inside = [at[-1] for at, body in walk_states(state) if "history" not in body]
        if inside and not state.get("parallel") and chance.random() < 0.15:
            state["initialState"] = chance.choice(inside)
        if "always" in state and "guard" in state["always"][0] and chance.random() < 0.4:
            state.setdefault("onEnter", {})["branches"] = state.pop("always")[:1]
    return document


def steps_of(document, events):
    """At the start and after each event. The guard "every 3 1" passes after 1, 4, 7… commands."""
    runtime, log, steps = Runtime(MemoryStore(), max_on_enter_depth=ENDLESS_AFTER), [], []
    definition = load_definition(document)
    for name in definition.command_names:
        runtime.command(name)(lambda subject, ctx, name=name: log.append(name))
    for name in definition.guard_names:
        period, offset = map(int, name.split()[1:])
        runtime.guard(name)(lambda subject, ctx, period=period, offset=offset: len(log) % period == offset)
    runtime.register(definition)
    for event in (None, *events):
        seen = len(log)
        try:
            if event is None:
                uuid = runtime.create_instance(definition.name).uuid
            else:
                with suppress(InvalidEventError):
                    runtime.trigger_event(uuid, event)
        except OnEnterDepthExceededError:
            return [*steps, "endless"]
        steps.append({"states": sorted(runtime.get_instance(uuid).active_states), "commands": log[seen:]})
    return steps
