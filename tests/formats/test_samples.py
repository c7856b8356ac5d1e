"""Real machines, against files that list what each of them holds."""

import html
import json

import pytest

from statedeck.definition import load_definition
from statedeck.definition.moves import is_end, moves_of
from statedeck.formats import to_json, to_mermaid, to_yaml
from tests.formats.support import imported


def is_transition(move):
    """Entry actions, and branches that may all fail, are also listed as moves that stay put."""
    return move.target or not (move.is_automatic or move.transition.branches)


def says(move, expected):
    transition = move.transition
    guard = move.branch.guard if move.branch else transition.guard
    words = [transition.name, guard.name if guard else ""]
    event = html.unescape((expected["event"] or "").replace("#", "&"))
    return (
        (move.source, move.target) == (expected["from"], expected["to"])
        and (transition.name == event or not event or (move.is_automatic and words[1].endswith(event)))
        and expected.get("guard", words[1]) == words[1]
        and (transition.timeout is not None) == ("delayMs" in expected or "delay" in expected)
        and (
            "delayMs" not in expected
            or transition.timeout.after.total_seconds() * 1000 == expected["delayMs"]
        )
    )


@pytest.mark.parametrize("folder", ["mermaid", "xstate", "scxml"])
def test_each_foreign_sample_imports_as_expected(samples, folder, subtests):
    paths = [path for path in (samples / folder).iterdir() if ".expected" not in path.name]
    assert paths
    for path in paths:
        with subtests.test(path.name):
            expected = json.loads(path.with_suffix(".expected.json").read_bytes())
            definition = load_definition(imported(path.read_bytes())[0])
            if expected.get("nested"):
                assert any(state.is_parallel for state in definition.states.values())
                continue
            assert set(definition.states) == set(expected["states"])
            assert expected["initial"] in (*definition.initial, None)
            left = {transition["from"] for transition in expected["transitions"]}
            assert all(is_end(definition.states[name]) for name in set(expected["final"]) - left)
            moves = [move for move in moves_of(definition) if is_transition(move)]
            assert len(moves) == len(expected["transitions"])
            assert [each for each in expected["transitions"] if not any(says(m, each) for m in moves)] == []


def test_each_definition_survives_every_export(samples, subtests):
    def arrows(definition):
        return {(move.source, move.target, move.label()) for move in moves_of(definition)}

    for path in (samples / "definitions").iterdir():
        with subtests.test(path.name):
            document, _ = imported(path.read_bytes())
            assert to_json(imported(to_yaml(document))[0]) == to_json(json.loads(path.read_bytes()))
            original = load_definition(document)
            redrawn = load_definition(imported(to_mermaid(original))[0])
            assert (set(redrawn.states), arrows(redrawn)) == (set(original.states), arrows(original))
