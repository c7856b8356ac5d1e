"""A form that was kept cannot be filled in again, so a later step must not count on an optional field."""

import pytest

from statedeck import validate
from tests.definition.test_data_checks import two_steps


def warnings_for(later, **event):
    return [each.message for each in validate(two_steps(later=later, saveAs="order", **event)).warnings]


def test_reading_one_with_no_test_is_warned_of():
    (message,) = warnings_for("context.order.count > 1")

    assert '"count" is optional' in message
    assert "get(context.order, 'count', " in message


@pytest.mark.parametrize(
    ("later", "event"),
    [
        ("context.order.amount > 1", {}),
        ("has(context.order.count) and context.order.count > 1", {}),
        ("get(context.order, 'count', 0) > 1", {}),
        ("context.order.count > 1", {"when": "subject.count > 0"}),
    ],
    ids=["required", "has", "get", "its own event reads it"],
)
def test_one_that_is_sure_to_be_there_or_is_tested_for_is_not(later, event):
    assert warnings_for(later, **event) == []
