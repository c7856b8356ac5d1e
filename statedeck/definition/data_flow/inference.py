"""Works out the type of each part of an expression from what its names are known to hold."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from statedeck.data import JsonObject
from statedeck.definition.data_flow import schemas
from statedeck.definition.data_flow.rewriting import literal, source_of
from statedeck.definition.data_flow.schemas import UNKNOWN, of_type, types_of
from statedeck.definition.expressions import Expression
from statedeck.definition.expressions.arithmetic import ARITHMETIC
from statedeck.text import printable, quote, quote_all, shorten

NUMBER, TEXT, BOOLEAN, LIST = (of_type(name) for name in ("number", "string", "boolean", "array"))

_CONSTANTS = {"true": BOOLEAN, "false": BOOLEAN, "null": of_type("null"), "now": TEXT}
# What each function gives, and what it needs as its first arguments.
_SIGNATURES: dict[str, tuple[JsonObject, ...]] = {
    "len": (NUMBER, {"type": ["string", "array", "object"]}),
    **dict.fromkeys(("sum", "count"), (NUMBER, LIST)),
    **dict.fromkeys(("where", "pluck"), (LIST, LIST)),
    **dict.fromkeys(("abs", "round"), (NUMBER, NUMBER, NUMBER)),
    **dict.fromkeys(("lower", "upper"), (TEXT, TEXT)),
    **dict.fromkeys(("int", "float"), (NUMBER, {"type": ["string", "number"]})),
    **dict.fromkeys(("add_seconds", "add_minutes", "add_hours", "add_days"), (TEXT, TEXT, NUMBER)),
    "seconds_between": (NUMBER, TEXT, TEXT),
    "at_time": (TEXT, TEXT, TEXT, TEXT),
    "add_business_days": (TEXT, TEXT, NUMBER, TEXT, TEXT),
    "active": (BOOLEAN, TEXT),
    "str": (TEXT,),
}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class Read(NamedTuple):
    """`node` asks `owner` for `key`. It is `in_call` for `has(owner, 'key')` and `get`."""

    node: ast.expr
    owner: ast.expr
    owner_schema: JsonObject
    key: str
    in_call: ast.expr | None = None


class Mismatch(NamedTuple):
    """One that `fails` ends the event; any other only has the same answer every time."""

    message: str
    fails: bool
    fix: Mapping[ast.expr, str] | None = None


class Inference:
    """`names` has what is known of `context` and `subject`. `tested` has the paths that may be absent."""

    def __init__(self, expression: Expression, names: Mapping[str, JsonObject]) -> None:
        self.expression = expression
        self.reads: list[Read] = []
        self.mismatches: list[Mismatch] = []
        self.tested: set[tuple[str, str]] = set()
        self._names = names
        self.result = self._schema(expression.tree)

    def source(self, node: ast.expr) -> str:
        return source_of(self.expression.text, node)

    def shown(self, node: ast.expr) -> str:
        return printable(shorten(self.source(node), 80))

    def is_tested(self, read: Read) -> bool:
        return (self.source(read.owner), read.key) in self.tested

    def expect(self, node: ast.expr, found: JsonObject, wanted: JsonObject, user: str) -> None:
        if (types := types_of(found)) and types.isdisjoint(types_of(wanted)):
            demand = f"{user} needs {schemas.in_words(types_of(wanted))}"
            self.mismatches.append(Mismatch(f"{self._is(node, found)}, but {demand}.", fails=True))

    def _is(self, node: ast.expr, schema: JsonObject) -> str:
        return f"{self.shown(node)} is {schemas.in_words(types_of(schema))}"

    def _schema(self, node: ast.expr) -> JsonObject:
        match node:
            case ast.Constant(value=value):
                return schemas.of_value(value)
            case ast.Name(id=name):
                return _CONSTANTS.get(name) or self._names.get(name, UNKNOWN)
            case ast.Attribute(value=owner):
                return self._member(node, owner, self.source(node).rpartition(".")[2].strip())
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
                return self._member(node, owner, key)
            case ast.Subscript(value=owner, slice=index):
                whole, _ = self._schema(owner), self._schema(index)
                return schemas.item_of(whole) if types_of(whole) == {"array"} else UNKNOWN
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(node, name, arguments)
            case ast.Compare():
                return self._comparison(node)
            case ast.BoolOp(values=operands):
                return self._all(operands, BOOLEAN, "a condition")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._all([operand], BOOLEAN, "a condition")
            case ast.UnaryOp(operand=operand):
                return self._all([operand], NUMBER, '"-"')
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._sum(left, right)
            case ast.BinOp(op=op, left=left, right=right):
                return self._all([left, right], NUMBER, quote(ARITHMETIC[type(op)][0]))
            case ast.IfExp(test=test, body=yes, orelse=no):
                self._all([test], BOOLEAN, "a condition")
                return schemas.either([self._schema(yes), self._schema(no)])
            case ast.Dict(keys=keys, values=values):
                members = [(key, self._schema(value)) for key, value in zip(keys, values, strict=True)]
                self._all([key for key in keys if key], TEXT, "a key")
                return schemas.open_object(
                    {text: each for written, each in members if (text := _text_of(written))}
                )
            case ast.List(elts=items):
                for item in items:
                    self._schema(item)
                return LIST
        return UNKNOWN

    def _all(self, operands: Collection[ast.expr], wanted: JsonObject, user: str) -> JsonObject:
        for operand in operands:
            self.expect(operand, self._schema(operand), wanted, user)
        return wanted

    def _member(
        self, node: ast.expr, owner: ast.expr, key: str, in_call: ast.expr | None = None
    ) -> JsonObject:
        whole = self._schema(owner)
        self.expect(owner, whole, of_type("object"), f"the key {quote(key)}")
        self.reads.append(Read(node, owner, whole, key, in_call))
        return schemas.field_of(whole, key) or UNKNOWN

    def _call(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> JsonObject:
        if name == "has" and len(arguments) == 1:
            reads, mismatches = len(self.reads), len(self.mismatches)
            self._schema(arguments[0])
            self.tested.update((self.source(each.owner), each.key) for each in self.reads[reads:])
            del self.mismatches[mismatches:]  # It answers false where a path cannot be followed.
            return BOOLEAN
        if name in ("has", "get") and (key := _text_of(arguments[1])):
            self.tested.add((self.source(arguments[0]), key))
            found = self._member(node, arguments[0], key, in_call=arguments[1])
            return BOOLEAN if name == "has" else schemas.either([found, self._schema(arguments[2])])
        result, *wanted = _SIGNATURES.get(name, (UNKNOWN,))
        for index, argument in enumerate(arguments):
            found = self._schema(argument)
            if index < len(wanted):
                self.expect(argument, found, wanted[index], name)
        return result

    def _sum(self, left: ast.expr, right: ast.expr) -> JsonObject:
        one, other = self._schema(left), self._schema(right)
        known = [types for types in (types_of(one), types_of(other)) if types]
        possible = frozenset(("number", "string", "array")).intersection(*known)
        if len(known) == 2 and not possible:
            message = f'{self._is(left, one)} and {self._is(right, other)}, but "+" needs two numbers, '
            self.mismatches.append(Mismatch(message + "two texts or two lists.", fails=True))
        return {"type": sorted(possible)} if known and possible else UNKNOWN

    def _comparison(self, node: ast.Compare) -> JsonObject:
        operands = [(each, self._schema(each)) for each in (node.left, *node.comparators)]
        for op, (left, one), (right, other) in zip(node.ops, operands, operands[1:], strict=False):
            if not isinstance(op, ast.In | ast.NotIn):
                self._compare(left, one, right, other, orders=not isinstance(op, ast.Eq | ast.NotEq))
            elif key := _text_of(left):
                self.tested.add((self.source(right), key))
            elif isinstance(right, ast.List):
                for item in right.elts:
                    if isinstance(item, ast.Constant):
                        self._compare(left, one, item, schemas.of_value(item.value), orders=False)
        return BOOLEAN

    def _compare(
        self, left: ast.expr, one: JsonObject, right: ast.expr, other: JsonObject, orders: bool
    ) -> None:
        if isinstance(left, ast.Constant):
            left, one, right, other = right, other, left, one
        value = right.value if isinstance(right, ast.Constant) else None
        if types_of(one) and types_of(other) and types_of(one).isdisjoint(types_of(other)):
            verdict = "they cannot be put in order" if orders else "they are never equal"
            # Texts are ordered letter by letter, so quoting a number would not mend that.
            meant = None if orders and types_of(one) != {"number"} else _retyped(value, types_of(one))
            advice = f" Write {meant} in place of {self.shown(right)}." if meant else ""
            message = f"{self._is(left, one)} and {self._is(right, other)}, so {verdict}.{advice}"
            self.mismatches.append(Mismatch(message, orders, {right: meant} if meant else None))
        elif (
            not orders and value is not None and (choices := schemas.choices_of(one)) and value not in choices
        ):
            listed = dict.fromkeys(map(str, choices))
            message = f"{self.shown(left)} is never {quote(value)}. Its choices are {quote_all(listed)}."
            alike = [each for each in choices if str(each).casefold() == str(value).strip().casefold()]
            self.mismatches.append(Mismatch(message, False, {right: literal(alike[0])} if alike else None))


def _text_of(node: ast.expr | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _retyped(value: Any, types: frozenset[str]) -> str | None:
    """The same literal with its quotes removed or added, if that gives it one of these types."""
    if not isinstance(value, str):
        return literal(literal(value)) if value is not None and "string" in types else None
    is_number, is_boolean = _PLAIN_NUMBER.fullmatch(value), value in ("true", "false")
    return value if (is_number and "number" in types) or (is_boolean and "boolean" in types) else None
