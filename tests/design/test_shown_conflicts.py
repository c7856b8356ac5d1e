"""A conflict points at what differs."""

from statedeck.design.merge import Conflict
from statedeck_web.designer.conflicts import shown_conflicts


def test_a_conflict_marks_the_lines_that_only_one_side_has():
    shared = {"targetState": "paid", "errorState": "failed"}

    (shown,) = shown_conflicts(
        [Conflict(("events", "Pay"), "value", shared | {"description": "Mine"}, shared)]
    )

    assert shown.mine == [
        ("targetState: paid", False),
        ("errorState: failed", False),
        ("description: Mine", True),
    ]
    assert not any(differs for _, differs in shown.theirs)
