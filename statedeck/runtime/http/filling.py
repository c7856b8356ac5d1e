"""Fills in a call's templates, so that a value stays a value wherever it lands."""

from collections.abc import Callable, Iterable
from html import escape as escape_markup
from typing import Any
from urllib.parse import quote as percent_encode
from urllib.parse import urlencode

from statedeck.data import encode
from statedeck.definition import Secret, Template
from statedeck.definition.expressions import Expression
from statedeck.definition.model import FORM_MEDIA_TYPE
from statedeck.runtime.http.secrets import CallFault
from statedeck.text import describe_type, printable, quote, shorten

# A server would read these as another path than the one in the definition.
_NO_SEGMENT = ("", ".", "..")
_LONGEST_HEADER = 16 * 1024


class Filler:
    """Its faults name the expression and never its value, which may be confidential."""

    def __init__(self, evaluate: Callable[[Expression], Any]) -> None:
        self._evaluate = evaluate

    def url(self, template: Template) -> str:
        url = ""
        in_path: dict[int, Expression] = {}  # By the number of the segment that each lands in.
        for part in template.parts:
            if isinstance(part, Expression):
                if url == _up_to_query(url):
                    in_path[url.count("/")] = part
                url += percent_encode(self._text(part), safe="")
            else:
                assert isinstance(part, str)
                url += part
        segments = _up_to_query(url).split("/")
        for number, expression in in_path.items():
            if segments[number] in _NO_SEGMENT:
                raise CallFault(f'{_shown(expression)} is empty, "." or "..", which would change the path.')
        return url

    def header(self, name: str, template: Template, secret: Callable[[str], str]) -> bytes:
        pieces = []
        for part in template.parts:
            if isinstance(part, Expression):
                if printable(text := self._text(part)) != text:
                    raise CallFault(
                        f"{_shown(part)} holds a line break or another control character, "
                        f"which header {quote(name)} cannot carry."
                    )
                pieces.append(text)
            else:
                pieces.append(secret(part.name) if isinstance(part, Secret) else part)
        if len(value := "".join(pieces).encode().strip()) > _LONGEST_HEADER:
            raise CallFault(f"header {quote(name)} is over the limit of {_LONGEST_HEADER // 1024} KB.")
        return value

    def json(self, tree: Any) -> bytes:
        return encode(self._json(tree))

    def form(self, fields: Iterable[tuple[str, Template]]) -> bytes:
        return urlencode([(name, self._joined(value)) for name, value in fields]).encode()

    def text(self, template: Template, content_type: str) -> bytes:
        return self._joined(template, _escape_for(content_type.partition(";")[0].strip().lower())).encode()

    def _joined(self, template: Template, escape: Callable[[str], str] = str) -> str:
        parts = template.parts
        return "".join(
            escape(self._text(part)) if isinstance(part, Expression) else str(part) for part in parts
        )

    def _json(self, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {key: self._json(member) for key, member in tree.items()}
        if isinstance(tree, list):
            return [self._json(item) for item in tree]
        if not isinstance(tree, Template):
            return tree
        if tree.sole_expression is not None:
            return self._evaluate(tree.sole_expression)
        return self._joined(tree)

    def _text(self, expression: Expression) -> str:
        value = self._evaluate(expression)
        if value is None or isinstance(value, dict | list):
            raise CallFault(
                f"{_shown(expression)} is {describe_type(value)}, "
                "but only text, a number, true or false can go inside text."
            )
        return value if isinstance(value, str) else encode(value).decode()


def _escape_for(media_type: str) -> Callable[[str], str]:
    if media_type.endswith(("xml", "html")):
        return escape_markup
    if "json" in media_type:
        return lambda text: encode(text).decode()[1:-1]
    return (lambda text: percent_encode(text, safe="")) if media_type == FORM_MEDIA_TYPE else str


def _up_to_query(url: str) -> str:
    return url.partition("?")[0].partition("#")[0]


def _shown(expression: Expression) -> str:
    return f"`{printable(shorten(expression.text))}`"
