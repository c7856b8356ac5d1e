"""What a diagram shows, on a page and in each export."""

import io
import itertools
import json
import re
from xml.etree import ElementTree

import pytest
from PIL import Image
from pypdf import PdfReader

from statedeck import load_definition
from statedeck.diagram import LayoutError, Marks, View, draw, drawing, export
from statedeck.diagram.layout import run_graphviz
from statedeck.formats import import_definition, to_mermaid

ODD_NAMES = [
    *("in review", "in-review", "in_review", "node", "a:b", 'say "hi"'),
    *("C:\\new\\Notes", "end\\", "R&D &amp; <b>", "审批"),
]
PARCEL = {
    "name": "parcel",
    "initialState": "packed",
    "states": {
        "packed": {
            "events": {
                "Send": {
                    "guard": {"name": "isPaid"},
                    "commands": [{"name": "book"}],
                    "targetState": "sorting",
                    "errorState": "lost",
                },
                "Weigh": {"commands": [{"name": "weigh"}]},
                "Forget": {"timeout": {"afterHours": 36}, "targetState": "stale"},
            }
        },
        "sorting": {"onEnter": {"targetState": "sent"}},
        "sent": {},
        "lost": {},
        "stale": {},
    },
}


def chain(names, cancel=False):
    states = {name: {"events": {"Next": {"targetState": after}}} for name, after in itertools.pairwise(names)}
    for state in states.values() if cancel else ():
        state["events"]["Cancel"] = {"targetState": "cancelled"}
    states |= {names[-1]: {}} | ({"cancelled": {}} if cancel else {})
    return load_definition({"name": "chain", "initialState": names[0], "states": states})


def steps(count):
    return [f"step {number}" for number in range(count)]


def on_page(definition, focus=None, **view):
    return ElementTree.fromstring(draw(definition, View(**view), focus, Marks()).svg)


def shapes(svg, kind):
    return [group for group in svg.iterfind(".//{*}g") if kind in group.get("class", "").split()]


def lines(group):
    return [text.text for text in group.iterfind("{*}text")]


def node_labels(svg):
    return sorted(lines(node)[0] for node in shapes(svg, "node") if lines(node))


@pytest.mark.parametrize(
    "names", [ODD_NAMES, ["start", "entry", "s0", "s1", "[*]", "\\N", "a]]>", "--", "a  b"]]
)
def test_any_names_give_one_node_each_with_exactly_that_label(names):
    definition = chain(names)
    page, exported = on_page(definition), export(definition, "svg", View())
    from_dot = run_graphviz(export(definition, "dot", View()).decode(), "svg", 30)
    from_mermaid = import_definition(to_mermaid(definition).encode(), "chain.mmd").document

    for svg in (page, ElementTree.fromstring(exported), ElementTree.fromstring(from_dot)):
        # Graphviz keeps a run of spaces apart by making the later ones unbreakable.
        assert [label.replace("\xa0", " ") for label in node_labels(svg)] == sorted(names)
    assert sorted(node.get("data-state") for node in shapes(page, "node")) == sorted(names)
    assert sorted(from_mermaid["states"]) == sorted(names)


def test_odd_names_are_text_in_a_pdf():
    (page,) = PdfReader(io.BytesIO(export(chain(ODD_NAMES), "pdf", View()))).pages

    labels = [line.strip() for line in page.extract_text().splitlines() if line.strip() != "Next"]

    # The last is left out: it can be drawn only where the host has a Chinese font.
    assert labels[:9] == ODD_NAMES[:9]


def test_a_png_has_ink_on_every_state():
    image = Image.open(io.BytesIO(export(chain(ODD_NAMES), "png", View()))).convert("L")

    tenths = [
        image.crop((0, image.height * n // 10, image.width, image.height * (n + 1) // 10)) for n in range(10)
    ]

    assert all(low < 80 and high == 255 for low, high in (tenth.getextrema() for tenth in tenths))


def test_each_destination_has_a_labelled_arrow_and_each_kind_its_own_line_and_colour():
    arrows = {arrow.get("data-target"): arrow for arrow in shapes(on_page(load_definition(PARCEL)), "edge")}
    paths = {target: arrow.find("path[@stroke]").attrib for target, arrow in arrows.items()}

    assert {target: lines(arrow) for target, arrow in arrows.items()} == {
        "sorting": ["Send [isPaid]"],
        "lost": ["Send fails"],
        "stale": ["Forget after 1d 12h"],
        "sent": ["on enter"],
    }
    assert len({(path.get("stroke-dasharray"), path.get("stroke-width")) for path in paths.values()}) == 4
    assert len({paths[target]["stroke"] for target in ("sorting", "lost", "stale")}) == 3


def test_the_start_is_marked_the_ends_stand_out_and_events_that_stay_are_listed_inside():
    definition = load_definition(PARCEL)
    nodes = {node.get("data-state"): node for node in shapes(on_page(definition), "node")}
    dot = export(definition, "dot", View()).decode()

    assert re.search(r"\bstart -> (\w+)", dot)[1] == re.search(r"(\w+) \[label=.*<B>packed</B>", dot)[1]
    assert {state for state, node in nodes.items() if len(node.findall("path")) == 2} == {
        "sent",
        "lost",
        "stale",
    }
    assert lines(nodes["packed"]) == ["packed", "Weigh"]


def test_direction_and_command_names_are_options():
    def is_wide(svg):
        return float(svg.get("width")) > float(svg.get("height"))

    parcel, long = load_definition(PARCEL), chain(steps(4))

    assert (is_wide(on_page(long)), is_wide(on_page(long, direction="LR"))) == (False, True)
    assert "book" not in "".join(on_page(parcel).itertext())
    assert "Send [isPaid] / book" in "".join(on_page(parcel, show_commands=True).itertext())


@pytest.mark.parametrize("length", [35, 100])
def test_an_event_that_every_state_has_folds_into_one_arrow(length):
    page = on_page(chain(steps(length + 1), cancel=True))

    (cancel,) = [arrow for arrow in shapes(page, "edge") if arrow.get("data-target") == "cancelled"]

    assert json.loads(cancel.get("data-sources")) == steps(length)
    assert [lines(fold) for fold in shapes(page, "fold")] == [[f"from {length} states"]]
    assert len(shapes(page, "node")) == length + 2


def test_a_fold_can_be_opened():
    page = on_page(chain(steps(7), cancel=True), unfold=True)

    assert sum(arrow.get("data-target") == "cancelled" for arrow in shapes(page, "edge")) == 6


@pytest.fixture
def layouts(monkeypatch):
    """What Graphviz is asked for. No earlier test's layout is remembered."""
    layouts = []
    drawing._lay_out.cache_clear()
    drawing._lay_out_for_page.cache_clear()
    monkeypatch.setattr(drawing, "run_graphviz", lambda *job: layouts.append(job) or run_graphviz(*job))
    return layouts


def test_the_largest_workflow_shows_a_neighbourhood_without_being_tried_whole(layouts):
    shown = node_labels(on_page(chain(steps(1999), cancel=True), focus="step 1000"))

    assert {"step 999", "step 1000", "step 1001", "cancelled"} < set(shown)
    assert len(shown) <= 24
    assert len(layouts) == 1


def test_a_layout_that_is_too_slow_is_cut_off_and_the_next_one_works():
    slow = export(chain(steps(200), cancel=True), "dot", View(unfold=True)).decode()

    with pytest.raises(LayoutError, match=r"limit of 0\.1 s"):
        run_graphviz(slow, "svg", 0.1)

    assert b"<svg" in run_graphviz("digraph { a }", "svg", 30)


def test_a_diagram_that_was_cut_off_in_a_busy_moment_is_whole_a_minute_later(layouts, monkeypatch):
    def when_busy(dot, file_format, seconds):
        if seconds == drawing._PAGE_SECONDS:
            raise LayoutError("Too slow.")
        return run_graphviz(dot, file_format, seconds)

    def states_shown(second, graphviz):
        monkeypatch.setattr(drawing, "monotonic", lambda: second)
        monkeypatch.setattr(drawing, "run_graphviz", graphviz)
        return len(node_labels(on_page(chain(steps(30)))))

    def when_idle(dot, file_format, _seconds):
        return run_graphviz(dot, file_format, 30)

    assert [states_shown(0, when_busy), states_shown(1, when_idle)] == [24, 24]
    assert [states_shown(60, when_idle), states_shown(120, when_busy)] == [30, 30]


def test_a_picture_of_many_long_arrows_is_not_tried_whole_on_a_page(layouts):
    shown = node_labels(on_page(chain(steps(101), cancel=True), unfold=True))

    assert len(shown) == 24
    assert len(layouts) == 1


def test_a_picture_of_many_long_arrows_is_exported_whole():
    definition = chain(steps(101), cancel=True)

    exported = ElementTree.fromstring(export(definition, "svg", View(unfold=True)))

    assert set(node_labels(exported)) >= set(definition.states)
    assert "".join(exported.itertext()).count("Cancel") == 100


def test_only_an_edit_that_changes_the_picture_runs_a_layout(layouts):
    document = {"name": "w", "initialState": "drawn once", "states": {"drawn once": {}}}
    on_page(load_definition(document))

    described = document | {
        "version": 2,
        "states": {"drawn once": {"description": "New", "context": {"a": 1}}},
    }
    draw(load_definition(described), View(), None, Marks(states={"drawn once": "current"}))
    assert len(layouts) == 1

    on_page(load_definition(document | {"states": {"drawn once": {}, "more": {}}}))
    assert len(layouts) == 2


def test_every_sample_draws_whole(samples):
    definitions = [load_definition(path) for path in sorted((samples / "definitions").glob("*.json"))]

    assert definitions
    for definition in definitions:
        exported = ElementTree.fromstring(export(definition, "svg", View()))
        assert set(node_labels(exported)) >= set(definition.states)
        assert definition.initial[0] in node_labels(on_page(definition))
