"""How parents, regions and the arrows across their borders are drawn."""

import copy
import io
import itertools
import json
import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from statedeck import load_definition
from statedeck.definition.moves import moves_taken
from statedeck.diagram import Badge, Marks, View, draw, export
from statedeck.diagram.layout import run_graphviz
from statedeck.diagram.pills import Rectangle
from statedeck.records import Taken
from tests.diagram.test_drawing import ODD_NAMES, lines, node_labels, shapes
from tests.diagram.trees import DEAL, events, random_tree

DIRECTIONS = ["TB", "LR"]


def on_page(definition, marks=None, focus=None, before=None, **view):
    return ElementTree.fromstring(draw(definition, View(**view), focus, marks or Marks(), before).svg)


def points(shape, attribute="d"):
    return [(float(x), float(y)) for x, y in re.findall(r"(-?[\d.]+),(-?[\d.]+)", shape.get(attribute))]


def nodes(svg):
    return {node.get("data-state"): node for node in shapes(svg, "node")}


def boxes(svg):
    return {name: Rectangle.around(points(node.findall("path")[-1])) for name, node in nodes(svg).items()}


def arrows(svg):
    return {
        (*json.loads(each.get("data-sources")), each.get("data-target")): each for each in shapes(svg, "edge")
    }


def holds(box, x, y, margin=0):
    return box.left - margin <= x <= box.right + margin and box.top - margin <= y <= box.bottom + margin


def assert_tidy(definition, svg):
    drawn, states = boxes(svg), definition.states
    for one, other in itertools.combinations(drawn, 2):
        if one in states[other].ancestors:
            assert holds(drawn[one], *drawn[other][:2]) and holds(drawn[one], *drawn[other][2:])
        else:
            assert not drawn[one].overlap(drawn[other])
    for (*sources, target), arrow in arrows(svg).items():
        assert any(holds(drawn[target], *point, 4) for point in points(arrow.find("polygon"), "points"))
        assert len(sources) > 1 or holds(drawn[sources[0]], *points(arrow.find("path"))[0], 4)
        for text in arrow.iterfind("text"):
            at = float(text.get("x")), float(text.get("y"))
            assert not any(holds(box, *at) for name, box in drawn.items() if not states[name].children)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("seed", range(8))
def test_states_lie_in_their_parents_and_arrows_reach_their_ends(seed, direction):
    definition = random_tree(seed, 18)

    page = on_page(definition, direction=direction)

    assert nodes(page).keys() == definition.states.keys()
    assert_tidy(definition, page)


def test_regions_are_dashed_and_side_by_side_in_their_order():
    page = on_page(load_definition(DEAL))
    legal, security = boxes(page)["legal"], boxes(page)["security"]

    dashed = [name for name, node in nodes(page).items() if node.find("path").get("stroke-dasharray")]
    assert dashed == ["legal", "security"]
    assert (legal.top, legal.bottom) == (security.top, security.bottom)
    assert legal.right < security.left


def test_a_box_says_what_its_state_does():
    page = on_page(load_definition(DEAL))
    drawn = nodes(page)

    assert lines(drawn["review"]) == [
        "review",
        "on enter / notify",
        "on exit / closeTickets",
        "Expire after 5d",
    ]
    assert json.loads(drawn["review"].findall("text")[2].get("data-at")) == ["states", "review", "onExit"]
    assert lines(drawn["last"]) == ["H*", "last"]
    assert [node.get("data-state") for node in shapes(page, "final")] == ["legal ok", "secure"]
    # A dot and its arrow, for the workflow and for each parent but the parallel one.
    assert len(shapes(page, "marker")) == 2 * 4


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_arrows_start_and_end_at_a_parents_border(direction):
    definition = load_definition(DEAL)
    page = on_page(definition, direction=direction)
    drawn, legal = arrows(page), boxes(page)["legal"]

    assert_tidy(definition, page)
    assert lines(drawn["review", "review"]) == ["Restart"]
    assert lines(drawn["draft", "scanning"]) == ["Hurry", "also to legal ok"]
    assert lines(drawn["last", "theirs"]) == ["by default"]
    assert all(holds(legal, *point, 1) for point in points(drawn["legal", "reading"].find("path")))
    assert not all(
        holds(legal, *point, -3) for point in points(drawn["reading", "legal"].find("polygon"), "points")
    )


def test_a_collapsed_parent_is_one_box_with_the_arrows_and_marks_of_its_inside():
    definition = load_definition(DEAL)
    taken = moves_taken(definition, Taken("draft", "Hurry", ("legal ok", "scanning")))
    marks = Marks(
        states={"scanning": "current"},
        arrows={(move.source, move.target): "taken" for move in taken},
        alerts={"reading": Badge("2 stuck")},
    )

    page = on_page(definition, marks, collapsed=frozenset({"review", "legal", "draft", "no such state"}))

    review = nodes(page)["review"]
    assert lines(review)[-1] == "6 states inside"
    assert {"collapsed", "current"} <= set(review.get("class").split())
    assert "reading" not in nodes(page)
    assert lines(arrows(page)["review", "rejected"]) == ["Reject"]
    assert lines(arrows(page)["review", "review"]) == ["Restart"]
    assert lines(arrows(page)["draft", "review"]) == ["Submit", "Hurry"]
    assert shapes(page, "taken") == [arrows(page)["draft", "review"]]
    assert [lines(badge) for badge in shapes(page, "badge")] == [["2 stuck"]]
    assert [toggle.get("aria-label") for toggle in shapes(page, "toggle")] == [
        "Expand review",
        "Collapse signing",
    ]


def test_a_removed_state_is_drawn_in_its_parent_or_shows_on_it_when_collapsed():
    document = copy.deepcopy(DEAL)
    document["states"]["signing"]["states"]["witness"] = events(Sign="signed")
    now, before, marks = load_definition(DEAL), load_definition(document), Marks({"witness": "removed"})

    collapsed = on_page(now, marks, before=before, collapsed=frozenset({"signing"}))

    assert_tidy(before, on_page(now, marks, before=before))
    assert "witness" in nodes(on_page(now, marks, before=before))
    assert "changed" in nodes(collapsed)["signing"].get("class")


def nested(names):
    """Each is inside the one before."""
    states = {names[-1]: events(Up=names[0])}
    for name in reversed(names[:-1]):
        states = {name: {"states": states}}
    return load_definition({"name": "nested", "initialState": names[0], "states": states})


def test_any_names_of_parents_are_drawn_exactly_in_every_format():
    definition = nested(ODD_NAMES)
    from_dot = run_graphviz(export(definition, "dot", View()).decode(), "svg", 30)
    (sheet,) = PdfReader(io.BytesIO(export(definition, "pdf", View()))).pages

    for svg in (
        on_page(definition),
        *map(ElementTree.fromstring, (export(definition, "svg", View()), from_dot)),
    ):
        assert node_labels(svg) == sorted(ODD_NAMES)
    assert set(ODD_NAMES[:9]) <= {line.strip() for line in sheet.extract_text().splitlines()}
    assert export(definition, "png", View()).startswith(b"\x89PNG")


def phases(count, length):
    names = [f"step {number}" for number in range(count * length)]
    steps = [events(Next=after, Cancel="cancelled") for after in [*names[1:], "done"]]
    states = {
        f"phase {number}": {
            "states": dict(itertools.islice(zip(names, steps, strict=True), start, start + length))
        }
        for number, start in enumerate(range(0, len(names), length))
    }
    ends = {"done": {}, "cancelled": {}}
    return load_definition({"name": "phases", "initialState": "phase 0", "states": states | ends})


def test_an_event_that_states_in_many_parents_share_folds_into_one_arrow():
    page = ElementTree.fromstring(export(phases(10, 10), "svg", View()))

    assert "".join(page.itertext()).count("Cancel") == 1
    assert "from 100 states" in node_labels(page)


def test_a_large_tree_shows_a_neighbourhood_in_its_parents_and_is_whole_when_collapsed():
    definition = phases(40, 45)

    part = on_page(definition, focus="step 900")
    outline = on_page(definition, collapsed=frozenset(definition.states))

    assert {"step 899", "step 900", "step 901", "phase 19", "phase 20"} < nodes(part).keys()
    assert len(nodes(part)) < 30
    assert_tidy(definition, part)
    assert len(nodes(outline)) == 42
