"""What is known to differ is reported as that, whatever else the record cannot answer."""

import pytest

from statedeck.masking import MASK
from statedeck.testing import Harness, HttpResponse, replay
from tests.replay.support import edited
from tests.runtime.support import accepts, workflow

CALL = {
    "url": "https://pay.example.com/charges",
    "headers": {"Authorization": "Bearer ${secret.PAY}"},
    "json": {"amount": "${context.amount}", "cvv": "${context.cvv}"},
    "saveAs": "receipt",
}
APPROVE = {
    "guard": {"name": "withinLimit", "when": "context.amount <= 500"},
    "commands": [{"name": "call", "http": CALL}],
    "targetState": "paid",
    "errorState": "declined",
}
PAYMENT = workflow({"review": accepts(Approve=APPROVE, Drop={"targetState": "dropped"})}, name="payment")
EVENT = "review.events.Approve"
UNKNOWN = {"name": "check", "set": {"cvv": "upper(context.cvv)"}}


def record_of(amount=120, definition=PAYMENT, events=("Approve",)):
    harness = Harness(definition)
    harness.mock_command("call", HttpResponse(200, {"id": 7}))
    return harness.run(events, context={"amount": amount, "cvv": "918"}).export_record()


def calling(name="call", **changes):
    return {"name": name, "http": CALL | changes}


def known(record, changes, document=PAYMENT):
    """The verdict, and the first difference that is certain."""
    result = replay(record, edited(changes, document))
    return result.verdict, *[each.message for each in result.discrepancies if each.kind != "cannot-tell"][:1]


def test_a_rejected_run_that_would_now_be_charged_differs():
    assert known(record_of(650), {f"{EVENT}.guard.when": "context.amount <= 800"}) == (
        "differs",
        '"Approve" in "review" now goes ahead and runs "call"; '
        'in the record it is rejected by "withinLimit".',
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"url": "https://pay.example.com/refunds"}, "another URL"),
        ({"url": CALL["url"] + "?live=1"}, "another query"),
        ({"method": "PUT"}, "another method"),
        ({"headers": {"Authorization": "Bearer ${secret.OTHER}"}}, "other headers"),
        ({"json": CALL["json"] | {"amount": "${context.amount * 100}"}}, "another body"),
        ({"json": {"amount": "${context.amount + 1}", "cvv": "${upper(context.cvv)}"}}, "another body"),
        ({"json": {"amount": "${context.amount}"}}, "another body"),
    ],
)
def test_a_changed_request_is_a_difference(change, words):
    assert known(record_of(), {f"{EVENT}.commands": [calling(**change)]}) == (
        "differs",
        f'Command "call" now makes a request with {words}.',
    )


def test_both_requests_are_given_with_their_secrets_masked():
    doubled = calling(json={"amount": "${context.amount * 2}"}, headers={"X-Api-Key": "written-out"})

    found = replay(record_of(), edited({f"{EVENT}.commands": [doubled]}, PAYMENT)).discrepancies[0]

    assert (found.kind, found.expected["body"]) == ("request", {"amount": 120, "cvv": MASK})
    assert (found.actual["body"], found.actual["headers"]) == ({"amount": 240}, {"X-Api-Key": MASK})


def test_a_call_differs_only_for_the_runs_whose_request_it_changes():
    capped = {f"{EVENT}.commands": [calling(json=CALL["json"] | {"amount": "${min(context.amount, 200)}"})]}

    assert [known(record_of(amount), capped)[0] for amount in (120, 300)] == ["matched", "differs"]


def test_a_request_that_changes_only_in_what_is_redacted_cannot_be_judged():
    other = calling(json=CALL["json"] | {"cvv": "${upper(context.cvv)}"})

    assert known(record_of(), {f"{EVENT}.commands": [other]}) == ("cannot-tell",)


def test_a_renamed_call_is_the_same_call_but_two_that_change_places_are_not():
    first, second = calling(), calling(url="https://mail.example.com")
    twice = edited({f"{EVENT}.commands": [first, second]}, PAYMENT)
    record = record_of(definition=twice)

    assert known(record, {f"{EVENT}.commands": [calling("charge"), second]}) == ("matched",)
    assert known(record, {f"{EVENT}.commands": [second, first]})[0] == "differs"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({f"{EVENT}.commands": [calling(), {"name": "mail"}]}, 'now runs "mail"'),
        ({f"{EVENT}.commands": [calling(saveAs="charge")]}, "saves its answer under another key"),
        ({f"{EVENT}.commands": [UNKNOWN]}, 'now runs no command, not "call"'),
        ({f"{EVENT}.commands": [UNKNOWN, calling()], f"{EVENT}.targetState": "declined"}, "now goes to"),
        ({f"{EVENT}.guard": {"name": "isKnown"}, f"{EVENT}.commands": [calling(method="PUT")]}, "method"),
        ({f"{EVENT}.input": {"type": "object"}, f"{EVENT}.commands": []}, "no command"),
        (
            {
                f"{EVENT}.commands": [{"name": "fee", "set": {"fee": "2"}}, calling()],
                f"{EVENT}.branches": [{"guard": {"name": "isOdd"}, "targetState": "declined"}],
            },
            "context.fee gets another value",
        ),
        (
            {f"{EVENT}.commands": [calling(), UNKNOWN | {"set": UNKNOWN["set"] | {"amount": "2"}}]},
            "context.amount gets another value",
        ),
        (
            {
                "paid.context": {"fee": 2},
                "paid.events": {"Lapse": {"timeout": {"at": "context.cvv"}, "targetState": "dropped"}},
            },
            "context.fee gets another value",
        ),
        (
            {
                f"{EVENT}.commands": [
                    calling(),
                    {"name": "mail"},
                    {"name": "bad", "set": {"x": "context.no"}},
                ],
            },
            'now runs "mail"',
        ),
    ],
)
def test_a_doubt_in_the_same_step_does_not_hide_a_difference(changes, words):
    verdict, *messages = known(record_of(), changes)

    assert verdict == "differs" and words in messages[0]


@pytest.mark.parametrize("amount", [120, 650])
def test_a_doubt_alone_is_not_made_a_difference(amount):
    branches = [{"guard": {"name": name}, "targetState": name} for name in ("declined", "paid")]
    changes = {f"{EVENT}.guard": {"name": "isKnown"}, f"{EVENT}.branches": branches}

    assert known(record_of(amount), changes | {f"{EVENT}.targetState": "dropped"}) == ("cannot-tell",)


def test_many_doubts_do_not_crowd_out_a_difference():
    rotate = {"commands": [{"name": "rotate", "set": {"token": "now"}}]}
    rotating = edited({"review.events.Rotate": rotate}, PAYMENT)
    record = record_of(definition=rotating, events=["Rotate"] * 101 + ["Drop"])

    assert known(record, {"review.events.Drop.targetState": "paid"}, rotating)[0] == "differs"
