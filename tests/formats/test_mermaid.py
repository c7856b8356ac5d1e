"""Mermaid diagrams, in and out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck.definition import load_definition
from statedeck.formats import mermaid_losses, to_mermaid
from statedeck.text import name_fault
from tests.formats.support import branch, imported, named, refusal

ODD_NAMES = [
    *("in review", "in-review", "in_review", "node", "a:b", 'say "hi"', "C:\\new\\Notes", "end\\"),
    *(
        "R&D &amp; <b>",
        "审批",
        "s1",
        "state",
        "[*]",
        "on enter",
        "else",
        "go fails",
        "a (internal)",
        " a  b ",
    ),
    *("a / b", "/a", "a, b", "a [b]", "x after 2d", "look at me", "%% a", "a;", "#59;", "direction LR", "a("),
]


def diagram(*lines):
    return imported("\n".join(["stateDiagram-v2", *lines]))


def workflow(first, second, third):
    """Uses each name for a state, an event, a guard and a command."""
    choice = {"commands": named(third, first), "branches": [branch(first, third)]}
    return {
        "name": first,
        "initialState": first,
        "states": {
            first: {
                "events": {
                    first: {"guard": {"name": second}, **choice, "targetState": second, "errorState": third},
                    second: {"timeout": {"afterHours": 36}, "targetState": first},
                    third: {"commands": named(second)},
                }
            },
            second: {
                "onEnter": {**choice, "errorState": first},
                "events": {
                    first: choice,
                    second: {"timeout": {"at": "context.due"}, "errorState": third},
                    third: {"guard": {"name": third}, "targetState": second},
                },
            },
            third: {},
        },
    }


@settings(max_examples=300)
@given(
    st.lists(
        (st.sampled_from(ODD_NAMES) | st.text()).filter(lambda n: not name_fault(n) and n[0] != "$"),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_an_export_imports_back_whatever_the_names(names):
    document = workflow(*names)

    assert imported(to_mermaid(load_definition(document), show_commands=True)) == (document, "")


def test_an_export_says_what_it_leaves_out():
    document = workflow("a", "b", "c") | {"version": 2, "description": "Why"}
    document["states"]["b"]["events"]["c"]["guard"]["when"] = "context.ok"

    losses = mermaid_losses(load_definition(document))

    assert [loss.location[-1] for loss in losses] == ["commands", "when", "version", "description"]
    assert losses[0].message == 'The diagram leaves out "commands", here and in 2 more places.'


def test_ids_name_the_states_and_what_is_shown_describes_them():
    document, _ = diagram(
        'state "In review" as s1', "[*] --> s1", "s1 : Two days", "note left of s1 : Ask Ann"
    )

    assert document["states"] == {"s1": {"description": "In review\nTwo days\nAsk Ann"}}


@pytest.mark.parametrize(
    ("label", "name", "rest"),
    [
        ("pay [a[0] / 2 > 1] / log(a, b), mail", "pay", {"guard": {"name": "a[0] / 2 > 1"}}),
        ("after 1h 30m", "after 1h 30m", {"timeout": {"afterMinutes": 90}}),
        ("remind after 2 days", "remind", {"timeout": {"afterDays": 2}}),
        ("approve/reject?", "approve/reject?", {}),
        ("payment fails", "payment fails", {}),
        ("look at it after lunch", "look at it after lunch", {}),
        ("two<br/>lines #quot;;", 'two lines "', {}),
    ],
)
def test_a_label_gives_the_event_and_its_parts(label, name, rest):
    commands = {"commands": named("log(a, b)", "mail")} if "mail" in label else {}

    document, _ = diagram("[*] --> a", f"a --> b : {label}")

    assert document["states"]["a"]["events"] == {name: {**rest, **commands, "targetState": "b"}}


def test_a_choice_becomes_branches_with_else_last():
    document, _ = diagram("state c <<choice>>", "[*] --> c", "c --> low : else", "c --> high : n > 9")

    assert document["states"]["c"] == {
        "onEnter": {"branches": [branch("n > 9", "high")], "targetState": "low"}
    }


def test_an_unlabelled_arrow_is_automatic_only_if_it_is_the_only_way_out():
    document, report = diagram("[*] --> a", "a --> b", "b --> c", "b --> d : stop")

    assert document["states"]["a"] == {"onEnter": {"targetState": "b"}}
    assert list(document["states"]["b"]["events"]) == ["stop", "to c"]
    assert report == '4: This arrow names no event, so it became "to c".'


def test_one_event_with_two_unexplained_arrows_keeps_both():
    document, report = diagram("[*] --> a", "a --> b : go", "a --> c : go")

    assert document["states"]["a"]["events"]["go"]["branches"] == [branch("go leads to b", "b")]
    assert "3: Nothing says when" in report


def test_composite_states_are_flattened():
    document, _ = diagram(
        *("[*] --> work", "work --> done", "work --> done : stop", "state work", "{"),
        *("[*] --> a", "a --> b : next", "b --> [*] : finish", "}"),
    )

    stop = {"stop": {"targetState": "done"}}
    assert document["initialState"] == "work.a"
    assert document["states"] == {
        "work.a": {"events": {"next": {"targetState": "work.b"}, **stop}},
        "work.b": {"events": {**stop, "finish": {"targetState": "done"}}},
        "done": {},
    }


def test_a_diagram_is_found_in_a_markdown_page():
    page = (
        "# Doors\r\n\r\n```mermaid\r\n---\r\ntitle: door\r\n---\r\nstateDiagram\r\n[*]-->shut;\r\n```\r\nBye"
    )

    assert imported(page) == ({"name": "door", "initialState": "shut", "states": {"shut": {}}}, "")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("state both {\na\n--\nb\n}", 'line 4, column 1: "both" is a parallel state'),
        ("state split <<fork>>", '"split" is a fork'),
        ("a -> b", 'line 2, column 1: "a -> b" is not a statement'),
        ("in review --> done", "ids have no spaces"),
        ("a --> b : go; b --> c", "a line of its own"),
        ("state a {", 'has no closing "}"'),
        ("note left of a\nwords", 'never closed with "end note"'),
        ("", "no states"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(lines, cause):
    assert cause in refusal(f"stateDiagram-v2\n{lines}")
