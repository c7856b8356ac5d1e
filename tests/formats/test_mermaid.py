"""Mermaid diagrams, in and out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from statedeck.definition import load_definition
from statedeck.formats import mermaid_losses, to_mermaid
from statedeck.text import name_fault
from tests.formats.support import branch, changes, imported, named, refusal, walk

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
    assert list(document["states"]["b"]["events"]) == ["to c", "stop"]
    assert report.splitlines() == [
        '3: This arrow names no event, so it is taken as soon as "a" is entered. '
        "Give it an event if it should wait.",
        '4: This arrow names no event, so it became "to c".',
    ]


def test_unlabelled_arrows_in_a_ring_do_not_loop_for_ever():
    document, report = diagram("[*] --> a", "a --> b", "b --> a")

    assert document["states"]["b"] == {"events": {"to a": {"targetState": "a"}}}
    assert '4: Leaving "b" without an event would close an endless loop' in report
    assert report.count("as soon as") == 1


def test_one_event_with_two_unexplained_arrows_keeps_both():
    document, report = diagram("[*] --> a", "a --> b : go", "a --> c : go")

    assert document["states"]["a"]["events"]["go"]["branches"] == [branch("go leads to b", "b")]
    assert "3: Nothing says when" in report


def test_a_labelled_arrow_to_the_end_is_an_event():
    lines = ["stateDiagram-v2", "[*] --> end", "end --> held : hold", "end --> [*] : close"]

    document, _ = imported("\n".join(lines))

    assert document["states"]["end"]["events"]["close"] == {"targetState": "end 2"}
    assert document["states"]["end 2"] == {}
    assert changes("\n".join(lines)) == ""


def test_a_state_that_may_also_end_is_not_left_at_once():
    document, report = diagram("[*] --> a", "a --> [*]", "a --> b")

    assert document["states"]["a"] == {"events": {"to b": {"targetState": "b"}}}
    assert '3: "a" has other ways out, so it cannot be an end' in report


def test_a_composite_state_keeps_its_children_and_its_display_name():
    document, _ = diagram(
        *("[*] --> work", "work --> done", "work --> done : stop", 'state "At work" as work', "{"),
        *("[*] --> a", "a --> b : next", "b --> [*] : finish", "}", "a : exit / tidy"),
    )

    work = document["states"]["work"]
    assert (work["description"], list(work["states"])) == ("At work", ["a", "b", "work.end"])
    assert walk(document, "next", "finish") == (["b", "done"], ["tidy"])
    assert walk(document, "stop")[0] == ["done"]


def test_each_section_of_a_block_is_a_region():
    document, _ = diagram(
        *("[*] --> both", "both --> z", "state both {", "[*] --> a", "a --> [*] : x", "--"),
        *("state right {", "[*] --> b", "b --> c : y", "c --> [*]", "}", "}"),
    )

    assert list(document["states"]["both"]["states"]) == ["both region 1", "right"]
    assert walk(document, "y", "x")[0] == ["a + c", "z"]


FORK = ("state f <<fork>>", "state j <<join>>", "[*] --> new", "new --> f : go", "f --> a", "f --> b")
JOIN = ("a --> j : x", "b --> b2 : next", "b2 --> j : y", "j --> z", "a --> off : stop", "b --> off : stop")


@pytest.mark.parametrize(
    "regions", [(), ("state p {", "[*] --> a0", "a", "--", "[*] --> b0", "b", "b2", "}")]
)
def test_the_states_between_a_fork_and_a_join_are_active_together(regions):
    document, _ = diagram(*regions, *FORK, *JOIN)

    states = walk(document, "go", "next", "x", "y")[0]

    assert states == ["a + b", "a + b2", f"{'p' if regions else 'f'} region 1.end + b2", "z"]
    assert walk(document, "go", "stop")[0] == ["a + b", "off"]


def test_a_long_report_says_how_much_it_does_not_list():
    _, report = diagram("[*] --> a", *(f"a --> s{n}" for n in range(1_200)))

    assert report.splitlines()[1_000:] == ["None: 200 more entries are not listed, past the limit of 1,000."]


def test_a_diagram_is_found_in_a_markdown_page():
    page = (
        "# Doors\r\n\r\n```mermaid\r\n---\r\ntitle: door\r\n---\r\nstateDiagram\r\n[*]-->shut;\r\n```\r\nBye"
    )

    assert imported(page) == ({"name": "door", "initialState": "shut", "states": {"shut": {}}}, "")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("state f <<fork>>\n[*] --> f\nf --> a\nf --> b\na --> b", '"b" starts a branch of the fork "f"'),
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
