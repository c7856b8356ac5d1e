"""Finds texts in a document and rewrites the expressions in them, for a correction or a rename."""

import ast
import keyword
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from statedeck.data import encode
from statedeck.definition.expressions import Expression, parse
from statedeck.definition.expressions.syntax import one_line
from statedeck.definition.templates import Secret, parse_template
from statedeck.text import Location


def texts_in(value: Any, at: Location) -> Iterator[tuple[Location, str]]:
    """Each text in a part of a document, with its place."""
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(member, (*at, key))


def path_to(owner: str, key: str) -> str:
    return (
        f"{owner}.{key}" if key.isidentifier() and not keyword.iskeyword(key) else f"{owner}[{literal(key)}]"
    )


def literal(value: Any) -> str:
    written = encode(value).decode()
    return f"'{value}'" if written == f'"{value}"' and "'" not in value else written


def source_of(text: str, node: ast.expr) -> str:
    """Positions in a tree count the bytes of the expression as one line."""
    return one_line(text).encode()[node.col_offset : node.end_col_offset].decode()


def replaced(text: str, replacements: Mapping[ast.expr, str]) -> str:
    line = one_line(text).encode()
    for node in sorted(replacements, key=lambda each: -each.col_offset):
        line = line[: node.col_offset] + replacements[node].encode() + line[node.end_col_offset :]
    return line.decode()


def with_state_renamed(text: str, old: str, new: str, is_template: bool = False) -> str:
    """Rewrites each `active('old')`. Raises Fault if the text cannot be read."""

    def rewrite(expression: str) -> str:
        mentions = [node for node in parse(expression).state_mentions if node.value == old]
        return replaced(expression, dict.fromkeys(mentions, literal(new))) if mentions else expression

    return in_template(text, rewrite) if is_template else rewrite(text)


def in_template(template: str, rewrite: Callable[[str], str]) -> str:
    """The template with each of its expressions rewritten, whether or not that can be read."""
    rewritten: list[str] = []

    def read(text: str) -> Expression:
        rewritten.append(rewrite(text))
        return parse("null")

    def written(part: str | Expression | Secret) -> str:
        if isinstance(part, str):
            return part.replace("${", "$${")
        return "${" + (f"secret.{part.name}" if isinstance(part, Secret) else rewritten.pop(0)) + "}"

    return "".join(map(written, parse_template(template, read).parts))
