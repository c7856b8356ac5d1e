"""Read-only copies."""

import copy
import json
import operator

import pytest

from statedeck.data import freeze

ORDER = {"lines": [{"sku": "a"}, {"sku": "b"}]}


@pytest.mark.parametrize(
    "write",
    [
        lambda order: order.update(paid=True),
        lambda order: order.setdefault("paid"),
        lambda order: order.pop("lines"),
        lambda order: order.popitem(),
        lambda order: operator.ior(order, {"paid": True}),
        lambda order: order["lines"].append({}),
        lambda order: order["lines"].reverse(),
        lambda order: operator.iadd(order["lines"], [{}]),
        lambda order: operator.delitem(order["lines"], 0),
        lambda order: operator.setitem(order["lines"][0], "sku", "c"),
        lambda order: order["lines"][1].clear(),
    ],
)
def test_a_write_at_any_depth_is_refused(write):
    frozen = freeze(ORDER)

    with pytest.raises(TypeError, match="read-only"):
        write(frozen)

    assert json.dumps(frozen) == json.dumps(ORDER)


def test_a_deep_copy_is_writable_again():
    thawed = copy.deepcopy(freeze(ORDER))

    thawed["lines"][0]["sku"] = "c"

    assert thawed == {"lines": [{"sku": "c"}, {"sku": "b"}]}
