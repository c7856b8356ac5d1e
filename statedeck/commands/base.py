"""What every command type extends, and what it is given when it runs."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol, cast

from statedeck.commands.http_client import HttpResponse, HttpSettings
from statedeck.data import JsonObject
from statedeck.definition import CommandConfig, Finding, HandlerRef
from statedeck.definition.command_types import MissingType, why_missing
from statedeck.definition.hashing import canonical_json
from statedeck.engine import BuiltIns, CommandOutput, Context, Values
from statedeck.errors import WorkflowError
from statedeck.masking import Masker
from statedeck.records import CommandResult
from statedeck.text import quote

Result = CommandResult | CommandOutput | None


class Attempt(NamedTuple):
    """One try of a call to a service. Every try of that call has the same `key`."""

    key: str
    # The service may still be working on an earlier try.
    is_repeat: bool
    # The service may have acted on another request under this key.
    has_changed: bool
    # Call it with the server, its status and whether it refused, once the request may have reached it.
    note: Callable[[str, int | None, bool], None]


class Deployment(NamedTuple):
    """What a definition's needs are checked against. `workflows` gives the names that can be started."""

    http: HttpSettings
    workflows: Callable[[], Collection[str]]


class Host(Protocol):
    """What the runtime does for the commands of one run."""

    @property
    def http(self) -> HttpSettings: ...

    @property
    def masker(self) -> Masker: ...

    def attempt(self, command_name: str, request_digest: str, ctx: Context) -> Attempt: ...

    def require_workflow(self, name: str) -> None:
        """Raises unless an instance of it can be started."""

    def generation(self) -> int:
        """How many ancestors the instance has."""


class Invocation(Values):
    """One run of one command."""

    def __init__(self, command: HandlerRef, ctx: Context, built_ins: BuiltIns, host: Host) -> None:
        super().__init__(command.name, ctx, built_ins)
        self.host = host
        self.has_attempted = False
        # What a fake would have sent, for a spy to show.
        self.sent: Any = None
        self._config = runnable(command)

    def attempt(self, request: bytes) -> Attempt:
        """At most once. `request` tells this call from another, and leaves out credentials, which rotate."""
        self.has_attempted = True
        return self.host.attempt(self.name, hashlib.blake2b(request, digest_size=16).hexdigest(), self.ctx)

    @cached_property
    def idempotency_key(self) -> str:
        """The same for every try of this command. Read it before the command writes to the context."""
        attempt = self.attempt(canonical_json(self._config.request(self)))
        attempt.note(self._config.describe(), None, False)
        return attempt.key

    def save(self, answer: object) -> None:
        """Puts it under the key that the config's ContextKey field names, if that is given."""
        if (key := self._config.answer_key) is not None:
            self.ctx.context[key] = answer


@dataclass(frozen=True)
class CommandType(CommandConfig):
    """A subclass is a frozen dataclass, and each of its instances is the config of one command."""

    def run(self, call: Invocation) -> Result:
        """As a Python command does: None is success, a result may be "not ok", and raising is a fault."""
        raise NotImplementedError

    def fake(self, call: Invocation, answer: HttpResponse) -> Result:
        """A simulation or a test runs this in place of a `run` that calls out, with the service's answer."""
        call.sent, code = self.request(call), str(answer.status)
        if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise ConnectionError(f"A simulated fault, with the status {code}")
        if answer.status >= HTTPStatus.MULTIPLE_CHOICES:
            return CommandResult(ok=False, code=code)
        call.save(answer.body)
        return None

    def request(self, values: Values) -> JsonObject:
        """What it would send, not yet masked. A simulation shows it, and a scenario and a replay compare it.

        It has the parts of an HTTP request: a `method`, a `url`, and any of `query`, `headers` and `body`.
        """
        given = [(each, getattr(self, each.name)) for each in self.config_fields()]
        given = [(each, value) for each, value in given if value is not None and each.kind != "context key"]
        return {
            "method": self.about.key.upper(),
            "url": next((value for each, value in given if each.kind == "connection"), self.about.key),
            "body": {each.key: values.fill(value) for each, value in given if each.kind != "connection"},
        }

    @property
    def allow_listed_host(self) -> str | None:
        """The host that it calls, if only the allow-list lets it. A test lets no other type call out."""
        return None

    def unmet_needs(self, deployment: Deployment) -> Iterator[Finding]:
        """Warnings about what this deployment lacks, which may still come before the command is run."""
        yield from ()


@dataclass(frozen=True)
class PureCommandType(CommandType):
    """One that only works out values for the context. A simulation and a replay run it as it is."""

    is_pure = True

    def changes(self, values: Values) -> JsonObject:
        """The keys to write, with their values."""
        raise NotImplementedError

    def run(self, call: Invocation) -> None:
        call.ctx.context.update(self.changes(call))


def runnable(command: HandlerRef) -> CommandType:
    """The config of a built-in command. Raises WorkflowError if this process lacks its type."""
    if isinstance(command.config, MissingType):
        raise WorkflowError(f"Command {quote(command.name)} cannot run. {why_missing(command.config.key)}")
    return cast(CommandType, command.config)
