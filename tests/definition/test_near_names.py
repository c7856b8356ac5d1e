"""A mistake is matched to the right name, and a loaded definition is the one that was written."""

import json

from statedeck import load_definition, validate
from statedeck.definition import read_text
from statedeck.text import nearest


def test_a_misspelt_state_is_found_among_many_that_are_nearly_the_same():
    names = [f"{'awaiting the second review ' * 6}{number}" for number in range(2000)]
    states = {name: {} for name in names}

    result = validate({"name": "w", "initialState": names[1234].replace("view", "veiw"), "states": states})

    assert [error.suggestion for error in result.errors] == [names[1234]]


def test_a_tie_between_names_does_not_depend_on_their_order():
    assert nearest("step", ["step1", "step2"]) == nearest("step", ["step2", "step1"]) == "step1"


def test_a_key_is_located_with_or_without_escapes():
    source = read_text('{"plain": 1,\n "a\\"\\u00e9": 2}')

    assert (source.positions["plain",], source.positions['a"é',]) == ((1, 2), (2, 2))


def test_a_loaded_definition_keeps_its_text_in_the_order_written():
    document = {"states": {"b": {}, "a": {}}, "version": 2.0, "initialState": "b", "name": "w"}

    assert load_definition(document).source == json.dumps(document, separators=(",", ":"))
