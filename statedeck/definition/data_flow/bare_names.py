"""Says what a name such as `amount` probably stands for, once the rest of the definition has been read."""

import ast
from functools import reduce
from operator import getitem
from typing import Any

from msgspec.structs import replace

from statedeck.definition.command_fields import TEMPLATE_KINDS
from statedeck.definition.command_types import field_at
from statedeck.definition.data_flow import schemas
from statedeck.definition.data_flow.flow import Flow, Place
from statedeck.definition.data_flow.near_names import misspelt
from statedeck.definition.data_flow.rewriting import in_template, path_to, replaced, source_of
from statedeck.definition.expressions import ITEM, RESERVED_NAMES, Fault
from statedeck.definition.expressions.syntax import one_line, read_tree
from statedeck.definition.model import Definition
from statedeck.findings import Finding
from statedeck.text import quote

# Each is compared with every name that is known, so a file full of mistakes gets advice on the first few.
_MOST_ADVISED = 20


def with_better_advice(errors: list[Finding], definition: Definition, document: Any) -> list[Finding]:
    """`definition` is the sound part of `document`."""
    unknown = [index for index, error in enumerate(errors) if error.code == "unknown-name"][:_MOST_ADVISED]
    if not unknown:
        return errors
    flow, advised = Flow(definition), list(errors)
    for index in unknown:
        error = errors[index]
        if place := flow.place(error.location):
            advised[index] = _advised(error, reduce(getitem, error.location, document), flow, place)
    return advised


def not_kept(field: str, event_name: str) -> str:
    return (
        f"{quote(field)} is a field of {quote(event_name)}, which does not keep its form. "
        'Keep it with "saveAs", or copy the field with a "set" command.'
    )


def _advised(error: Finding, text: str, flow: Flow, place: Place) -> Finding:
    field = field_at(place.in_command) if place.part == "commands" else None
    advice: list[str] = []

    def rewrite(expression: str) -> str:
        paths: dict[ast.expr, str] = {}
        for node in _bare_names(expression):
            if node.id == ITEM and field and (field.reads_item or field.gives_items):
                continue
            name = source_of(expression, node)
            path, why = _meaning(name, flow, place)
            advice.extend([f"Unknown name {quote(name)}. {why}"] if why else ())
            paths.update({node: path} if path else {})
        return replaced(expression, paths) if paths else expression

    try:
        meant = in_template(text, rewrite) if field and field.kind in TEMPLATE_KINDS else rewrite(text)
    except Fault:  # Further on, it has another mistake.
        return error
    return replace(error, message=advice[0], suggestion=None if meant == text else meant) if advice else error


def _bare_names(expression: str) -> list[ast.Name]:
    nodes = list(ast.walk(read_tree(one_line(expression))))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = (node for node in nodes if isinstance(node, ast.Name) and node not in called)
    return sorted((name for name in names if name.id not in RESERVED_NAMES), key=lambda name: name.col_offset)


def _meaning(name: str, flow: Flow, place: Place) -> tuple[str | None, str | None]:
    """The path to write in its place, and the reason."""
    fields = schemas.fields_of(flow.subject_at(place))
    is_key = flow.may_be_written(name, place)
    if field := name if name in fields else None if is_key else misspelt(name, fields):
        path = path_to("subject", field)
        return path, f"For the field of the form, write {path}."
    if is_key:
        path = path_to("context", name)
        return path, f"Write {path} for the key, or '{name}' for text."
    if (event := flow.earlier_form_with(name, place)) is None:
        return None, None
    if event.save_as is None:
        return None, not_kept(name, event.name)
    path = path_to(path_to("context", event.save_as), name)
    return path, f"For the field that {quote(event.name)} kept, write {path}."
