"""Text with `${expression}` in it, as in the URL, headers and body of an HTTP call."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from statedeck.definition.expressions import Expression, Fault, parse
from statedeck.text import quote, shorten

_OPENING = re.compile(r"\$\$\{|\$\{")
_STRING_OR_BRACE = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}"']""", re.DOTALL)
_SECRET = re.compile(r"\s*secret\.([A-Za-z0-9_]{1,200})\s*")


@dataclass(frozen=True, slots=True)
class Secret:
    """`${secret.NAME}`. The name is in upper case, as in its environment variable."""

    name: str


@dataclass(frozen=True, slots=True)
class Template:
    """Get one from `parse_template`. No literal part is empty, and no two are neighbours."""

    text: str
    parts: tuple[str | Expression | Secret, ...] = field(compare=False)

    def __str__(self) -> str:
        return self.text

    @property
    def expressions(self) -> list[Expression]:
        return [part for part in self.parts if isinstance(part, Expression)]

    @property
    def secrets(self) -> list[Secret]:
        return [part for part in self.parts if isinstance(part, Secret)]

    @property
    def sole_expression(self) -> Expression | None:
        """The expression, if it is the whole text. In a JSON body its value then keeps its type."""
        return self.parts[0] if len(self.parts) == 1 and isinstance(self.parts[0], Expression) else None


def parse_template(text: str, read: Callable[[str], Expression] = parse) -> Template:
    """Raises Fault if a `${` is not closed or holds no expression. `$${` stands for a plain `${`."""
    parts: list[str | Expression | Secret] = []
    literal: list[str] = []
    position = 0
    while opening := _OPENING.search(text, position):
        literal.append(text[position : opening.start()])
        if opening[0] == "$${":
            literal.append("${")
            position = opening.end()
            continue
        end = _closing_brace(text, opening.end())
        parts += ["".join(literal), _placeholder(text[opening.end() : end], read)]
        literal, position = [], end + 1
    parts.append("".join(literal) + text[position:])
    return Template(text, tuple(part for part in parts if part != ""))


def templated(value: Any) -> Any:
    """A copy of a JSON value with a Template in place of each text. Keys stay as they are."""
    if isinstance(value, dict):
        return {key: templated(member) for key, member in value.items()}
    if isinstance(value, list):
        return [templated(item) for item in value]
    return parse_template(value) if isinstance(value, str) else value


def templates_in(value: Any) -> Iterator[Template]:
    """Every Template of what `templated` gave."""
    if isinstance(value, Template):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from templates_in(member)


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for token in _STRING_OR_BRACE.finditer(text, start):
        if token[0] in ("'", '"'):
            raise Fault('A quote inside "${...}" is never closed.')
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    raise Fault('A "${" is never closed. End it with "}", or write "$${" for the characters themselves.')


def _placeholder(inside: str, read: Callable[[str], Expression]) -> Expression | Secret:
    if secret := _SECRET.fullmatch(inside):
        return Secret(secret[1].upper())
    try:
        return read(inside.strip())
    except Fault as fault:
        raise type(fault)(f"In {quote('${' + shorten(inside, 60) + '}')}: {fault}") from None
