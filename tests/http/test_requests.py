"""What is sent, and where."""

import asyncio
import json
import ssl
import subprocess
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from statedeck import ExpressionError, HttpCallError
from statedeck.commands.http_client import exchange
from tests.http.support import SECRET, Service, reply

AWKWARD = 'a/../b?c=d&e#f %41+"é\\ ${secret.PAY}'


def test_a_value_stays_one_value_in_the_path_the_query_a_header_and_the_body(call, service):
    call(
        "/orders/${context.text}/pay?note=${context.text}&rush=${context.n > 1}",
        {"text": AWKWARD, "n": 2**70, "lines": [{"sku": None}]},
        headers={"X-Note": "<${context.text}>"},
        json={"text": "Re: ${context.text}", "n": "${context.n}", "all": ["${context.lines}", 1.5, "$${x}"]},
    )

    (sent,) = service.received
    target = urlsplit(sent.target)
    assert [unquote(segment) for segment in target.path.split("/")] == ["", "orders", AWKWARD, "pay"]
    assert parse_qs(target.query) == {"note": [AWKWARD], "rush": ["true"]}
    assert sent.headers["X-Note"].encode("latin-1").decode() == f"<{AWKWARD}>"
    assert (sent.method, sent.headers["Content-Type"]) == ("POST", "application/json")
    assert json.loads(sent.body) == {
        "text": f"Re: {AWKWARD}",
        "n": 2**70,
        "all": [[{"sku": None}], 1.5, "${x}"],
    }


def test_no_body_differs_from_null_and_a_header_replaces_the_usual_one(call, service):
    call(method="delete")
    call(method="PUT", json=None, headers={"content-TYPE": "application/merge-patch+json"})

    assert [(each.method, each.body, each.headers.get_all("Content-Type")) for each in service.received] == [
        ("DELETE", b"", None),
        ("PUT", b"null", ["application/merge-patch+json"]),
    ]


@pytest.mark.parametrize(
    ("value", "how", "why"),
    [
        ("..", {"path": "/orders/${context.v}/x"}, "would change the path"),
        (".", {"path": "/orders/.${context.v}?a=/"}, "would change the path"),
        ("", {"path": "/orders/${context.v}"}, "would change the path"),
        (None, {"path": "/?a=${context.v}"}, "`context.v` is null"),
        ([1], {"json": "a ${context.v}"}, "`context.v` is a list"),
        ("a\r\nX-Admin: 1", {"headers": {"X-Note": "${context.v}"}}, "holds a line break"),
        ("a" * 20_000, {"headers": {"X-Note": "${context.v}"}}, "over the limit of 16 KB"),
        ("a" * 70_000, {"path": "/${context.v}"}, "URL is too long"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_that_cannot_stand_in_its_place_stops_the_call(call, service, value, how, why):
    with pytest.raises(HttpCallError, match=f'Command "call" did not make its call: .*{why}'):
        call(context={"v": value}, **how)
    assert service.connections == 0


def test_a_missing_key_is_named(call, service):
    with pytest.raises(ExpressionError, match="orderId"):
        call("/${context.orderId}")
    assert service.connections == 0


def test_by_default_no_host_is_allowed(call, service, settings):
    settings.clear()
    with pytest.raises(HttpCallError, match=f"{service.url} is not on the allow-list.*STATEDECK_HTTP_HOSTS"):
        call()
    assert service.connections == 0


def test_a_server_off_the_list_gets_nothing_directly_by_redirect_or_as_a_proxy(
    call, service, stranger, monkeypatch
):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
        monkeypatch.setenv(name, stranger.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    service.answers = [reply(307, Location=stranger.url)]

    for url in (stranger.url, f"{stranger.url}/{service.host}", f"{stranger.url}#@{service.host}/"):
        with pytest.raises(HttpCallError, match="not on the allow-list"):
            call(url=url)
    result, _ = call()

    assert (result.ok, result.code) == (False, "HTTP_307")
    assert "Redirects are not followed" in result.message
    assert (service.connections, stranger.connections) == (1, 0)


def test_a_secret_goes_only_to_its_own_hosts(call, service, stranger, settings):
    settings["http_hosts"].append(stranger.host)
    headers = {"Authorization": "Bearer ${secret.pay}"}

    call(headers=headers)
    with pytest.raises(HttpCallError, match=f'secret "PAY" may not be sent to {stranger.url}'):
        call(url=stranger.url, headers=headers)
    with pytest.raises(HttpCallError, match=r'no secret "MAIL"\. Set STATEDECK_HTTP_SECRET_MAIL'):
        call(headers={"Authorization": "${secret.MAIL}"})

    assert [each.headers["Authorization"] for each in service.received] == [f"Bearer {SECRET}"]
    assert stranger.connections == 0


def test_the_settings_may_come_from_the_environment(call, service, settings, monkeypatch):
    settings.clear()
    monkeypatch.setenv("STATEDECK_HTTP_HOSTS", f" api.example.com, {service.url.upper()}/ ,")
    monkeypatch.setenv("STATEDECK_HTTP_SECRET_PAY", f"{SECRET}\r\n")
    monkeypatch.setenv("STATEDECK_HTTP_HOSTS_PAY", service.host)

    call(headers={"X-Key": "${secret.PAY}"})

    assert service.received[0].headers["X-Key"] == SECRET


def test_a_call_works_from_a_thread_that_runs_an_event_loop(call):
    async def view():
        return call()[0].ok

    assert asyncio.run(view())


def test_a_certificate_must_be_trusted(call, settings, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *options], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    with Service(tls) as service:
        settings["http_hosts"] = [service.host]
        with pytest.raises(HttpCallError, match="CERTIFICATE_VERIFY_FAILED"):
            call(url=service.url)
        assert service.received == []

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(exchange, "_trust", exchange._trust.__wrapped__)  # As in a new process.
        assert call(url=service.url)[0].ok
