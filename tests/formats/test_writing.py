"""JSON and YAML export is exact, and an edit to YAML keeps the author's comments."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from statedeck.definition import read_text
from statedeck.formats import import_definition, rewrite_yaml, to_json, to_yaml

AWKWARD = [
    *(
        "on",
        "No",
        "y",
        "null",
        "~",
        "",
        "<<",
        "=",
        "1e3",
        "0o7",
        "1_000",
        "12:30",
        "2027-01-04",
        ".inf",
        "---",
    ),
    *("a: b", "a #b", "a:", "- a", "? a", "*a", "&a", "!a", "a,b", "a]", " a", "a ", "a\nb", "a\n\n# b\n"),
    *("a\n b\n\n", "\ufeff", "\x85", "a\u2028b", "\x00", "a\tb", "😀", "k" * 1100, "😀" * 250, "a\n---\nb"),
]
texts = st.sampled_from(AWKWARD) | st.text() | st.text(" \n#:-a'\"|")
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(texts, v), max_leaves=8)
documents = st.dictionaries(texts, values, max_size=4)


def same(left, right):
    """Stricter than ==, which ignores key order and takes 1 for 1.0 and true."""
    return json.dumps(left) == json.dumps(right)


@pytest.mark.parametrize(("write", "syntax"), [(to_json, "json"), (to_yaml, "yaml")])
@settings(max_examples=300)
@given(documents)
def test_export_then_import_is_exact(write, syntax, document):
    assert same(read_text(write(document), syntax).data, document)
    assert same(import_definition(write(document), f"flow.{syntax}").document, document)


def test_json_is_indented_and_keeps_other_alphabets():
    assert to_json({"name": "审批"}) == '{\n  "name": "审批"\n}\n'


def test_a_yaml_1_1_reader_gets_the_same_values():
    document = {"texts": AWKWARD, "keys": dict.fromkeys(AWKWARD, 1), "numbers": [1e20, 1e-7, -0.0, 2**70]}

    assert same(YAML(typ="safe", pure=True).load("%YAML 1.1\n---\n" + to_yaml(document)), document)


COMMENTED = """\
# Refunds
name: refund  # also in the URL
initialState: open
states:
  # Waits for a clerk
  open:
    description: | # shown to operators
      Read the claim.
      # Not a comment.
    events:
      pay: {targetState: paid, metadata: {note: "a # b"}} # the usual way
      drop:
        commands:
          # Tell them first
          - name: notify
          - name: archive # slow

  # Money has left
  paid: {}
# The end
"""


@pytest.fixture
def document():
    return read_text(COMMENTED).data


def test_changing_one_target_changes_nothing_else(document):
    document["states"]["open"]["events"]["pay"]["targetState"] = "open"

    assert rewrite_yaml(COMMENTED, document) == COMMENTED.replace("targetState: paid", "targetState: open")


def test_comments_follow_a_renamed_key(document):
    document["states"] = {"new": document["states"]["open"], "paid": {}}

    assert rewrite_yaml(COMMENTED, document) == COMMENTED.replace("  open:", "  new:")


def test_deleting_a_state_takes_its_comments_and_leaves_its_neighbours(document):
    del document["states"]["open"]

    assert rewrite_yaml(COMMENTED, document).endswith(
        "states:\n\n  # Money has left\n  paid: {}\n# The end\n"
    )


def test_comments_follow_reordered_commands(document):
    document["states"]["open"]["events"]["drop"]["commands"].reverse()

    expected = "- name: archive # slow\n          # Tell them first\n          - name: notify\n"
    assert expected in rewrite_yaml(COMMENTED, document)


def test_an_edit_to_an_alias_leaves_its_anchor_alone():
    text = "a: &both {n: 1} # first\nb: *both # second\n"

    assert rewrite_yaml(text, {"a": {"n": 1}, "b": {"k": 2}}) == 'a: {"n": 1} # first\nb: # second\n  k: 2\n'


@settings(max_examples=300)
@given(st.data(), texts, values)
def test_a_rewrite_always_reads_back_as_the_document(data, key, value):
    source = read_text(COMMENTED)
    document = parent = copy.deepcopy(source.data)
    *path, last = data.draw(st.sampled_from([location for location in source.positions if location]))
    for step in path:
        parent = parent[step]
    parent[last] = value
    if isinstance(parent, dict):
        parent[key] = value

    rewritten = rewrite_yaml(COMMENTED, document)

    assert same(read_text(rewritten, "yaml").data, document)
    assert rewritten.startswith("# Refunds\n") and rewritten.endswith("# The end\n")


def test_broken_text_is_replaced():
    assert rewrite_yaml("a: [ # open", {"a": 1}) == "a: 1\n"
