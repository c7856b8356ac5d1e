"""The options by which `start` is made safe to repeat, and `send` gives up on a join's children."""

import json
from pathlib import Path

import pytest

SPLIT = {"commands": [{"name": "split", "start": {"workflow": "parcel"}}], "targetState": "shipping"}
WORKFLOWS = {
    "parcel": {"sent": {"events": {"Arrive": {"targetState": "done"}}}},
    "order": {
        "new": {"onEnter": SPLIT},
        "shipping": {"events": {"Shipped": {"join": "all", "targetState": "done"}}},
    },
}


@pytest.fixture(autouse=True)
def published(statedeck):
    for name, states in WORKFLOWS.items():
        definition = {"name": name, "initialState": next(iter(states)), "states": states | {"done": {}}}
        Path("workflow.json").write_text(json.dumps(definition))
        statedeck("publish", "workflow.json")


def test_a_start_that_is_repeated_with_its_idempotency_key_prints_the_same_instance(statedeck):
    first, again, other = (statedeck("start", "parcel", "--idempotency-key", key).stdout for key in "aab")

    assert first == again != other


def test_a_join_gives_up_on_open_children_only_with_override(statedeck):
    statedeck("start", "order", "--key", "A-1")

    assert "override" in statedeck("send", "A-1", "Shipped", exits=1).stderr
    assert statedeck("send", "A-1", "Shipped", "--override").stdout == "success: shipping → done\n"
