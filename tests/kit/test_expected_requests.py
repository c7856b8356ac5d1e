"""A scenario can expect the requests that a step makes, and how long a timeout waited."""

import pytest

from statedeck import InvalidArgumentError
from statedeck.masking import MASK
from statedeck.testing import simulate
from tests.runtime.support import accepts, step, workflow

URL = "https://pay.example.com/charges"
SENT = {"method": "POST", "url": URL, "body": {"amount": 120}}


def paying(hours=48, **call):
    command = {"name": "charge", "http": {"url": URL, **(call or {"json": {"amount": "${context.amount}"}})}}
    pay = {"commands": [command], "targetState": "paid", "errorState": "declined"}
    return workflow({"new": accepts(Pay=pay, Lapse=step(to="lapsed", hours=hours))})


def play(definition, step, **context):
    return simulate(definition, {"start": {"context": {"amount": 120, **context}}, "steps": [step]})


@pytest.mark.parametrize("answer", [{"status": 402}, {"ok": False}, {"raises": "No answer"}, {}])
def test_a_step_gives_its_request_however_that_is_answered(answer):
    steps = play(paying(), {"send": "Pay", "mocks": {"commands": {"charge": answer}}}).steps

    assert [each.requests for each in steps] == [[], [{"command": "charge", **SENT}]]


@pytest.mark.parametrize(
    ("call", "body"),
    [({"form": {"n": ["${context.amount}", "a b"]}}, {"n": ["120", "a b"]}), ({"text": "é"}, "é")],
)
def test_a_form_is_given_by_field_and_text_as_it_is(call, body):
    assert play(paying(**call), {"send": "Pay"}).steps[1].requests[0]["body"] == body


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ([SENT], None),
        ([SENT | {"url": f"https://pay.{MASK}/charges", "body": MASK}], None),
        ([SENT | {"url": f"https://pay.{MASK}/refunds"}], "Expected url in the request of"),
        (
            [SENT | {"body": {"amount": 12}}],
            'body.amount in the request of "charge" to be 12, but it is 120.',
        ),
        ([SENT | {"body": {}}], "to be missing, but it is 120."),
        ([SENT | {"query": {"live": "1"}}], "but it is missing."),
        ([], f'Expected no request, but "charge" made one: POST {URL}.'),
        ([SENT, SENT], f"Expected another request, POST {URL}, but it was not made."),
    ],
)
def test_the_requests_must_be_as_expected(expected, words):
    failures = play(paying(), {"send": "Pay", "expect": {"requests": expected}}).failures

    assert [words in each for each in failures] == ([True] if words else [])


def test_a_secret_is_masked_wherever_it_lands_and_can_still_be_expected():
    definition = paying(
        url=URL + "/${context.apiKey}?token=abc",
        headers={"Authorization": "Bearer ${secret.PAY}"},
        json={"note": "${context.apiKey}", "pan": "4111 1111 1111 1111"},
    )

    def sent(*expected):
        expect = {"requests": list(expected)}
        return play(definition, {"send": "Pay", "expect": expect}, apiKey="sk-live-7788")

    request = sent().steps[1].requests[0]
    del request["command"]
    wrong = sent(request | {"body": {"note": "other", "pan": MASK}}).failures

    assert not any(secret in str([request, wrong, sent().failures]) for secret in ("7788", "abc", "4111"))
    assert sent(request).passed and sent(request | {"query": {"token": "abc"}}).passed and wrong


@pytest.mark.parametrize("advance", ["deadline", {"days": 5}])
def test_the_time_that_a_timeout_waited_must_be_as_expected(advance):
    wait = {"advance": advance, "expect": {"state": "lapsed", "waited": {"days": 2}}}

    assert play(paying(48), wait).passed
    assert play(paying(24), wait).failures == [
        "Step 1 (advance): Expected a timeout after 2d, but there was a timeout after 1d."
    ]


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({"requests": [{"url": URL}]}, '"method"'),
        ({"requests": [SENT | {"url": URL + "?a=1"}]}, 'under "query"'),
        ({"waited": "2 days"}, "a duration"),
    ],
)
def test_a_malformed_expectation_is_refused(expect, words):
    with pytest.raises(InvalidArgumentError, match=words):
        play(paying(), {"send": "Pay", "expect": expect})
