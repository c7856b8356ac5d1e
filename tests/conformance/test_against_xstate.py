"""Random machines take the same steps in Statedeck as in XState 5, and run their actions in the same order.

For a longer run, set STATEDECK_XSTATE_MACHINES=20000 and any STATEDECK_XSTATE_SEED.
"""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from conftest import skip_or_fail
from statedeck import InvalidEventError, MemoryStore, Runtime, validate
from statedeck.formats import import_definition
from tests.conformance.machines import EVENTS, random_machine

HERE = Path(__file__).parent
MACHINES = int(os.environ.get("STATEDECK_XSTATE_MACHINES", "150"))
FIRST_SEED = int(os.environ.get("STATEDECK_XSTATE_SEED", "0"))
# The same as in walk.js.
ENDLESS_AFTER = 100


@pytest.fixture
def walk_in_xstate():
    if not (shutil.which("node") and (HERE / "node_modules" / "xstate").exists()):
        skip_or_fail("Node or XState is missing. Run: make test")

    def walk(cases):
        command = ["node", HERE / "walk.js"]
        return json.loads(subprocess.check_output(command, input=json.dumps(cases), text=True))

    return walk


def walk_in_statedeck(document, events):
    """An event of None is the start."""
    runtime, log, steps = Runtime(MemoryStore(), max_on_enter_depth=ENDLESS_AFTER), [], []
    runtime.command("log")(lambda subject, ctx: log.append(ctx.command_metadata["text"]))
    runtime.guard("every")(
        lambda subject, ctx: len(log) % ctx.command_metadata["period"] == ctx.command_metadata["offset"]
    )
    definition = runtime.register(document)
    for event in events:
        seen = len(log)
        if event is None:
            uuid = runtime.create_instance(definition.name).uuid
        else:
            with suppress(InvalidEventError):
                runtime.trigger_event(uuid, event)
        steps.append({"states": sorted(runtime.get_instance(uuid).active_states), "commands": log[seen:]})
    return steps


def test_random_machines_take_the_same_steps_as_in_xstate(walk_in_xstate):
    seeds = range(FIRST_SEED, FIRST_SEED + MACHINES)
    cases = [{"machine": random_machine(n), "events": Random(n).choices(EVENTS, k=15)} for n in seeds]
    compared = []

    for seed, case, expected in zip(seeds, cases, walk_in_xstate(cases), strict=True):
        document = import_definition(json.dumps(case["machine"])).document
        if errors := validate(document).errors:
            assert all("forever" in error.message for error in errors), f"Seed {seed}"
            continue
        assert walk_in_statedeck(document, [None, *case["events"]][: len(expected)]) == expected, (
            f"Seed {seed}"
        )
        compared += [step for step in expected if step["commands"]]

    assert len(compared) > 5 * MACHINES
    assert sum(len(step["states"]) > 1 for step in compared) > 2 * MACHINES
