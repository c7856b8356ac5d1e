"""The lists are only asked here. Nothing is called."""

import subprocess
import sys

import pytest

from statedeck import InvalidArgumentError
from statedeck.commands.http_client import http_settings
from statedeck.commands.http_client.hosts import Origin
from tests.http.support import SECRET


@pytest.mark.parametrize(
    ("entry", "origin", "is_allowed"),
    [
        (" API.Example.com ", ("https", "api.example.com", 443), True),
        ("api.example.com", ("http", "api.example.com", 80), False),
        ("api.example.com", ("https", "api.example.com", 8443), False),
        ("api.example.com", ("https", "api.example.com.other.test", 443), False),
        ("api.example.com:8443", ("https", "api.example.com", 8443), True),
        ("api.example.com:8443", ("http", "api.example.com", 8443), False),
        ("http://billing:8080/", ("http", "billing", 8080), True),
        ("*.example.com", ("https", "a.b.example.com", 443), True),
        ("*.example.com", ("https", "example.com", 443), False),
        ("*.example.com", ("https", "badexample.com", 443), False),
        ("*.example.com", ("https", "other.test%00.example.com", 443), False),
        ("localhost:8000", ("http", "localhost", 8000), True),
        ("localhost", ("http", "localhost", 8000), False),
        ("[::1]:8000", ("http", "::1", 8000), True),
    ],
)
def test_an_entry_allows_its_own_scheme_host_and_port(entry, origin, is_allowed):
    assert http_settings([entry]).hosts.allow(Origin(*origin)) is is_allowed


@pytest.mark.parametrize(
    ("hosts", "secrets", "why"),
    [
        ("api.example.com", {}, "http_hosts must be a list"),
        (["*"], {}, r'"\*", which is not a host'),
        (["*.0.0.1"], {}, "not for addresses"),
        (["https://api.example.com/v1"], {}, "with no path"),
        (["example.com:70000"], {}, "not a host"),
        ([None], {}, "not a host"),
        ([f"https://me:{SECRET}@example.com"], {}, "an entry with @ in it"),
        ([], {"PAY": SECRET}, r'http_secrets\["PAY"\] must be \{"value"'),
        ([], {"PAY": {"value": SECRET, "hosts": []}}, "bound to no host"),
        ([], {"PAY": {"value": None, "hosts": ["a.test"]}}, "one line of ASCII"),
        ([], {"PAY": {"value": f"{SECRET}\nmore", "hosts": ["a.test"]}}, "one line of ASCII"),
        ([], {"pay-key": {"value": SECRET, "hosts": ["a.test"]}}, "only letters, digits and underscores"),
    ],
)
def test_a_bad_setting_is_refused_without_quoting_a_secret(hosts, secrets, why):
    with pytest.raises(InvalidArgumentError, match=why) as raised:
        http_settings(hosts, secrets)
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize(
    ("variable", "value", "why"),
    [
        ("STATEDECK_HTTP_SECRET_PAY", SECRET, "bound to no host.*STATEDECK_HTTP_HOSTS_PAY"),
        ("STATEDECK_HTTP_HOST", "a.test", 'Did you mean "STATEDECK_HTTP_HOSTS"'),
        ("STATEDECK_HTTP_HOSTS", "a.test;b.test", "STATEDECK_HTTP_HOSTS has .* not a host"),
    ],
)
def test_a_bad_variable_is_named_unless_arguments_take_its_place(monkeypatch, variable, value, why):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidArgumentError, match=why):
        http_settings()
    assert http_settings([], {}).hosts == ()


def test_httpx_is_not_imported_until_a_call_is_made():
    code = "import sys, statedeck as s; s.Runtime(s.MemoryStore()); print('httpx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
