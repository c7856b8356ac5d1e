"""Plays an `http` command without a network. The request is built and the answer read as in production."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statedeck.data import JsonObject, encode
from statedeck.definition import HandlerRef, HttpCall
from statedeck.engine import BuiltIns, Context
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.runtime.http import HttpSettings
from statedeck.runtime.http.hosts import Hosts, Origin
from statedeck.runtime.http.secrets import CallFault, Secrets
from statedeck.simulation.requests import describe_request
from statedeck.text import quote

if TYPE_CHECKING:
    import httpx

    from statedeck.runtime.http.exchange import Answer

STATUSES = range(200, 600)


@dataclass(frozen=True)
class HttpResponse:
    """A mock's answer to an `http` command. `body` is any JSON value."""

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

    def send(self, request: "httpx.Request", call: HttpCall) -> "Answer":
        from statedeck.runtime.http.exchange import Answer

        self.requests.append(request)
        return Answer(self.response.status, "application/json", encode(self.response.body).decode())


def request_of(command: HandlerRef, ctx: Context, built_ins: BuiltIns) -> JsonObject:
    """What an `http` command would send, not yet masked. Raises WorkflowError if it could not be made."""
    assert command.http is not None
    try:
        _, request = FakeTransport.of(HttpResponse()).build_request(command, ctx, built_ins)
    except CallFault as fault:
        raise WorkflowError(f"Command {quote(command.name)} cannot make its call: {fault}") from None
    return describe_request(request, command.http)
