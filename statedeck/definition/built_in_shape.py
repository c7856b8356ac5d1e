"""Checks the keys that stand in for Python: expressions, `set`, `http` and `start`."""

import math
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition.checker import Check, Checker, CheckStopped, quoted_number_code
from statedeck.definition.expressions import ITEM, Expression, Fault, Scope, UnknownName, parse, without_data
from statedeck.definition.model import HTTP_BODY_KEYS, HTTP_METHODS
from statedeck.definition.templates import Template, parse_template
from statedeck.text import Location, describe_type, quote, quote_all

Use = Callable[[Expression, Scope], object]

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_TEXT = re.compile(r"[\t -~]*")
_HEADERS_SET_FOR_YOU = ("host", "content-length", "transfer-encoding", "connection", "idempotency-key")
_ORIGIN = re.compile(r"https?://([^/?#]*)([/?#]?)", re.IGNORECASE)


class BuiltInCheck(Checker):
    _expressions = 0
    _expressions_length = 0

    def _parse(self, text: str) -> Expression:
        self._expressions += 1
        # One that is too long is refused unread, in its own words.
        self._expressions_length += len(text) if len(text) <= limits.EXPRESSION_LENGTH else 0
        if self._expressions > limits.EXPRESSIONS:
            raise CheckStopped(f"The definition is over the limit of {limits.EXPRESSIONS:,} expressions.")
        if self._expressions_length > limits.EXPRESSIONS_LENGTH:
            raise CheckStopped(
                f"The expressions add up to over the limit of {limits.EXPRESSIONS_LENGTH:,} characters."
            )
        return parse(text)

    def _expression(self, text: Any, at: Location, use: Use, has_item: bool = False) -> str | None:
        if not self._is(str, "an expression written as text", text, at):
            return None
        try:
            _try_out(self._parse(text), use, has_item)
        except Fault as fault:
            self._report_fault(at, fault)
            return None
        return str(text)

    def _report_fault(self, at: Location, fault: Fault) -> None:
        self._report(at, str(fault), "unknown-name" if isinstance(fault, UnknownName) else "")

    def _assignments(self, assignments: Any, at: Location, has_item: bool = False) -> JsonObject | None:
        return self._named(
            assignments, at, lambda text, at: self._expression(text, at, Expression.value, has_item)
        )

    def _start(self, start: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {
            "workflow": self._name,
            "context": lambda context, at: self._assignments(context, at, has_item="forEach" in start),
            "forEach": lambda text, at: self._expression(text, at, _children),
        }
        sound = self._object(start, at, checks, required=("workflow",))
        return None if sound is None else {"workflow": "?", **sound}

    def _http(self, call: Any, at: Location) -> JsonObject | None:
        checks: dict[str, Check] = {
            "method": self._method,
            "url": self._url,
            "headers": self._headers,
            "json": self._body,
            "form": self._form,
            "text": self._text_body,
            "timeoutSeconds": self._http_timeout,
            "saveAs": self._name,
        }
        sound = self._object(call, at, checks, required=("url",))
        if sound is None:
            return None
        bodies = [key for key in HTTP_BODY_KEYS if key in call]
        if len(bodies) > 1:
            self._report(at, f"A call has one body, but this has {quote_all(bodies)}. Keep one.")
        elif bodies and sound.get("method") in ("GET", "HEAD"):
            message = f"A {sound['method']} has no body. Remove {quote(bodies[0])}, or use POST."
            self._report((*at, bodies[0]), message)
        return {"url": "?", **sound}

    def _method(self, method: Any, at: Location) -> str | None:
        if not self._is(str, "text", method, at):
            return None
        if (plain := str(method).strip().upper()) not in HTTP_METHODS:
            message, otherwise = f"{quote(method)} is not a method.", f" Use {quote_all(HTTP_METHODS)}."
            self._unknown(at, "unknown-value", message, plain, HTTP_METHODS, otherwise)
            return None
        return plain

    def _template(self, text: Any, at: Location, takes_secrets: bool = False) -> Template | None:
        if not self._is(str, "text", text, at):
            return None
        try:
            template = parse_template(text, self._parse)
            for expression in template.expressions:
                _try_out(expression, Expression.value)
        except Fault as fault:
            self._report_fault(at, fault)
            return None
        if template.secrets and not takes_secrets:
            message = "A secret is allowed only in a header, since URLs and bodies end up in logs."
            self._report(at, f'{message} Move it to "headers".')
            return None
        return template

    def _url(self, url: Any, at: Location) -> str | None:
        template = self._template(url.strip() if isinstance(url, str) else url, at)
        if template is None:
            return None
        if fault := _url_fault(template):
            self._report(at, fault)
            return None
        return template.text

    def _headers(self, headers: Any, at: Location) -> JsonObject | None:
        seen: set[str] = set()

        def header(value: Any, at: Location) -> str | None:
            name = str(at[-1])
            if not _HEADER_NAME.fullmatch(name):
                self._report(at, 'A header is named with letters, digits and "-", with no space or colon.')
            elif name.lower() in _HEADERS_SET_FOR_YOU:
                self._report(at, f"Statedeck sets {quote(name)} itself. Remove it.")
            elif name.lower() in seen:
                self._report(at, "This header is given twice, since letter case does not count. Remove one.")
            seen.add(name.lower())
            template = self._template(value, at, takes_secrets=True)
            if template is None:
                return None
            if not all(_HEADER_TEXT.fullmatch(part) for part in template.parts if isinstance(part, str)):
                self._report(at, "A header is one line of ASCII. Remove line breaks and other characters.")
            return template.text

        return self._named(headers, at, header)

    def _body(self, body: Any, at: Location) -> Any:
        """Nothing of it is sound if any of it is not."""
        if not self._is_json:
            return None
        errors_before = len(self.errors)
        self._texts_of_body(body, at)
        return body if len(self.errors) == errors_before else None

    def _texts_of_body(self, value: Any, at: Location) -> None:
        if isinstance(value, str):
            self._template(value, at)
        elif isinstance(value, dict | list):
            for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                if "${" in str(key):
                    message = "A key cannot hold an expression. Make the whole object one, as in "
                    self._report((*at, key), message + '"${ {context.name: 1} }".')
                self._texts_of_body(member, (*at, key))

    def _form(self, form: Any, at: Location) -> JsonObject | None:
        """Nothing of it is sound if any of it is not."""
        errors_before = len(self.errors)
        self._named(form, at, self._form_field)
        return form if len(self.errors) == errors_before and self._is_json else None

    def _form_field(self, values: Any, at: Location) -> None:
        if "${" in str(at[-1]):
            self._report(at, "The name of a field cannot hold an expression.")
        elif isinstance(values, dict):
            nested = quote(f"{at[-1]}[key]")
            self._report(at, f"A form is flat. Give each value a field of its own, such as {nested}.")
        elif isinstance(values, list):
            self._list(values, at, self._form_value)
        else:
            self._form_value(values, at)

    def _form_value(self, value: Any, at: Location) -> None:
        if isinstance(value, dict | list):
            self._report(at, f"This must be text, a number, true or false, not {describe_type(value)}.")
        elif isinstance(value, str):
            self._template(value, at)

    def _text_body(self, text: Any, at: Location) -> str | None:
        return text if self._template(text, at) and self._is_json else None

    def _http_timeout(self, seconds: Any, at: Location) -> float | None:
        if self._above_zero(seconds, at) is None:
            return None
        if seconds > limits.HTTP_SECONDS:
            self._report(at, f"This is longer than the limit of {limits.HTTP_SECONDS} seconds.")
            return None
        return float(seconds)

    def _above_zero(self, amount: Any, at: Location) -> float | None:
        if isinstance(amount, bool) or not isinstance(amount, int | float):
            message = f"This must be a number above zero, not {describe_type(amount)}."
            self._report(at, message, quoted_number_code(amount))
        elif not 0 < amount < math.inf:
            self._report(at, "This must be a finite number above zero.")
        else:
            return amount
        return None


def _try_out(expression: Expression, use: Use, has_item: bool = False) -> None:
    if ITEM in expression.names and not has_item:
        raise UnknownName(
            'There is no item here. It exists in the "context" of a "start" that has "forEach". '
            "For a key, write context.item."
        )
    if not expression.names:  # It would go wrong in the same way at every run.
        use(expression, without_data())


def _children(expression: Expression, scope: Scope) -> None:
    if not isinstance(items := expression.value(scope), list):
        raise Fault(f"The result must be a list, with an item for each child, not {describe_type(items)}.")


def _url_fault(url: Template) -> str | None:
    """The host must be written out, or whoever supplies an instance's data would choose whom to call."""
    head = url.parts[0] if url.parts and isinstance(url.parts[0], str) else ""
    origin = _ORIGIN.match(head)
    if origin is None:
        return 'A URL starts with "https://" or "http://" and its host, written out.'
    if url.expressions and not origin[2]:
        return 'The host and port cannot come from an expression. Write them out, and end them with "/".'
    if "@" in origin[1]:
        return 'A URL cannot hold a user or password. Send "${secret.NAME}" in an "Authorization" header.'
    if any(re.search(r"[\x00-\x20\x7f\\]", part) for part in url.parts if isinstance(part, str)):
        return "A URL cannot hold a space, line break or backslash. Write %20 for a space."
    try:
        address = urlsplit(origin[0])
        if address.hostname and address.port != 0:
            return None
    except ValueError:
        pass
    return f'{quote(origin[1])} is not a host. Write it as in "api.example.com" or "localhost:8080".'
