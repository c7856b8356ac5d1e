"""Counts and notes are drawn over a finished layout, and must not hide where its arrows end."""

import itertools
import re
from xml.etree import ElementTree

import pytest

from statedeck import load_definition
from statedeck.diagram import Badge, Marks, View, draw
from statedeck.examples import EXAMPLES, PAYOUT_EXAMPLES


def box_of(shape):
    if shape.tag == "rect":
        x, y, width, height = (float(shape.get(name)) for name in ("x", "y", "width", "height"))
        return x, y, x + width, y + height
    numbers = [float(each) for each in re.split("[ ,]", shape.get("points"))]
    return min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])


def overlap(a, b):
    return min(a[2], b[2]) > max(a[0], b[0]) and min(a[3], b[3]) > max(a[1], b[1])


@pytest.mark.parametrize("name", [*EXAMPLES, *PAYOUT_EXAMPLES])
@pytest.mark.parametrize("direction", ["TB", "LR"])
@pytest.mark.parametrize("number", ["7", "3,810", "1,204,000"])
def test_no_pill_covers_an_arrowhead_or_another_pill(name, direction, number):
    definition = load_definition((EXAMPLES | PAYOUT_EXAMPLES)[name])
    marks = Marks(
        badges=dict.fromkeys(definition.states, Badge(number, "/all")),
        alerts=dict.fromkeys(definition.unfinished_states, Badge(f"⚠ {number}", "/stuck", "danger")),
        notes=dict.fromkeys(definition.unfinished_states, "oldest 59 min"),
    )

    svg = ElementTree.fromstring(draw(definition, View(direction, is_roomy=True), None, marks).svg)

    # A parent's header and its toggle have a class.
    pills = [box_of(each) for each in svg.iter("rect") if "class" not in each.attrib]
    heads = [box_of(each) for each in svg.iter("polygon")]
    assert len(pills) == len(definition.states) + 2 * len(definition.unfinished_states) and heads
    pairs = [*itertools.product(pills, heads), *itertools.combinations(pills, 2)]
    assert [pair for pair in pairs if overlap(*pair)] == []
