"""Text with `${expression}` in it, as in the URL, headers and body of an HTTP call."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from statedeck.data import JsonObject, encode
from statedeck.definition.expressions import Expression, Fault, parse
from statedeck.text import Location, describe_type, printable, quote, shorten

Evaluate = Callable[[Expression], Any]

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

    def fill(self, evaluate: Evaluate, escape: Callable[[str], str] = str) -> str:
        """For one with no secret. `escape` is given each value, and none of the text around them."""
        return "".join(
            escape(text_of(part, evaluate)) if isinstance(part, Expression) else str(part)
            for part in self.parts
        )


@dataclass(frozen=True, slots=True)
class JsonTemplate:
    """A JSON value with a Template in place of each text. Keys stay as they are."""

    tree: Any

    def __str__(self) -> str:
        return encode(_mapped(self.tree, Template, str)).decode()

    @classmethod
    def parse(cls, value: Any) -> Self:
        return cls(_mapped(value, str, parse_template))

    @property
    def placed_templates(self) -> list[tuple[Location, Template]]:
        """They all have the place of the whole."""
        found: list[Template] = []
        _mapped(self.tree, Template, found.append)
        return [((), each) for each in found]

    def fill(self, evaluate: Evaluate) -> Any:
        def value(template: Template) -> Any:
            sole = template.sole_expression
            return template.fill(evaluate) if sole is None else evaluate(sole)

        return _mapped(self.tree, Template, value)


@dataclass(frozen=True, slots=True)
class FormTemplate:
    """Names with a text each. A name repeats where a list was written."""

    fields: tuple[tuple[str, Template], ...]

    def __str__(self) -> str:
        return "&".join(f"{name}={template}" for name, template in self.fields)

    @classmethod
    def parse(cls, form: JsonObject) -> Self:
        def text(value: Any) -> str:
            return value if isinstance(value, str) else "" if value is None else encode(value).decode()

        lists = ((name, value if isinstance(value, list) else [value]) for name, value in form.items())
        return cls(tuple((name, parse_template(text(each))) for name, values in lists for each in values))

    @property
    def placed_templates(self) -> list[tuple[Location, Template]]:
        return [((name,), template) for name, template in self.fields]

    def fill(self, evaluate: Evaluate) -> list[tuple[str, str]]:
        return [(name, template.fill(evaluate)) for name, template in self.fields]


def text_of(expression: Expression, evaluate: Evaluate) -> str:
    """Its Fault names the expression and never the value, which may be confidential."""
    value = evaluate(expression)
    if value is None or isinstance(value, dict | list):
        raise Fault(
            f"{in_backticks(expression)} is {describe_type(value)}, "
            "but only text, a number, true or false can go inside text."
        )
    return value if isinstance(value, str) else encode(value).decode()


def in_backticks(expression: Expression) -> str:
    return f"`{printable(shorten(expression.text))}`"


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


def _mapped(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """A copy of nested dicts and lists, with each value of that kind changed."""
    if isinstance(value, dict):
        return {key: _mapped(member, kind, change) for key, member in value.items()}
    if isinstance(value, list):
        return [_mapped(item, kind, change) for item in value]
    return change(value) if isinstance(value, kind) else value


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
