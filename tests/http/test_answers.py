"""What an answer becomes."""

import base64
import gzip
import html
import itertools
import json
import logging
import re
import socket
import time
import traceback
import zlib
from urllib.parse import quote

import pytest

from statedeck import HttpCallError, limits
from statedeck.runtime import describe_failure
from tests.http.support import SECRET, reply

MOST = limits.HTTP_RESPONSE_BYTES
SIGNED = {"headers": {"Authorization": "Bearer ${secret.PAY}"}}


@pytest.mark.parametrize(
    ("answer", "saved"),
    [
        (reply(201, {"id": 2**70, "b": [None]}), {"id": 2**70, "b": [None]}),
        (reply(200, b'\xef\xbb\xbf{"a": 1}', Content_Type="Application/Hal+JSON; charset=UTF-8"), {"a": 1}),
        (reply(200, b"007", Content_Type="text/plain"), "007"),
        (reply(200, b"caf\xe9", Content_Type="text/plain; charset=iso-8859-1"), "café"),
        (reply(200, b"caf\xc3\xa9", Content_Type="text/plain; charset=nonsense"), "café"),
        (reply(200, gzip.compress(b"packed"), Content_Encoding="gzip"), "packed"),
        (reply(200, zlib.compress(b"packed"), Content_Encoding="deflate"), "packed"),
        (reply(200, b"x" * MOST), "x" * MOST),
        (reply(204), None),
    ],
    ids=itertools.count(),
)
def test_a_success_saves_its_body(call, service, answer, saved):
    service.answers = [answer]
    result, context = call(saveAs="reply")
    assert (result.ok, context) == (True, {"reply": saved})


def test_a_refusal_is_a_failed_result_that_saves_nothing(call, service):
    service.answers = [reply(402, {"reason": "No funds"}), reply(404, b"x" * (MOST + 1))]

    result, context = call(saveAs="reply")

    assert (result.ok, result.code, context) == (False, "HTTP_402", {})
    assert result.message == f"{service.url} answered 402 Payment Required."
    assert result.metadata == {"status": 402, "errorBody": {"reason": "No funds"}}
    assert call()[0].metadata == {"status": 404}


@pytest.mark.parametrize("status", [408, 429, 500, 503, 599])
def test_a_status_that_may_pass_raises(call, service, status):
    service.answers = [reply(status, {"say": "Later", "token": "abcdefgh"})]
    with pytest.raises(HttpCallError, match=f'got {status}.* from {service.url}: .*"Later"') as raised:
        call()
    assert raised.value.status == status and "abcdefgh" not in str(raised.value)


def endless(start, piece, pause=0.0):
    yield start
    while True:
        yield piece
        time.sleep(pause)


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (reply(200, b"x" * (MOST + 1)), "over the limit of 1 MB"),
        (endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 65536), "over the limit of 1 MB"),
        (reply(200, gzip.compress(b"x" * (MOST + 1)), Content_Encoding="gzip"), "over the limit of 1 MB"),
        (reply(200, gzip.compress(b"x" * 100)[:-6], Content_Encoding="gzip"), "not as whole gzip"),
        (reply(200, b"abc", Content_Encoding="br"), "not as whole gzip"),
        (reply(200, b"abc", Content_Type="text/plain; charset=hex"), "character set"),
        (reply(200, b'{"a": NaN}', Content_Type="application/json"), "said to be JSON"),
        (reply(200, b"[" * 50_000 + b"]" * 50_000, Content_Type="application/json"), "said to be JSON"),
        (reply(200, b"whole")[:-2], "hung up early"),
        (b"", "hung up early"),
    ],
    ids=itertools.count(),
)
def test_an_answer_that_cannot_be_saved_raises(call, service, answer, why):
    service.answers = [answer]
    with pytest.raises(HttpCallError, match=why):
        call(saveAs="reply")


def test_a_body_that_is_not_saved_is_not_waited_for(call, service):
    service.answers = [endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x", 0.02)]
    assert call()[0].ok


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_time_limit_is_for_the_whole_call_however_the_answer_trickles(call, service, start):
    service.answers = [endless(start, b"x", 0.02)]
    with pytest.raises(HttpCallError, match=r"no whole answer after 0\.3 s"):
        call(saveAs="reply", timeoutSeconds=0.3)


def test_a_server_that_is_down_raises(call, service):
    service.shutdown()
    service.socket.shutdown(socket.SHUT_RDWR)  # It stops listening, and keeps the port.
    with pytest.raises(HttpCallError, match=f"failed to call {service.url}: it could not connect"):
        call()


ECHOES = [
    SECRET,
    quote(SECRET, safe=""),
    html.escape(SECRET),
    SECRET.replace("/", "\\/"),
    base64.b64encode(SECRET.encode()).decode().rstrip("="),
]


def test_a_secret_that_is_echoed_is_masked_before_it_is_saved(call, service):
    escaped = "".join(f"\\u{ord(letter):04x}" for letter in SECRET)
    service.answers = [
        reply(200, " ".join(ECHOES).encode()),
        reply(200, f'{{"{escaped}": ["Bearer {escaped}"]}}'.encode(), Content_Type="application/json"),
        reply(401, {"detail": f"Bad key {SECRET}"}),
    ]

    assert call(saveAs="reply", **SIGNED)[1] == {"reply": " ".join(["••••"] * len(ECHOES))}
    assert call(saveAs="reply")[1] == {"reply": {"••••": ["Bearer ••••"]}}
    assert call(**SIGNED)[0].metadata["errorBody"] == {"detail": "Bad key ••••"}


def each_sign(form, text=SECRET):
    return re.sub(r"\W", lambda sign: form % ord(sign[0]), text)


ESCAPED = {
    "percent in lower case": each_sign("%%%02x"),
    "percent twice": quote(quote(SECRET, safe=""), safe=""),
    "JSON, as Go writes it": SECRET.replace("&", "\\u0026"),
    "JSON, as .NET writes it": each_sign("\\u%04X"),
    "JSON in JSON": json.dumps(SECRET.replace("/", "\\/"))[1:-1],
    "HTML by number": each_sign("&#%d;"),
    "HTML by hexadecimal number": each_sign("&#x%X;"),
    "HTML by name": html.escape(SECRET).replace("/", "&sol;"),
    "a URL in HTML": html.escape(quote(SECRET, safe="&")),
}


@pytest.mark.parametrize("echo", ESCAPED.values(), ids=ESCAPED)
def test_a_secret_is_masked_however_it_is_escaped_and_the_rest_is_left(call, service, echo):
    service.answers = [reply(200, f"a%20b &lt;{echo}&gt; {echo}\\n".encode())]
    assert call(saveAs="reply", **SIGNED)[1] == {"reply": "a%20b &lt;••••&gt; ••••\\n"}


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("text", ["{}:", "al:{}", "ana:{}", "anna:{}", '{{"key": "{}", "n": 1}}'])
def test_a_secret_is_masked_inside_longer_base64(call, service, settings, encode, text):
    secret = settings["http_secrets"]["PAY"]["value"] = "sk_???>>>_9f8e7d6c"
    echo = encode(text.format(secret).encode()).decode()
    service.answers = [reply(200, [echo, quote(echo, safe="")])]

    plain, escaped = call(saveAs="reply", **SIGNED)[1]["reply"]

    before, after = plain.split("••••")
    assert len(echo) - len(before + after) >= len(secret) * 4 // 3 - 2
    assert escaped == quote(plain, safe="•").replace("%E2%80%A2", "•")


@pytest.mark.parametrize(("pair", "shown"), [("ana:open-sesame", "ana"), ("open-sesame:", "")])
def test_basic_credentials_are_masked_when_the_server_has_decoded_them(call, service, settings, pair, shown):
    settings["http_secrets"]["PAY"]["value"] = base64.b64encode(pair.encode()).decode()
    service.answers = [reply(200, [pair, *pair.split(":")])]
    saved = call(saveAs="reply", headers={"Authorization": "Basic ${secret.PAY}"})[1]["reply"]
    assert sorted(saved) == [shown, "••••", "••••"]


@pytest.mark.parametrize("echo", [SECRET, each_sign("&#%d;")])
@pytest.mark.parametrize("is_the_instances", [False, True])
def test_an_error_that_is_cut_short_keeps_no_part_of_a_secret(
    call, service, settings, echo, is_the_instances
):
    if is_the_instances:
        settings["http_secrets"] = {}
    # A control character takes six in the error, so the cut falls at each place in the secret in turn.
    for padding in range(295, 325):
        service.answers = [reply(500, b"\x01" * padding + echo.encode() + b"\x01" * 40)]
        with pytest.raises(HttpCallError) as raised:
            call(context={"apiKey": SECRET} if is_the_instances else None)
        text = describe_failure(raised.value)
        assert len(text) == limits.ERROR_TEXT_LENGTH and "sk_" not in text


def test_a_secret_of_digits_is_masked_as_a_number_too(call, service, settings):
    settings["http_secrets"]["PAY"]["value"] = "90210447"
    service.answers = [reply(200, [90210447, 7, True])]
    assert call(saveAs="reply", **SIGNED)[1] == {"reply": ["••••", 7, True]}


@pytest.mark.parametrize(
    "answer",
    [
        reply(500, json.dumps(SECRET).encode(), X_Echo=SECRET),
        f"HTTP/1.1 503 {SECRET}\r\n\r\n".encode(),
        f"{SECRET}\r\n\r\n".encode(),
        reply(200, b"abc", Content_Encoding=SECRET),
    ],
    ids=itertools.count(),
)
def test_no_error_or_log_quotes_a_secret(call, service, caplog, answer):
    caplog.set_level(logging.DEBUG)
    service.answers = [answer]

    with pytest.raises(HttpCallError) as raised:
        call(saveAs="reply", **SIGNED)

    assert raised.value.__context__ is None
    assert "9f8e" not in "".join(traceback.format_exception(raised.value)) + caplog.text
