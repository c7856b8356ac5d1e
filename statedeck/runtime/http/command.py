"""Runs an `http` command: checks where it goes, sends it, and turns the answer into a result.

A call that raises may still have reached the server, which can tell a repeat by its Idempotency-Key.
httpx is imported at the first call, since most processes make none.
"""

import hashlib
import re
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, decode, encode, snapshot
from statedeck.definition import HandlerRef, HttpCall
from statedeck.definition.model import FORM_MEDIA_TYPE
from statedeck.engine import BuiltIns, Context
from statedeck.errors import HttpCallError
from statedeck.masking import Masker
from statedeck.records import CommandResult
from statedeck.runtime.http.connections import Connections
from statedeck.runtime.http.filling import Filler
from statedeck.runtime.http.hosts import DEFAULT_PORTS, Hosts, Origin
from statedeck.runtime.http.secrets import CallFault, NotConnected, Secrets
from statedeck.runtime.idempotency import IdempotencyScope
from statedeck.text import printable

if TYPE_CHECKING:
    import httpx

    from statedeck.runtime.http.exchange import Answer

HOSTS_VARIABLE = "STATEDECK_HTTP_HOSTS"

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_WORTH_RETRYING = (408, 429, *range(500, 600))
# How services refuse a key that they have seen with another request. The IETF's draft says 422.
_KEY_REUSED = (400, 422)
# Such as application/problem+json and application/x-amz-json-1.1, but not lines of JSON.
_JSON_MEDIA_TYPE = re.compile(r".*[/+-]json(-[0-9.]+)?")
# The body of a failure is kept whole or not at all: a secret that was cut in two could not be masked later.
_QUOTED_BODY_BYTES = 1_000


@dataclass(frozen=True)
class HttpSettings:
    hosts: Hosts
    secrets: Secrets
    connections: Connections = field(default_factory=Connections, init=False, repr=False, compare=False)

    def call(
        self, ref: HandlerRef, ctx: Context, built_ins: BuiltIns, scope: IdempotencyScope, masker: Masker
    ) -> CommandResult:
        """Raises HttpCallError if the call cannot be made, or if trying again might go better."""
        call = ref.http
        assert call is not None
        what, status = "did not make its call", None
        try:
            origin, request = self.build_request(ref, ctx, built_ins)
            what = f"failed to call {origin}"
            sent, is_repeat = scope.next_call(ref.name, _digest(request), ctx)
            request.headers["Idempotency-Key"] = sent.key
            try:
                answer = self.send(request, call)
            except CallFault as fault:
                if not isinstance(fault, NotConnected):
                    scope.note(sent, str(origin), None)
                raise
            what, status = f"got {_status_line(answer.status)} from {origin}", answer.status
            is_still_running = is_repeat and status == HTTPStatus.CONFLICT
            is_refused = 300 <= status < 500 and status not in _WORTH_RETRYING and not is_still_running
            scope.note(sent, str(origin), status, is_refused)
            if is_still_running:
                raise CallFault("it may be still working on the earlier attempt with this Idempotency-Key.")
            if status in _KEY_REUSED and scope.has_changed(sent):
                raise CallFault(
                    "its request differs from an earlier attempt with this Idempotency-Key, which may have "
                    "succeeded. Ask the service, or send the event with the same data as then."
                )
            return self._result(call, ctx, origin, answer, masker)
        except CallFault as fault:
            why = printable(self.secrets.hide(str(fault)))
        # Out here, so that it has no link to an exception whose text was not masked.
        raise HttpCallError(ctx.instance_uuid, ref.name, f"{what}: {why}" if why else f"{what}.", status)

    def send(self, request: "httpx.Request", call: HttpCall) -> "Answer":
        """The only step that uses the network, which the test kit replaces."""
        return self.connections.send(request, call.timeout_seconds, wants_body=call.save_as is not None)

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

    def build_request(
        self, ref: HandlerRef, ctx: Context, built_ins: BuiltIns
    ) -> "tuple[Origin, httpx.Request]":
        """As it is sent, but for its Idempotency-Key. Raises CallFault if it cannot be made."""
        import httpx

        call = ref.http
        assert call is not None
        filler = Filler(lambda expression: built_ins.value(ref.name, expression, ctx))
        origin, url = self.allowed(filler.url(call.url))
        headers = {
            b"user-agent": b"Statedeck",
            b"accept": b"application/json, */*;q=0.5",
            b"accept-encoding": b"gzip",
        }
        for name, template in call.headers:
            value = filler.header(name, template, lambda secret: self.secrets.value_for(secret, origin))
            headers[name.lower().encode()] = value
        body = None
        if call.has_json:
            headers.setdefault(b"content-type", b"application/json")
            body = filler.json(call.json)
        elif call.form is not None:
            headers.setdefault(b"content-type", FORM_MEDIA_TYPE.encode())
            body = filler.form(call.form)
        elif call.text is not None:
            body = filler.text(
                call.text, headers.setdefault(b"content-type", b"text/plain; charset=utf-8").decode()
            )
        if body and len(body) > limits.REQUEST_BYTES:
            raise CallFault(f"its body is over the limit of {limits.in_megabytes(limits.REQUEST_BYTES)}.")
        usual_case = {name.title(): value for name, value in headers.items()}
        return origin, httpx.Request(call.method, url, headers=usual_case, content=body)

    def _result(
        self, call: HttpCall, ctx: Context, origin: Origin, answer: "Answer", masker: Masker
    ) -> CommandResult:
        code = f"HTTP_{answer.status}"
        metadata: JsonObject = {"status": answer.status}
        if 200 <= answer.status < 300:
            if call.save_as is not None:
                ctx.context[call.save_as] = self._body_of(answer)
            return CommandResult(ok=True, code=code, metadata=metadata)
        body = self._short_body_of(answer)
        if answer.status in _WORTH_RETRYING:
            raise CallFault("" if body is None else encode(masker.mask(body)).decode())
        if body is not None:
            metadata["errorBody"] = body
        note = " Redirects are not followed." if 300 <= answer.status < 400 else ""
        message = f"{origin} answered {_status_line(answer.status)}.{note}"
        return CommandResult(ok=False, code=code, message=message, metadata=metadata)

    def _body_of(self, answer: "Answer") -> Any:
        """JSON if the server says so, else text, and null if there is none."""
        if answer.text is None:
            raise CallFault(answer.unreadable)
        if not answer.text.strip():
            return None
        if not _JSON_MEDIA_TYPE.fullmatch(answer.media_type):
            return self.secrets.hide(answer.text)
        try:
            return self.secrets.hide(snapshot(decode(answer.text))[1])
        except (ValueError, RecursionError, NotJsonError):
            raise CallFault("its body is said to be JSON, but is malformed or nested too deep.") from None

    def _short_body_of(self, answer: "Answer") -> Any:
        if answer.text is None or len(answer.text.encode(errors="replace")) > _QUOTED_BODY_BYTES:
            return None
        try:
            return self._body_of(answer)
        except CallFault:
            return None


def _digest(request: "httpx.Request") -> str:
    """Without its headers, so that a rotated secret does not make it another request."""
    return hashlib.blake2b(
        f"{request.method} {request.url} ".encode() + request.content, digest_size=16
    ).hexdigest()


def _status_line(status: int) -> str:
    """In the standard's words and not the server's, which could be anything."""
    return f"{status} {_PHRASES.get(status, '')}".rstrip()
