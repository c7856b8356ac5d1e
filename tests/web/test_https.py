"""Behind a proxy that ends TLS."""

import re
from ipaddress import ip_network

import httpx
import pytest
from click.testing import CliRunner

from statedeck.cli.serve import serve
from statedeck.operations import audit
from statedeck.operations.access.accounts import Accounts
from statedeck_web import Https, create_app
from tests.support.principals import ADMIN
from tests.support.server import Server, clean_environment
from tests.web.support import PASSWORD, browser_on

PROXIES = (ip_network("192.0.2.0/24"),)
FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9, 203.0.113.5, 203.0.113.1"}


def last_address(runtime):
    return audit.find_entries(runtime, audit.Filter(action="sign_in"), ADMIN).entries[0].detail["address"]


@pytest.mark.parametrize(
    ("https", "peer", "address", "is_secure"),
    [
        (Https(), "192.0.2.1", "192.0.2.1", False),
        (Https(secure_cookies=True), "192.0.2.1", "192.0.2.1", True),
        (Https(PROXIES), "198.51.100.1", "198.51.100.1", False),
        (Https(PROXIES), "192.0.2.1", "203.0.113.1", True),
        (Https(PROXIES, proxy_hops=2), "192.0.2.1", "203.0.113.5", True),
    ],
)
def test_only_a_trusted_proxy_is_believed(runtime, https, peer, address, is_secure):
    Accounts(runtime).add_user("ada", PASSWORD, "viewer", principal=ADMIN)
    browser = browser_on(create_app(runtime, https=https))
    browser.environ_base["REMOTE_ADDR"] = peer
    form = {"csrf_token": browser.csrf_token(), "name": "ada", "password": PASSWORD}

    response = browser.post("/sign-in", data=form, headers=FORWARDED)

    assert ["; Secure" in cookie for cookie in response.headers.getlist("Set-Cookie")] == [is_secure] * 2
    assert (last_address(runtime), response.location) == (address, "/")


def test_a_session_begun_through_a_proxy_on_one_server_works_on_another(tmp_path, runtime, database):
    Accounts(runtime).add_user("ada", PASSWORD, "viewer", principal=ADMIN)
    environment = clean_environment(STATEDECK_TRUSTED_PROXY="192.0.2.0/24, 127.0.0.1", STATEDECK_DB=database)
    public = FORWARDED | {"X-Forwarded-Host": "deck.example", "Origin": "https://deck.example"}

    def cookies_of(response):
        return {"Cookie": "; ".join(f"{name}={value}" for name, value in response.cookies.items())}

    with (
        Server(tmp_path, "--no-worker", environment=environment) as first,
        Server(tmp_path, "--no-worker", environment=environment) as second,
        httpx.Client(headers=public, trust_env=False, timeout=30) as proxy,
    ):
        page = proxy.get(f"{first.url}/sign-in")
        token = re.search(r'name="csrf_token" value="(.*?)"', page.text)[1]
        form = {"csrf_token": token, "name": "ada", "password": PASSWORD}
        entered = proxy.post(f"{second.url}/sign-in", data=form, headers=cookies_of(page))

        assert [cookie.secure for cookie in entered.cookies.jar] == [True, True]
        assert proxy.get(first.url, headers=cookies_of(entered)).status_code == 200
    assert last_address(runtime) == "203.0.113.1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--trusted-proxy nginx", "Give one such as 127.0.0.1"),
        ("--trusted-proxy 127.0.0.1 --no-auth", "take no --trusted-proxy"),
        ("--proxy-hops 2", "only with --trusted-proxy"),
    ],
)
def test_a_proxy_setting_that_cannot_work_is_refused_at_start(options, cause):
    result = CliRunner().invoke(serve, options)

    assert (result.exit_code, cause in result.stderr) == (2, True)
