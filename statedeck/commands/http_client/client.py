"""A deployment's HTTP settings: what may be called, with which secrets, over which connections."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from statedeck.commands.http_client.connections import Connections
from statedeck.commands.http_client.hosts import DEFAULT_PORTS, Hosts, Origin
from statedeck.commands.http_client.replies import Reply
from statedeck.commands.http_client.secrets import CallFault, Secrets

if TYPE_CHECKING:
    import httpx

HOSTS_VARIABLE = "STATEDECK_HTTP_HOSTS"


@dataclass(frozen=True)
class HttpSettings:
    hosts: Hosts
    secrets: Secrets
    connections: Connections = field(default_factory=Connections, init=False, repr=False, compare=False)

    def send(self, request: "httpx.Request", seconds: float, wants_body: bool) -> Reply:
        """The only step that uses the network."""
        return self.connections.send(request, seconds, wants_body)

    def allowed(self, address: str) -> "tuple[Origin, httpx.URL]":
        """Raises CallFault unless the address is on the allow-list."""
        import httpx

        try:
            url = httpx.URL(address)
        except (httpx.InvalidURL, UnicodeError):
            raise CallFault("its URL is too long, or its host is malformed.") from None
        # From the very object that is sent, so that no two parsers can disagree about the host.
        origin = Origin(url.scheme, url.raw_host.decode().lower(), url.port or DEFAULT_PORTS[url.scheme])
        if not self.hosts.allow(origin):
            raise CallFault(
                f"{origin} is not on the allow-list. If workflows may call it, add it to {HOSTS_VARIABLE}, "
                "or to the Runtime's http_hosts."
            )
        return origin, url
