"""`http`: calls a service. A definition is user input, so the deployment decides what it may reach.

A call that raises may still have reached the server, which can tell a repeat by its Idempotency-Key.
httpx is imported at the first call, since most processes make none.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import parse_qs, urlencode

from statedeck import limits
from statedeck.commands import (
    About,
    Attempt,
    CommandType,
    ContextKey,
    Deployment,
    Field,
    FormTemplate,
    Invocation,
    JsonTemplate,
    Seconds,
    Template,
    Values,
)
from statedeck.commands.http_client import FakeTransport, HttpResponse, HttpSettings, filling, syntax
from statedeck.commands.http_client.hosts import Origin
from statedeck.commands.http_client.replies import Reply, body_of, short_body_of
from statedeck.commands.http_client.secrets import CallFault, NotConnected
from statedeck.commands.http_client.syntax import FORM_MEDIA_TYPE
from statedeck.data import JsonObject, decode, encode
from statedeck.definition import Finding
from statedeck.definition.expressions import Fault
from statedeck.errors import HttpCallError, WorkflowError
from statedeck.records import CommandResult
from statedeck.text import printable, quote, shorten

if TYPE_CHECKING:
    import httpx

_WITHOUT_BODY = ("GET", "HEAD")
_CREDENTIAL_HEADER = re.compile(r"authorization|(^|[-_])(api[-_]?key|token|secret|password)$", re.IGNORECASE)
_WORTH_RETRYING = (408, 429, *range(500, 600))
# How services refuse a key that they have seen with another request. The IETF's draft says 422.
_KEY_REUSED = (400, 422)


@dataclass(frozen=True, kw_only=True)
class Http(CommandType):
    about = About(
        "http",
        "Call a service",
        "Built in: an HTTP request to a host that this server allows.",
        noun="call",
        subject="An HTTP call",
        example={"method": "POST", "url": ""},
    )

    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"] | None,
        Field("Method", "Left out, it is POST if there is a body, and otherwise GET.", phrase=""),
    ] = None
    url: Annotated[
        Template,
        Field(
            "URL",
            "After the host, it may hold ${expression}.",
            note="with ${expression} after the host",
            placeholder="https://api.example.com/orders/${context.id}",
            noun="URL",
            phrase="",
            trimmed=True,
            pattern=r"^\s*[Hh][Tt][Tt][Pp][Ss]?://",
            check=syntax.url_fault,
        ),
    ]
    headers: Annotated[
        Mapping[str, Template],
        Field(
            "Headers",
            "Values may hold ${expression} and ${secret.NAME}.",
            entry="Header",
            key_placeholder="name",
            placeholder="Bearer ${secret.NAME}",
            hint="Write a credential as ${secret.NAME}. The server keeps its value.",
            folded=True,
            takes_secrets=True,
            check=syntax.header_value_fault,
        ),
    ] = field(default_factory=dict)
    json: Annotated[
        JsonTemplate | None,
        Field(
            "Body",
            "A body that is sent as JSON. Its texts may hold ${expression}.",
            note="JSON",
            placeholder='{"total": "${context.total}"}',
            noun="body",
            body="JSON",
        ),
    ] = None
    form: Annotated[
        FormTemplate | None,
        Field(
            "Form field",
            "A URL-encoded body. Its texts may hold ${expression}, and a list repeats a name.",
            key_placeholder="name",
            placeholder="${context.total}",
            noun="form body",
            body="Form fields, URL-encoded",
        ),
    ] = None
    text: Annotated[
        Template | None,
        Field(
            "Body",
            "A body that is sent as it is. It may hold ${expression}.",
            note="text",
            placeholder="Order ${context.id} is on its way",
            noun="text body",
            body="Text, just as it is",
            multiline=True,
        ),
    ] = None
    timeout_seconds: Annotated[
        Seconds,
        Field(
            "Time limit",
            "How long the call may take.",
            note="seconds",
            noun="time limit in seconds",
            phrase="",
            most=limits.HTTP_SECONDS,
        ),
    ] = Seconds(30)  # noqa: RUF009
    save_as: Annotated[
        ContextKey | None,
        Field(
            "Save the response as",
            "The context key that gets the response.",
            note="a context key",
            placeholder="Not saved",
            noun="key for the answer",
            phrase="answer saved as",
        ),
    ] = None

    @property
    def verb(self) -> str:
        return self.method or ("POST" if self.json or self.form or self.text else "GET")

    @property
    def host(self) -> str:
        """With its port, if the URL gives one. Validation sees to it that this is written out."""
        return re.split("[/?#]", self.url.text.partition("://")[2], maxsplit=1)[0]

    @property
    def allow_listed_host(self) -> str:
        return self.host

    def describe(self) -> str:
        return f"{self.verb} {self.host}".rstrip()

    def summarize(self) -> str:
        return f"{self.verb} {shorten(self.url.text)}"

    @classmethod
    def layout(cls, written: JsonObject) -> Sequence[Sequence[Field]]:
        method, url, headers, *bodies, seconds, save_as = cls.config_fields()
        has_body = any(each.key in written for each in bodies)
        method = replace(method, default="POST" if has_body else "GET")
        takes_body = has_body or (_method_in(written) or "GET") not in _WITHOUT_BODY
        return [[url], [method, seconds], *[bodies] * takes_body, [save_as], [headers]]

    # Checking

    @classmethod
    def shape_errors(cls, written: JsonObject) -> Iterator[Finding]:
        if isinstance(headers := written.get("headers"), dict):
            yield from (Finding(("headers", name), why) for name, why in syntax.header_name_faults(headers))
        bodies = [each.key for each in cls.config_fields() if each.body and each.key in written]
        if len(bodies) == 1 and (method := _method_in(written)) in _WITHOUT_BODY:
            yield Finding((bodies[0],), f"A {method} has no body. Remove {quote(bodies[0])}, or use POST.")

    def check(self) -> Iterator[Finding]:
        header = next((value for name, value in self.headers.items() if name.lower() == "content-type"), None)
        if header is None or header.parts != (header.text,):
            return
        media_type = syntax.media_type_in(header.text)
        if self.json is not None and "json" not in media_type:
            instead = "form" if media_type == FORM_MEDIA_TYPE else "text"
            message = (
                f"This body is sent as JSON, but the Content-Type header calls it {quote(media_type)}. "
                f'Use "{instead}" in place of "json", or remove the header.'
            )
            yield Finding(("json",), message, code="mislabelled-body", suggestion=instead)
        if self.form is not None and media_type != FORM_MEDIA_TYPE:
            message = (
                f"A form is sent URL-encoded, but the Content-Type header calls it {quote(media_type)}. "
                'Remove the header, or write the body out as "text".'
            )
            yield Finding(("form",), message, code="mislabelled-body")

    def warnings(self) -> Iterator[Finding]:
        for name, value in self.headers.items():
            if _CREDENTIAL_HEADER.search(name) and value.parts == (value.text,):
                message = (
                    "Everyone who can see this workflow can read this value. "
                    "Write ${secret.NAME}, and give the server STATEDECK_HTTP_SECRET_NAME."
                )
                yield Finding(("headers", name), message, code="written-credential")

    def unmet_needs(self, deployment: Deployment) -> Iterator[Finding]:
        if not self.host:  # Its URL has an error.
            return
        place: tuple[str, ...] = ("url",)
        try:
            origin, _ = deployment.http.allowed(str(self.url.parts[0]))
            for name, value in self.headers.items():
                place = ("headers", name)
                for secret in value.secrets:
                    deployment.http.secrets.value_for(secret.name, origin)
        except CallFault as fault:
            yield Finding(place, f"This call would be refused: {fault}", code="refused-call")

    # Running

    def run(self, call: Invocation) -> CommandResult:
        """Raises HttpCallError if the call cannot be made, or if trying again might go better."""
        return self._call(call, call.host.http)

    def fake(self, call: Invocation, answer: HttpResponse) -> CommandResult:
        """The request is built, and the answer read, as in production."""
        transport = FakeTransport.of(answer)
        try:
            return self._call(call, transport)
        finally:
            call.sent = next(iter(transport.requests), None)

    def request(self, values: Values) -> JsonObject:
        """Of the headers, only those that the definition writes.

        The query and a form are given by field, so that a secret among them is known by its key.
        """
        try:
            _, request = self._build(values, FakeTransport.of(HttpResponse()))
        except (CallFault, Fault) as fault:
            raise WorkflowError(f"Command {quote(values.name)} cannot make its call: {fault}") from None
        described: JsonObject = {"method": request.method, "url": str(request.url.copy_with(query=None))}
        if request.url.query:
            described["query"] = _by_name(request.url.query)
        if self.headers:
            described["headers"] = {name.title(): request.headers[name] for name in self.headers}
        if self.json or self.form or self.text:
            read = decode if self.json else _by_name if self.form else bytes.decode
            described["body"] = read(request.content)
        return described

    def _call(self, call: Invocation, settings: HttpSettings) -> CommandResult:
        what, reply = "did not make its call", None
        try:
            origin, request = self._build(call, settings)
            what = f"failed to call {origin}"
            attempt = call.attempt(f"{request.method} {request.url} ".encode() + request.content)
            request.headers["Idempotency-Key"] = attempt.key
            try:
                reply = settings.send(request, self.timeout_seconds, wants_body=self.save_as is not None)
            except CallFault as fault:
                if not isinstance(fault, NotConnected):
                    attempt.note(str(origin), None, False)
                raise
            what = f"got {reply.status_line} from {origin}"
            _note(attempt, origin, reply.status)
            return self._result(call, settings, origin, reply)
        except (CallFault, Fault) as fault:
            why = printable(settings.secrets.hide(str(fault)))
        # Out here, so that it has no link to an exception whose text was not masked.
        status, wait = (reply.status, reply.retry_after(call.ctx.now)) if reply else (None, None)
        what = f"{what}: {why}" if why else f"{what}."
        raise HttpCallError(call.ctx.instance_uuid, call.name, what, status, wait)

    def _build(self, values: Values, settings: HttpSettings) -> "tuple[Origin, httpx.Request]":
        """As it is sent, but for its Idempotency-Key. Raises CallFault or Fault if it cannot be made."""
        import httpx

        origin, url = settings.allowed(filling.url(self.url, values.value))
        headers = {
            b"user-agent": b"Statedeck",
            b"accept": b"application/json, */*;q=0.5",
            b"accept-encoding": b"gzip",
        }
        for name, template in self.headers.items():
            headers[name.lower().encode()] = filling.header(
                name, template, values.value, lambda secret: settings.secrets.value_for(secret, origin)
            )
        body = None
        if self.json is not None:
            headers.setdefault(b"content-type", b"application/json")
            body = encode(self.json.fill(values.value))
        elif self.form is not None:
            headers.setdefault(b"content-type", FORM_MEDIA_TYPE.encode())
            body = urlencode(self.form.fill(values.value)).encode()
        elif self.text is not None:
            content_type = headers.setdefault(b"content-type", b"text/plain; charset=utf-8").decode()
            body = self.text.fill(values.value, filling.escape_for(content_type)).encode()
        if body and len(body) > limits.REQUEST_BYTES:
            raise CallFault(f"its body is over the limit of {limits.in_megabytes(limits.REQUEST_BYTES)}.")
        usual_case = {name.title(): value for name, value in headers.items()}
        return origin, httpx.Request(self.verb, url, headers=usual_case, content=body)

    def _result(
        self, call: Invocation, settings: HttpSettings, origin: Origin, reply: Reply
    ) -> CommandResult:
        code = f"HTTP_{reply.status}"
        metadata: JsonObject = {"status": reply.status}
        if 200 <= reply.status < 300:
            if self.save_as is not None:
                call.save(body_of(reply, settings.secrets))
            return CommandResult(ok=True, code=code, metadata=metadata)
        body = short_body_of(reply, settings.secrets)
        if reply.status in _WORTH_RETRYING:
            raise CallFault("" if body is None else encode(call.host.masker.mask(body)).decode())
        if body is not None:
            metadata["errorBody"] = body
        note = " Redirects are not followed." if 300 <= reply.status < 400 else ""
        message = f"{origin} answered {reply.status_line}.{note}"
        return CommandResult(ok=False, code=code, message=message, metadata=metadata)


def _note(attempt: Attempt, origin: Origin, status: int) -> None:
    """Raises CallFault if the status speaks of an earlier attempt, and so settles nothing."""
    is_still_running = attempt.is_repeat and status == HTTPStatus.CONFLICT
    is_refused = 300 <= status < 500 and status not in _WORTH_RETRYING and not is_still_running
    attempt.note(str(origin), status, is_refused)
    if is_still_running:
        raise CallFault("it may be still working on the earlier attempt with this Idempotency-Key.")
    if status in _KEY_REUSED and attempt.has_changed:
        raise CallFault(
            "its request differs from an earlier attempt with this Idempotency-Key, which may have "
            "succeeded. Ask the service, or send the event with the same data as then."
        )


def _method_in(written: JsonObject) -> str:
    return str(written.get("method", "")).strip().upper()


def _by_name(encoded: bytes) -> dict[str, Any]:
    fields = parse_qs(encoded.decode(), keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
