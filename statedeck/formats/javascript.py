"""Reads the values that JavaScript or TypeScript writes out, without running any of it."""

import math
import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from statedeck import limits
from statedeck.definition.json_positions import Position
from statedeck.definition.source import TOO_DEEP, TOO_LARGE
from statedeck.formats.chart import refuse
from statedeck.formats.report import Report
from statedeck.text import quote, shorten

# What only tells the compiler about the expression inside it.
_WRAPPERS = {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
_FUNCTIONS = {
    *("arrow_function", "function_expression", "function_declaration", "method_definition"),
    *("generator_function", "generator_function_declaration"),
}
_LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ESCAPE = re.compile(
    r"\\(?:u\{(10[0-9a-f]{4}|[0-9a-f]{1,5})\}|u([0-9a-f]{4})|x([0-9a-f]{2})|(\r\n|.))", re.I | re.S
)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_DEEPEST_SYNTAX = 1_000
# The time to parse follows the number of these, and a file within the limit on size can have millions.
_TOKEN = re.compile(r"\w+|\S")
_MOST_TOKENS = 200_000


class Code(NamedTuple):
    """What has a value only when it is run. `scope` holds the names that it can see."""

    node: Node
    scope: "Scope"

    @property
    def is_function(self) -> bool:
        return self.node.type in _FUNCTIONS

    @property
    def callee(self) -> str | None:
        """For a call, the name of its function, without what that belongs to."""
        function = self.node.child_by_field_name("function")
        if self.node.type != "call_expression" or function is None:
            return None
        named = function.child_by_field_name("property") or function
        if named.type not in ("identifier", "property_identifier"):
            return None
        imported = self.scope.get(_text(named)) if named == function else None
        is_renamed = imported is not None and imported.node.type == "import_specifier"
        return _text(_field(imported.node, "name") if imported and is_renamed else named)

    @property
    def owner(self) -> "Code | None":
        """For the call of a method, what it is called on."""
        node = _field(self.node, "function").child_by_field_name("object")
        return node and Code(node, self.scope)

    @property
    def arguments(self) -> list["Code"]:
        return [Code(each, self.scope) for each in _parts(_field(self.node, "arguments"))]

    @property
    def result(self) -> "Code | None":
        """For a function that only returns something, what it returns."""
        body = self.node.child_by_field_name("body") if self.is_function else None
        if body is not None and body.type == "statement_block":
            only = _parts(body)
            body = (
                next(iter(_parts(only[0])), None) if [n.type for n in only] == ["return_statement"] else None
            )
        return body and Code(body, _scope_in(self.node, self.scope))

    @property
    def at(self) -> Position:
        row, column = self.node.start_point
        return row + 1, column + 1

    def __str__(self) -> str:
        return shorten(" ".join(_text(self.node)[:200].split()), 60)


Scope = ChainMap[str, Code]


class Value(NamedTuple):
    """`data` is a scalar, Code, or a list or dict of Values. `name` is the constant that it came through."""

    data: Any
    at: Position
    name: str | None = None


class Script:
    """What it cannot read, it tells to `report`."""

    def __init__(self, text: str, report: Report) -> None:
        if next(islice(_TOKEN.finditer(text), _MOST_TOKENS, None), None):
            refuse(
                f"The code has more words and signs than the limit of {_MOST_TOKENS:,}. "
                "Put the machine in a file of its own."
            )
        self._report = report
        self._values: dict[Node, Value | None] = {}
        self._guesses: dict[Node, str] = {}
        self._depth = self._size = 0
        self.root = _parse(text.encode(errors="replace"))
        self.calls: list[Code] = []
        # The outermost ones that have a key "states".
        self.configs: list[Code] = []
        # By the declaration of what they change.
        self._changes: dict[Node, Code] = {}
        self._survey()

    def _survey(self) -> None:
        waiting = [(self.root, Scope(), 0, False)]
        while waiting:
            node, scope, depth, in_config = waiting.pop()
            if depth > _DEEPEST_SYNTAX:
                refuse(f"The code is nested deeper than the limit of {_DEEPEST_SYNTAX:,} levels.")
            kind, code = node.type, Code(node, scope)
            if kind == "call_expression":
                self.calls.append(code)
            elif kind == "object" and not in_config and (in_config := any(map(_is_states, _parts(node)))):
                self.configs.append(code)
            if (changed := _changed_by(code)) and changed in scope:
                self._changes.setdefault(scope[changed].node, code)
            scope = _scope_in(node, scope)
            inner = (each for each in reversed(node.named_children) if each.named_child_count)
            waiting += [(each, scope, depth + 1, in_config) for each in inner]

    def check_syntax(self, node: Node) -> None:
        if node.has_error:
            while inner := next((each for each in node.children if each.has_error), None):
                node = inner
            what = (
                f"{quote(node.type)} is missing" if node.is_missing else "look for a missing comma or bracket"
            )
            refuse(f"This is not valid JavaScript or TypeScript: {what}.", Code(node, Scope()).at)

    def spend(self, size: int) -> None:
        """Constants can refer to each other so often that a few lines stand for gigabytes."""
        self._size += size
        if self._size > limits.DEFINITION_BYTES:
            refuse(f"{TOO_LARGE.removesuffix('.')}, with its constants written out.")

    def value(self, code: Code) -> Value:
        if code.node not in self._values:
            self.check_syntax(code.node)
            self._values[code.node] = None
            with self._deeper(code):
                found = self._read(code)
            self._values[code.node] = found if isinstance(found, Value) else Value(found, code.at)
        return self._values[code.node] or Value(code, code.at)  # It is None if it refers to itself.

    @contextmanager
    def _deeper(self, code: Code) -> Iterator[None]:
        self._depth += 1
        if self._depth > 2 * limits.NESTING:
            refuse(TOO_DEEP, code.at)
        yield
        self._depth -= 1

    def _read(self, code: Code) -> Any:
        node, scope = code

        def part(field: str) -> Any:
            return self.value(Code(_field(node, field), scope)).data

        match node.type:
            case kind if kind in _WRAPPERS:
                return self.value(Code(_parts(node)[0], scope))
            case "type_assertion":
                return self.value(Code(_parts(node)[-1], scope))
            case "call_expression" if _text(_field(node, "function")) == "Object.freeze" and code.arguments:
                return self.value(code.arguments[0])
            case "call_expression" if code.callee == "createStateConfig" and code.arguments:
                return self.value(code.arguments[0])
            case kind if kind in _LITERALS:
                return _LITERALS[kind]
            case "number":
                return _number(_text(node), code)
            case "string" | "template_string":
                return self._string(code, self._known_text)
            case "object":
                return dict(self._members(code))
            case "array":
                return list(self._items(code))
            case "enum_body":
                return dict(self._enum(code))
            case "identifier" | "shorthand_property_identifier":
                return self._constant(code)
            case "member_expression":
                return _member(part("object"), _text(_field(node, "property")), code)
            case "subscript_expression":
                return _member(part("object"), as_text(part("index")), code)
            case "unary_expression":
                return _calculated(_text(_field(node, "operator")), 0, part("argument"), code)
            case "binary_expression":
                result = _calculated(_text(_field(node, "operator")), part("left"), part("right"), code)
                self.spend(len(result) if isinstance(result, str) else 0)
                return result
            case "ternary_expression" if isinstance(test := part("condition"), bool):
                return part("consequence" if test else "alternative")
        return code

    def _constant(self, code: Code) -> Value:
        name = _text(code.node)
        declared = code.scope.get(name)
        if declared is None or declared.node.type == "import_specifier":
            return Value(code, code.at, name)
        if change := self._changes.get(declared.node):
            self._report.change(change.at, f"This changes {quote(name)}, which was read as it is declared.")
        return self.value(declared)._replace(name=name)

    def _known_text(self, code: Code) -> str | None:
        return as_text(self.value(code).data)

    def _string(self, code: Code, text_of: Callable[[Code], str | None]) -> str | Code:
        pieces = []
        for piece in _parts(code.node):
            if piece.type != "template_substitution":
                pieces.append(_ESCAPE.sub(_unescaped, _text(piece)))
            elif (text := text_of(Code(_parts(piece)[0], code.scope))) is None:
                return code
            else:
                self.spend(len(text))
                pieces.append(text)
        # An escape gives one half of a character that is beyond 16 bits.
        return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _members(self, code: Code) -> Iterator[tuple[str, Value]]:
        for node in _parts(code.node):
            member = Code(node, code.scope)
            if node.type == "spread_element":
                yield from self._spread(member, dict).items()
            elif node.type == "pair":
                value = self.value(Code(_field(node, "value"), code.scope))
                yield self._key(Code(_field(node, "key"), code.scope)), value._replace(at=member.at)
            elif node.type == "method_definition":
                yield self._key(Code(_field(node, "name"), code.scope)), Value(member, member.at)
            else:
                yield _text(node), self.value(member)._replace(at=member.at)

    def _items(self, code: Code) -> Iterator[Value]:
        for item in (Code(node, code.scope) for node in _parts(code.node)):
            yield from self._spread(item, list) if item.node.type == "spread_element" else [self.value(item)]

    def _spread(self, spread: Code, kind: type) -> Any:
        data = self.value(Code(_parts(spread.node)[0], spread.scope)).data
        if isinstance(data, kind):
            self.spend(len(data))  # type: ignore[arg-type]
            return data
        if data is not None:
            self._report.change(spread.at, f"{unreadable(spread)}, so what it adds was left out.")
        return kind()

    def _enum(self, code: Code) -> Iterator[tuple[str, Value]]:
        previous: Any = -1
        for node in _parts(code.node):
            member, given = Code(node, code.scope), node.child_by_field_name("value")
            if given is None:
                previous = _calculated("+", previous, 1, member)
            else:
                previous = self.value(Code(given, code.scope)).data
            key = self._key(Code(node.child_by_field_name("name") or node, code.scope))
            yield key, Value(previous, member.at)

    def _key(self, key: Code) -> str:
        if key.node.type.endswith("property_identifier"):
            return _text(key.node)
        is_computed = key.node.type == "computed_property_name"
        return self._known_or_guessed(Code(_parts(key.node)[0], key.scope) if is_computed else key)

    def _known_or_guessed(self, code: Code) -> str:
        data = self.value(code).data
        text = as_text(data)
        return self.guessed_name(data if isinstance(data, Code) else code) if text is None else text

    def guessed_name(self, code: Code) -> str:
        """For a name that another file gives, as in `Events.OPEN`. The guess is the same at each mention."""
        if code.node not in self._guesses:
            with self._deeper(code):
                self._guesses[code.node] = self._guess(code)
        return self._guesses[code.node]

    def _guess(self, code: Code) -> str:
        node, scope = code
        if node.type == "template_string":
            return str(self._string(code, self._known_or_guessed))
        if node.type == "binary_expression" and _text(_field(node, "operator")) == "+":
            joined = "".join(self._known_or_guessed(Code(side, scope)) for side in _parts(node))
            self.spend(len(joined))
            return joined
        named = node.child_by_field_name("property")
        name = _text(named) if named else str(code)
        self._report.change(code.at, f"{unreadable(code)}, so it was taken to be {quote(name)}.")
        return name


def unreadable(code: Code) -> str:
    return f"{quote(str(code))} cannot be read without running the code or another file"


def as_text(data: Any) -> str | None:
    return str(data) if type(data) in (str, int, float) else None


def _parse(source: bytes) -> Node:
    """TypeScript holds all of JavaScript, but reads `<a>` as a type, where its other dialect reads a tag."""
    plain = Parser(Language(tree_sitter_typescript.language_typescript())).parse(source).root_node
    if not (plain.has_error and re.search(rb"</|/>", source)):
        return plain
    return Parser(Language(tree_sitter_typescript.language_tsx())).parse(source).root_node


def _scope_in(node: Node, outer: Scope) -> Scope:
    if node.type in _FUNCTIONS:
        declaring = [node.child_by_field_name("parameters") or node.child_by_field_name("parameter")]
    elif node.type in ("program", "statement_block"):
        declaring = [each.child_by_field_name("declaration") or each for each in _parts(node)]
    else:
        return outer
    scope = outer.new_child()
    for each in filter(None, declaring):
        found = _names_in(each) if node.type in _FUNCTIONS else _declared_by(each)
        scope.update({name: Code(value, scope) for name, value in found})
    return scope if scope.maps[0] else outer


def _declared_by(statement: Node) -> Iterator[tuple[str, Node]]:
    match statement.type:
        case "lexical_declaration" | "variable_declaration":
            for each in _parts(statement):
                name, value = each.child_by_field_name("name"), each.child_by_field_name("value")
                if name is not None and value is not None and name.type == "identifier":
                    yield _text(name), value
                elif name is not None:
                    yield from _names_in(name)
        case "enum_declaration":
            yield _text(_field(statement, "name")), _field(statement, "body")
        case "function_declaration":
            yield _text(_field(statement, "name")), statement
        case "import_statement":
            for each in (node for node in _descendants(statement) if node.type == "import_specifier"):
                yield _text(each.child_by_field_name("alias") or _field(each, "name")), each


def _names_in(pattern: Node) -> Iterator[tuple[str, Node]]:
    """Those of parameters and the like, which hide a constant of the same name and have no known value."""
    names = ("identifier", "shorthand_property_identifier_pattern")
    return ((_text(node), node) for node in _descendants(pattern) if node.type in names)


def _descendants(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += [each for each in node.named_children if each != node.child_by_field_name("value")]


def _changed_by(code: Code) -> str | None:
    """The name of the variable that an assignment, or a call such as `push`, changes."""
    node, target = code.node, None
    if node.type in ("assignment_expression", "augmented_assignment_expression"):
        target = node.child_by_field_name("left")
    elif node.type == "unary_expression" and _text(_field(node, "operator")) == "delete":
        target = node.child_by_field_name("argument")
    elif node.type == "call_expression" and code.callee and (owner := code.owner):
        if code.callee == "assign" and _text(owner.node) == "Object" and code.arguments:
            target = code.arguments[0].node
        elif code.callee in ("push", "unshift", "splice"):
            target = owner.node
    while target is not None and target.type != "identifier":
        is_wrapped = target.type in _WRAPPERS
        target = _parts(target)[0] if is_wrapped else target.child_by_field_name("object")
    return target and _text(target)


def _is_states(member: Node) -> bool:
    key = member.child_by_field_name("key") or member
    return key.end_byte - key.start_byte <= len('"states"') and _text(key).strip("\"'") == "states"


def _member(whole: Any, key: str | None, code: Code) -> Value | Code:
    if isinstance(whole, dict) and key in whole:
        return Value(whole[key].data, code.at, key)
    if isinstance(whole, list) and re.fullmatch(r"[0-9]{1,9}", key or "") and int(str(key)) < len(whole):
        return Value(whole[int(str(key))].data, code.at)
    return code


def _calculated(sign: str, left: Any, right: Any, code: Code) -> Any:
    if type(left) in (int, float) and type(right) in (int, float):
        return (
            _whole(_ARITHMETIC[sign](left, right), code)
            if sign in _ARITHMETIC and (right or sign != "/")
            else code
        )
    is_joining = sign == "+" and code.node.type == "binary_expression"
    return f"{left}{right}" if is_joining and None not in (as_text(left), as_text(right)) else code


def _number(written: str, code: Code) -> float | Code:
    try:
        return _whole(float(int(written, 0) if written[:2].lower() in ("0x", "0o", "0b") else written), code)
    except (ValueError, OverflowError):
        return code


def _whole(number: float, code: Code) -> float | Code:
    if not math.isfinite(number):
        return code
    return int(number) if number == int(number) and abs(number) <= limits.INTEGER else float(number)


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[4], escape[4])


def _parts(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"]


def _field(node: Node, name: str) -> Node:
    """One that the grammar requires. A node that lacks it is a syntax error, and stands in for it."""
    return node.child_by_field_name(name) or node


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
