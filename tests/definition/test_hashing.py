"""The content hash, which must equal the one that duraflows computes in JavaScript."""

import decimal
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from statedeck import load_definition
from statedeck.definition import content_hash
from statedeck.definition.hashing import canonical_json
from tests.data.strategies import json_objects

ORDER = {
    "name": "order",
    "initialState": "new",
    "states": {"submitted": {}, "new": {"events": {"Submit": {"targetState": "submitted"}}}},
}


def test_the_hash_matches_the_published_examples():
    context = {"b": 1.0, "10": 1e-07, "A": None, "9": 0.5}
    accented = {"name": "é", "initialState": "a", "states": {"a": {"context": context}}}

    assert [load_definition(each).content_hash for each in (ORDER, accented)] == [
        "sha256:9b238b726e244b95ae63e30222a2444a0a88d25f378ebce5dee37b9db085658c",
        "sha256:1d1245d01b8d3e76a49ed7c39c861d005893dd6054a39e2b4668eee68e4fb01c",
    ]


def test_only_the_root_version_and_its_policy_are_left_out():
    def with_metadata(metadata):
        return ORDER | {"states": ORDER["states"] | {"submitted": {"metadata": metadata}}}

    variants = [with_metadata(each) for each in ({}, {"version": 2}, {"a": [1, 2]}, {"a": [2, 1]})]

    assert content_hash(ORDER | {"version": 7, "versionPolicy": "latest"}) == content_hash(ORDER)
    assert len({content_hash(each) for each in (ORDER, *variants)}) == 5


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (-0.0, "0"),
        (100.0, "100"),
        (1e-6, "0.000001"),
        (-1.5e-7, "-1.5e-7"),
        (1e20, "100000000000000000000"),
        (1e21, "1e+21"),
        (0.1 + 0.2, "0.30000000000000004"),
        ("é\n\x1f/", '"é\\n\\u001f/"'),
    ],
)
def test_values_are_written_as_javascript_writes_them(value, text):
    assert canonical_json(value).decode() == text


def test_index_keys_come_first_and_the_rest_sort_by_utf16_unit():
    keys = ["9", "10", "4294967294", "-1", "01", "4294967295", "A", "a", "😀", "\uff5e"]

    assert list(json.loads(canonical_json(dict.fromkeys(reversed(keys))))) == keys


def test_the_applications_decimal_precision_does_not_change_the_hash():
    with decimal.localcontext(prec=4):
        assert canonical_json(1234.5678) == b"1234.5678"


@given(json_objects, st.randoms())
def test_key_order_never_changes_the_hash(document, random):
    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in random.sample(list(value), len(value))}
        return [shuffled(item) for item in value] if isinstance(value, list) else value

    assert content_hash(shuffled(document)) == content_hash(document)
