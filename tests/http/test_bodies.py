"""What a call sends as its body, and how the body of an answer is read."""

from urllib.parse import parse_qsl

import pytest

from statedeck import HttpCallError
from tests.http.support import reply


def test_a_form_is_sent_url_encoded(call, service):
    call(context={"to": "+1 555&x=é", "n": 2}, form={"to": "${context.to}", "tag": ["a", "n${context.n}"]})

    (request,) = service.received
    assert (request.method, request.headers["Content-Type"]) == ("POST", "application/x-www-form-urlencoded")
    assert parse_qsl(request.body.decode()) == [("to", "+1 555&x=é"), ("tag", "a"), ("tag", "n2")]


@pytest.mark.parametrize(
    ("given", "sent", "body"),
    [
        (None, "text/plain; charset=utf-8", "Hi <é&>"),
        ("application/soap+xml", "application/soap+xml", "Hi &lt;é&amp;&gt;"),
        ("text/html", "text/html", "Hi &lt;é&amp;&gt;"),
        ("application/x-www-form-urlencoded", "application/x-www-form-urlencoded", "Hi %3C%C3%A9%26%3E"),
    ],
)
def test_a_value_in_a_text_body_stays_a_value(call, service, given, sent, body):
    headers = {"content-type": given} if given else {}

    call(context={"name": "<é&>"}, text="Hi ${context.name}", headers=headers)

    (request,) = service.received
    assert (request.headers["Content-Type"], request.body.decode()) == (sent, body)


def test_a_value_in_json_that_is_written_as_text_stays_inside_its_string(call, service):
    headers = {"Content-Type": "application/x-ndjson"}

    call(context={"name": 'a"\nb'}, text='{"name": "${context.name}"}', headers=headers)

    assert service.received[0].body == rb'{"name": "a\"\nb"}'


@pytest.mark.parametrize("kind", ["application/x-amz-json-1.1", "application/problem+json", "text/json"])
def test_any_kind_of_json_is_read_as_json(call, service, kind):
    service.answers = [reply(200, b'{"id": 1}', Content_Type=kind)]

    assert call(saveAs="answer")[1] == {"answer": {"id": 1}}


@pytest.mark.parametrize("kind", ["application/x-ndjson", "application/jsonl", "application/json-seq"])
def test_lines_of_json_are_text(call, service, kind):
    service.answers = [reply(200, b"{}\n{}", Content_Type=kind)]

    assert call(saveAs="answer")[1] == {"answer": "{}\n{}"}


@pytest.mark.parametrize(
    "kind", ["text/plain", "application/pdf", "application/json", "text/plain; charset=x-9"]
)
def test_an_answer_that_cannot_be_decoded_is_not_saved(call, service, kind):
    service.answers = [reply(200, '"Müller"'.encode("latin-1"), Content_Type=kind)]

    with pytest.raises(HttpCallError, match=r"got 200 OK from .*: its body is not text in"):
        call(saveAs="answer")
