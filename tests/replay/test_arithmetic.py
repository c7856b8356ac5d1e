"""Money adds up in a live run, and a run that an earlier release added up in binary floats still replays."""

import json
from pathlib import Path

from statedeck.testing import Harness, replay
from tests.replay.support import edited
from tests.runtime.support import accepts, workflow

PAY = {
    "commands": [{"name": "add", "set": {"paid": "context.paid + subject", "cents": "int(subject * 100)"}}],
    "branches": [{"guard": {"name": "isSettled", "when": "context.paid >= 30.01"}, "targetState": "settled"}],
}
BILL = workflow({"open": {"context": {"paid": 0}, **accepts(Pay=PAY)}, "settled": {}}, name="bill")
# Exported by release 0.1.0 after payments of 19.99, 10.02 and 0.01.
OLD_RECORD = json.loads((Path(__file__).parent / "binary_floats.record.json").read_text())


def test_payments_add_up_and_the_run_replays():
    run = Harness(BILL).start()
    run.send("Pay", 19.99)
    assert run.context == {"paid": 19.99, "cents": 1999}
    run.send("Pay", 10.02)

    assert run.state == "settled"
    assert replay(run.export_record()).verdict == "matched"


def test_a_run_in_binary_floats_matches_its_own_rules_and_an_unrelated_change():
    assert [step["toState"] for step in OLD_RECORD["history"]] == ["open", "open", "settled"]
    assert replay(OLD_RECORD).verdict == "matched"
    assert (
        replay(OLD_RECORD, edited({"open.events.Void": {"targetState": "settled"}}, BILL)).verdict
        == "matched"
    )


def test_a_changed_expression_is_worked_out_as_it_would_be_from_now_on():
    commands = [{"name": "add", "set": {"paid": "subject + context.paid", "cents": "int(subject * 100)"}}]

    assert replay(OLD_RECORD, edited({"open.events.Pay.commands": commands}, BILL)).verdict == "differs"
