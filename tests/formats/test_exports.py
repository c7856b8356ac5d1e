"""An export imports back to a machine that takes the same steps, and says what it leaves out."""

import json
from random import Random
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck import load_definition, validate
from statedeck.cli.convert import convert
from statedeck.formats import scxml_losses, to_mermaid, to_scxml, to_xstate, xstate_losses
from statedeck.text import name_fault
from tests.diagram.test_drawing import ODD_NAMES, PARCEL
from tests.diagram.trees import DEAL, commands, events
from tests.formats.exported import EVENTS, random_documents, steps_of
from tests.formats.support import branch, imported

WRITERS = {
    "xstate": to_xstate,
    "scxml": to_scxml,
    "mermaid": lambda each: to_mermaid(each, show_commands=True),
}
SCXML = "{http://www.w3.org/2005/07/scxml}"
MORE_ODD_NAMES = [
    "*",
    "a.*",
    "a.b",
    "a_b",
    "#a",
    "7",
    "__proto__",
    "done",
    "xstate.init",
    "always",
    "a--b",
    "start",
]


@pytest.mark.parametrize("notation", WRITERS)
def test_random_machines_take_the_same_steps_after_an_export_and_an_import(notation):
    for seed, document in random_documents():
        sent = Random(seed).choices(EVENTS, k=12)

        again, _ = imported(WRITERS[notation](load_definition(document)))

        assert steps_of(again, sent) == steps_of(document, sent), f"Seed {seed}"


@pytest.mark.parametrize("notation", WRITERS)
def test_a_statechart_imports_back_as_it_was(notation):
    again, _ = imported(WRITERS[notation](load_definition(DEAL)))

    assert dict(load_definition(again).states) == dict(load_definition(DEAL).states)


@pytest.mark.parametrize("notation", WRITERS)
def test_an_end_keeps_its_entry_commands(notation):
    states = {"open": events(Close="closed"), "closed": {"onEnter": commands("thank")}}
    definition = load_definition({"name": "ticket", "initialState": "open", "states": states})

    again, _ = imported(WRITERS[notation](definition))

    assert again["states"]["closed"] == states["closed"]


def named_with(parallel, region, leaf, other, history):
    """Uses each name for a state, and for an event, a guard or a command."""
    ways = {
        parallel: {"guard": {"name": region}, **commands(leaf), "targetState": history},
        leaf: {"timeout": {"afterHours": 36}, "targetState": [leaf, other]},
    }
    inner = {leaf: {"onExit": commands(history), **events(**{other: leaf})}, history: {"history": "deep"}}
    regions = {region: {"onEnter": commands(parallel, other), "states": inner}, other: {}}
    states = {parallel: {"parallel": True, "events": ways, "states": regions}}
    return {"name": parallel, "initialState": parallel, "states": states}


@pytest.mark.parametrize("notation", WRITERS)
@settings(max_examples=50)
@given(
    st.lists(
        (st.sampled_from([*ODD_NAMES, *MORE_ODD_NAMES]) | st.text()).filter(
            lambda name: not name_fault(name) and name[0] != "$" and {"\ufffe", "\uffff"}.isdisjoint(name)
        ),
        min_size=5,
        max_size=5,
        unique=True,
    )
)
def test_any_names_come_back(notation, names):
    definition = load_definition(named_with(*names))

    again = load_definition(imported(WRITERS[notation](definition))[0])

    assert (again.name, dict(again.states)) == (definition.name, dict(definition.states))


def test_scxml_has_ids_of_its_own_spelling_and_a_timer_for_each_timeout():
    root = ElementTree.fromstring(to_scxml(load_definition(named_with("a.b", "a b", "7", "done", "审批"))))

    ids = [each.get("id") for each in root.iter() if each.get("id") and each.tag != f"{SCXML}send"]
    (send,), (cancel,) = root.iter(f"{SCXML}send"), root.iter(f"{SCXML}cancel")
    assert ids == ["a_b", "a_b_2", "_7", "审批", "_done"]
    assert (send.get("delay"), send.get("id")) == ("129600000ms", cancel.get("sendid"))
    assert send.get("event") in root.findall(f"{SCXML}parallel/{SCXML}transition")[1].get("event").split()


def test_a_condition_on_states_is_one_that_scxml_can_ask():
    guard = {"name": "apart", "when": "not active('b') and (active('a') or false)"}
    states = {"a": events(Go={"guard": guard, "targetState": "b"}), "b": {}}

    root = ElementTree.fromstring(
        to_scxml(load_definition({"name": "w", "initialState": "a", "states": states}))
    )

    assert next(root.iter(f"{SCXML}transition")).get("cond") == "(!In('b') && (In('a') || false))"


@pytest.mark.parametrize("notation", ["xstate", "scxml"])
def test_built_in_guards_and_commands_come_back(notation):
    go = {"guard": {"name": "big", "when": "context.n > 1"}, "targetState": "b"}
    go["commands"] = [{"name": "count", "metadata": {"why": "<&>"}, "set": {"n": "context.n + 1"}}]
    states = {"a": events(Go=go), "b": {}}

    again, _ = imported(
        WRITERS[notation](load_definition({"name": "w", "initialState": "a", "states": states}))
    )

    assert again["states"] == states


@pytest.mark.parametrize(("notation", "losses_of"), [("xstate", xstate_losses), ("scxml", scxml_losses)])
def test_an_export_says_in_the_file_and_on_the_command_line_what_it_leaves_out(notation, losses_of, tmp_path):
    document = json.loads(json.dumps(PARCEL))
    document["states"]["packed"]["events"] |= {
        "Nudge": {"timeout": {"afterHours": 1}, **commands("nudge")},
        "Route": {**commands("scan"), "branches": [branch("isLocal", "sent")]},
    }
    assert validate(document).valid
    (source := tmp_path / "parcel.json").write_text(json.dumps(document))

    result = CliRunner().invoke(convert, [str(source), "--to", notation])

    messages = [loss.message for loss in losses_of(load_definition(document))]
    for words in ("does not repeat", "asked before the transition's own commands", "errorState"):
        assert any(words in message for message in messages)
        assert words in result.stdout and words in result.stderr
