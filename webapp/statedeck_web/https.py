"""Running behind a proxy that ends TLS."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix


@dataclass(frozen=True)
class Https:
    """By default no `X-Forwarded-` header is believed, since any client can send one."""

    trusted_proxies: tuple[ipaddress.IPv4Network | ipaddress.IPv6Network, ...] = ()
    proxy_hops: int = 1
    secure_cookies: bool = False

    def trusts(self, peer: str) -> bool:
        try:
            address = ipaddress.ip_address(peer)
        except ValueError:  # A Unix socket has none.
            return False
        return any(address in network for network in self.trusted_proxies)

    def apply_to(self, app: Flask) -> None:
        app.config["SESSION_COOKIE_SECURE"] = self.secure_cookies
        app.session_interface = _SecureOverHttps()
        if not self.trusted_proxies:
            return
        direct = app.wsgi_app
        # Each proxy adds to the list of addresses, but replaces the scheme and the host.
        forwarded = ProxyFix(direct, x_for=self.proxy_hops, x_proto=1, x_host=1)

        def choose(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            chosen = forwarded if self.trusts(environ.get("REMOTE_ADDR", "")) else direct
            return chosen(environ, start_response)

        app.wsgi_app = choose  # type: ignore[method-assign]


class _SecureOverHttps(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        # A program sends no cookie, and Flask would build a signer before it looked for one.
        has_cookies = "HTTP_COOKIE" in request.environ
        return super().open_session(app, request) if has_cookies else self.session_class()

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or super().get_cookie_secure(app)
