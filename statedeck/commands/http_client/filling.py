"""Fills in a call's templates, so that a value stays a value wherever it lands.

A fault names the expression and never its value, which may be confidential.
"""

from collections.abc import Callable
from html import escape as escape_markup
from urllib.parse import quote as percent_encode

from statedeck.commands.http_client.secrets import CallFault
from statedeck.commands.http_client.syntax import FORM_MEDIA_TYPE, media_type_in
from statedeck.data import encode
from statedeck.definition import Secret, Template
from statedeck.definition.expressions import Expression
from statedeck.definition.templates import Evaluate, in_backticks, text_of
from statedeck.text import printable, quote

# A server would read these as another path than the one in the definition.
_NO_SEGMENT = ("", ".", "..")
_LONGEST_HEADER = 16 * 1024


def url(template: Template, evaluate: Evaluate) -> str:
    filled = ""
    in_path: dict[int, Expression] = {}  # By the number of the segment that each lands in.
    for part in template.parts:
        if isinstance(part, Expression):
            if filled == _up_to_query(filled):
                in_path[filled.count("/")] = part
            filled += percent_encode(text_of(part, evaluate), safe="")
        else:
            assert isinstance(part, str)
            filled += part
    segments = _up_to_query(filled).split("/")
    for number, expression in in_path.items():
        if segments[number] in _NO_SEGMENT:
            raise CallFault(f'{in_backticks(expression)} is empty, "." or "..", which would change the path.')
    return filled


def header(name: str, template: Template, evaluate: Evaluate, secret: Callable[[str], str]) -> bytes:
    pieces = []
    for part in template.parts:
        if isinstance(part, Expression):
            if printable(text := text_of(part, evaluate)) != text:
                raise CallFault(
                    f"{in_backticks(part)} holds a line break or another control character, "
                    f"which header {quote(name)} cannot carry."
                )
            pieces.append(text)
        else:
            pieces.append(secret(part.name) if isinstance(part, Secret) else part)
    if len(value := "".join(pieces).encode().strip()) > _LONGEST_HEADER:
        raise CallFault(f"header {quote(name)} is over the limit of {_LONGEST_HEADER // 1024} KB.")
    return value


def escape_for(content_type: str) -> Callable[[str], str]:
    media_type = media_type_in(content_type)
    if media_type.endswith(("xml", "html")):
        return escape_markup
    if "json" in media_type:
        return lambda text: encode(text).decode()[1:-1]
    return (lambda text: percent_encode(text, safe="")) if media_type == FORM_MEDIA_TYPE else str


def _up_to_query(address: str) -> str:
    return address.partition("?")[0].partition("#")[0]
