"""What an event's `saveAs` keeps shows as labelled fields."""

import pytest

from tests.runtime.support import accepts, workflow
from tests.web.support import words

FIELDS = {
    "amount": {"type": "number", "title": "Amount <net>"},
    "urgent": {"type": "boolean", "title": "Is it urgent?"},
    "note": {"type": "string"},
    "apiKey": {"type": "string", "title": "Their key"},
    "lines": {"type": "array"},
    "unfilled": {"type": "string"},
}
SUBMIT = {"input": {"type": "object", "properties": FIELDS}, "saveAs": "request"}
TYPED = {
    "extra": 1,
    "note": "<b>Soon</b>",
    "urgent": False,
    "amount": 10.1,
    "apiKey": "sk-live-123",
    "lines": [1, 2],
}


@pytest.fixture
def claim(runtime):
    runtime.publish(workflow({"new": accepts(Submit=SUBMIT)}, name="claim"))
    uuid = runtime.create_instance("claim", {"region": "eu"}).uuid
    runtime.trigger_event(uuid, "Submit", TYPED)
    return uuid


def fields(page):
    return list(zip(*(map(words, page.all(f"*[@id='data']//{tag}")) for tag in ("dt", "dd")), strict=True))


def test_they_have_the_labels_and_order_of_the_form_and_are_masked(client, claim):
    page = client.page(f"/instances/{claim}")

    assert fields(page) == [
        ("Amount <net>", "10.1"),
        ("Is it urgent?", "no"),
        ("note", "<b>Soon</b>"),
        ("Their key", "••••"),
        ("lines", "[1,2]"),
        ("extra", "1"),
    ]
    assert [words(each) for each in page.all("*[@id='data']//pre")] == ['{ "region": "eu" }']
    assert "sk-live-123" not in page.text()
    assert ("Their key", "sk-live-123") in fields(client.page(f"/instances/{claim}?reveal=true"))


def test_a_step_shows_them_as_they_were_then(client, runtime, claim):
    first = runtime.get_history(claim)[0].uuid
    runtime.trigger_event(claim, "Submit", {"amount": 3})

    assert fields(client.page(f"/instances/{claim}")) == [("Amount <net>", "3")]
    assert fields(client.page(f"/instances/{claim}?step={first}"))[0] == ("Amount <net>", "10.1")
    assert fields(client.page(f"/instances/{claim}?step=start")) == []


def test_a_value_that_is_no_form_stays_json(client, runtime, claim):
    page = client.page(f"/instances/{runtime.create_instance('claim', {'request': [7]}).uuid}")

    assert (fields(page), words(page.all("*[@id='data']//pre")[0])) == ([], '{ "request": [ 7 ] }')
