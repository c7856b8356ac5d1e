from pathlib import Path

import jsonschema
import pytest

from statedeck import validate
from statedeck.definition import format_schema
from statedeck.testing import Harness, replay
from tests.commands.support import declare, on_the_path
from tests.runtime.support import accepts, workflow

ECHO = {
    "from": "shop",
    "copies": 2,
    "weight": -0.5,
    "urgent": True,
    "tone": " Loud",
    "to": ["${context.name}@example.com"],
    "payload": {"n": "${context.n}"},
    "saveAs": "echoed",
}


@pytest.fixture(autouse=True)
def declared(tmp_path):
    declare(tmp_path, Path(__file__).with_name("kinds.py").read_text(), "Echo", "Reverse")
    with on_the_path(tmp_path):
        yield


def doing(**command):
    return workflow({"new": accepts(Go={"commands": [{"name": "work", **command}]})})


def run_of(document):
    run = Harness(document).start(context={"name": "ada", "n": 3})
    run.send("Go")
    return run


def test_a_type_that_does_not_call_out_really_runs_in_a_harness_with_its_typed_values():
    jsonschema.validate(doing(echo=ECHO), format_schema())

    assert run_of(doing(echo=ECHO)).context["echoed"] == {
        "from": "shop",
        "copies": 2,
        "weight": -0.5,
        "urgent": True,
        "tone": "loud",
        "to": ["ada@example.com"],
        "payload": {"n": 3},
    }


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"from": None}, "This must be text, not null."),
        ({"copies": 1.5}, "This must be a whole number, not 1.5."),
        ({"copies": 10}, "This is over the limit of 9."),
        ({"weight": "2"}, "This must be a number, not text."),
        ({"urgent": "yes"}, "This must be true or false, not text."),
        ({"tone": "x"}, '"x" is not a tone. Use "calm", "loud".'),
        ({"to": "ada"}, "This must be a list, not text."),
    ],
)
def test_the_validator_and_the_schema_refuse_the_same(written, message):
    document = doing(echo=ECHO | written)

    assert [error.message for error in validate(document).errors] == [message]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, format_schema())


def test_a_replay_runs_a_pure_type_again():
    def reversing(text):
        return doing(reverse={"text": text, "saveAs": "back"})

    run = run_of(reversing("'abc'"))
    verdicts = [replay(run.export_record(), reversing(text)).verdict for text in ("'ab' + 'c'", "'abd'")]

    assert (run.context["back"], verdicts) == ("cba", ["matched", "differs"])
