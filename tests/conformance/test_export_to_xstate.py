"""An XState export loads in XState 5, and takes the same steps there."""

import json
from random import Random

from statedeck import load_definition
from statedeck.formats import to_xstate
from tests.conformance.test_against_xstate import walk_in_xstate
from tests.diagram.test_drawing import ODD_NAMES
from tests.diagram.trees import DEAL, events
from tests.formats.exported import EVENTS, random_documents, steps_of
from tests.formats.test_exports import MORE_ODD_NAMES

__all__ = ["walk_in_xstate"]


def exported(document):
    """With the guards and actions that walk.js has, and the name of the state at each path."""
    names = {}

    def implemented(config):
        for key in {"entry", "exit", "actions"} & config.keys():
            config[key] = [{"type": "log", "params": {"text": name}} for name in config[key]]
        if "guard" in config:
            period, offset = map(int, config["guard"].split()[1:])
            config["guard"] = {"type": "every", "params": {"period": period, "offset": offset}}
        return config

    def note_names(config, above):
        for key, state in config.get("states", {}).items():
            names[above + key] = state.get("meta", {}).get("statedeck", {}).get("name", key)
            note_names(state, f"{above}{key}.")

    machine = json.loads(to_xstate(load_definition(document)), object_hook=implemented)
    note_names(machine, "")
    return machine, names


def assert_same_steps(walk, cases):
    """`cases` are a label, a document and the events to send."""
    machines, names = zip(*(exported(document) for _, document, _ in cases), strict=True)
    walks = walk([{"machine": each, "events": case[2]} for each, case in zip(machines, cases, strict=True)])
    for (label, document, sent), name_of, steps in zip(cases, names, walks, strict=True):
        for step in steps:
            step["states"] = sorted(name_of[path] for path in step["states"])
        assert steps == [step for step in steps_of(document, sent) if step != "endless"], label


def test_random_machines_take_the_same_steps(walk_in_xstate):
    documents = random_documents(beyond_xstate=False)

    assert_same_steps(walk_in_xstate, [(n, each, Random(n).choices(EVENTS, k=15)) for n, each in documents])


def test_several_targets_history_and_initial_states_far_inside_take_the_same_steps(walk_in_xstate):
    sent = ["Hurry", "Reset", "Clear", "Approve", "Pause", "Resume", "Sign", "Pause", "Resume", "Sign"]
    review = DEAL["states"]["review"] | {"initialState": "legal ok"}
    cases = {
        "as it is": DEAL,
        "started in regions": DEAL | {"initialState": ["legal ok", "scanning"]},
        "with initial states": DEAL
        | {"initialState": "review", "states": DEAL["states"] | {"review": review}},
    }

    assert_same_steps(walk_in_xstate, [(label, document, sent) for label, document in cases.items()])


def test_states_of_any_name_are_reached(walk_in_xstate):
    names = [*ODD_NAMES, *MORE_ODD_NAMES, "constructor", "odd"]
    ring = {name: events(Next=names[index - 1]) for index, name in enumerate(names)}
    document = {"name": "odd", "initialState": "all", "states": {"all": {"states": ring}}}

    assert_same_steps(walk_in_xstate, [("odd names", document, ["Next"] * len(names))])
