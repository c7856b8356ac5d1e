"""Answers an `http` command without a network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statedeck.commands.http_client.client import HttpSettings
from statedeck.commands.http_client.hosts import Hosts, Origin
from statedeck.commands.http_client.replies import Reply
from statedeck.commands.http_client.secrets import Secrets
from statedeck.data import encode
from statedeck.errors import InvalidArgumentError

if TYPE_CHECKING:
    import httpx

STATUSES = range(200, 600)


@dataclass(frozen=True)
class HttpResponse:
    """A mock's answer to a built-in command that calls a service. `body` is any JSON value."""

    status: int = 200
    body: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.status, int) or self.status not in STATUSES:
            raise InvalidArgumentError("An HttpResponse's status must be a whole number from 200 to 599.")


class _AnyHost(Hosts):
    def allow(self, origin: Origin) -> bool:
        return True


class _PlaceholderSecrets(Secrets):
    def value_for(self, name: str, origin: Origin) -> str:
        return f"<{name}>"


@dataclass(frozen=True)
class FakeTransport(HttpSettings):
    """Gives `response` to whatever is asked, and keeps the `requests`."""

    response: HttpResponse
    requests: "list[httpx.Request]"

    @classmethod
    def of(cls, response: HttpResponse) -> "FakeTransport":
        return cls(_AnyHost(), _PlaceholderSecrets({}), response, [])

    def send(self, request: "httpx.Request", seconds: float, wants_body: bool) -> Reply:
        self.requests.append(request)
        return Reply(self.response.status, "application/json", encode(self.response.body).decode())
