"""Turns a tree into a function. A construct that has no case here is refused."""

import ast
from collections.abc import Callable
from typing import Any

from statedeck import limits
from statedeck.definition.expressions.arithmetic import ARITHMETIC, negate, operator_for
from statedeck.definition.expressions.comparisons import COMPARISONS
from statedeck.definition.expressions.functions import TABLE
from statedeck.definition.expressions.syntax import TOO_DEEP
from statedeck.definition.expressions.values import (
    ITEM,
    NAMES,
    Fault,
    Scope,
    UnknownName,
    admit,
    in_range,
    text,
    truth,
)
from statedeck.text import describe_type, did_you_mean, printable, quote, shorten, storable

Code = Callable[[Scope], Any]

_LITERALS = {"true": True, "false": False, "null": None}
RESERVED_NAMES = (*NAMES, *_LITERALS)
_OTHER_SPELLINGS = {"True": "true", "False": "false", "None": "null", "nil": "null", "undefined": "null"}
_REFUSALS: dict[type[ast.AST], str] = {
    ast.Pow: "There are no powers. Multiply instead.",
    ast.BitAnd: 'Write "and" in place of "&".',
    ast.BitOr: 'Write "or" in place of "|".',
    ast.Is: 'Write "==" in place of "is".',
    ast.IsNot: 'Write "!=" in place of "is not".',
    ast.Tuple: "Write a list in square brackets.",
    ast.Set: "Write a list in square brackets.",
    ast.JoinedStr: 'There are no f-strings. Join text with "+" and str().',
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp), "There are no loops. Try count, where or pluck."),
}


class Compiler:
    def __init__(self, line: str) -> None:
        self._line = line.encode()  # Positions in the tree count bytes.
        self._depth = 0
        self.names: set[str] = set()
        self.size = 0
        self.calculates = False
        self.varies = False

    def compile(self, node: ast.expr, stays_exact: bool = False) -> Code:
        """`stays_exact` is for an operand of arithmetic, whose own arithmetic is then not rounded."""
        self.size += 1
        self._depth += 1
        if self._depth > limits.NESTING:
            raise Fault(TOO_DEEP)
        code = self._translate(node, stays_exact)
        self._depth -= 1
        return code

    def _translate(self, node: ast.expr, stays_exact: bool) -> Code:
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name(id=name):
                return self._name(name)
            case ast.Attribute() | ast.Subscript():
                return self._member(node)
            case ast.Call():
                return self._call(node)
            case ast.Compare():
                return self._comparison(node)
            case ast.BoolOp(op=op, values=values):
                conditions = [self._condition(value) for value in values]
                combine = all if isinstance(op, ast.And) else any
                return lambda scope: combine(condition(scope) for condition in conditions)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                negated = self._condition(operand)
                return lambda scope: not negated(scope)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                amount = self.compile(operand, stays_exact)
                return lambda scope: negate(amount(scope))
            case ast.BinOp(op=op):
                if type(op) not in ARITHMETIC:
                    raise self._refusal(node, op)
                self.calculates = True
                apply = operator_for(op, stays_exact)
                left, right = (self.compile(each, stays_exact=True) for each in (node.left, node.right))
                return lambda scope: apply(left(scope), right(scope), scope)
            case ast.IfExp():
                test, yes, no = self._condition(node.test), self.compile(node.body), self.compile(node.orelse)
                return lambda scope: yes(scope) if test(scope) else no(scope)
            case ast.List(elts=elements):
                items = [self.compile(element) for element in elements]
                return lambda scope: [item(scope) for item in items]
            case ast.Dict(keys=keys, values=values) if None not in keys:
                pairs = [(self.compile(k), self.compile(v)) for k, v in zip(keys, values, strict=True) if k]
                return lambda scope: {text(key(scope), "A key"): value(scope) for key, value in pairs}
        raise self._refusal(node, node)

    def _constant(self, node: ast.Constant) -> Code:
        value = node.value
        if value is None or isinstance(value, bool):
            return self._name(str(value))
        if isinstance(value, int | float):
            in_range(value)
        elif not isinstance(value, str) or storable(value) != value:
            raise self._refusal(node, node)
        return lambda scope: value

    def _name(self, name: str) -> Code:
        if name in _LITERALS:
            literal = _LITERALS[name]
            return lambda scope: literal
        if name in NAMES or name == ITEM:
            self.names.add(name)
            return lambda scope: admit(scope.read(name), name)
        if name in ("secret", "secrets"):
            raise Fault("A secret stands alone, as ${secret.NAME}, and only in a header of an HTTP call.")
        if name in _OTHER_SPELLINGS:
            raise Fault(f"Write {_OTHER_SPELLINGS[name]} in place of {name}.")
        if name in TABLE:
            raise UnknownName(
                f"{name} is a function. Write {TABLE[name].usage}, or context.{name} for the key."
            )
        short = shorten(name, 40)
        raise UnknownName(
            f"Unknown name {quote(name)}.{did_you_mean(name, RESERVED_NAMES, cutoff=0.75)} "
            f"Write subject.{short} for what is sent with the event, context.{short} for a key "
            f"or '{short}' for text. The names are {', '.join(NAMES)}."
        )

    def _key(self, node: ast.Attribute | ast.Subscript) -> Code:
        if isinstance(node, ast.Subscript):
            code = self.compile(node.slice)

            def computed(scope: Scope) -> Any:
                scope.budget.spend_on(key := code(scope))
                return key

            return computed
        # Taken from the text, because Python's parser rewrites some letters in names, such as "µ".
        written = self._source(node).rpartition(".")[2].strip()
        return lambda scope: written

    def _member(self, node: ast.Attribute | ast.Subscript) -> Code:
        whole_code, key_code = self.compile(node.value), self._key(node)
        owner, path = self._shown(node.value), self._shown(node)
        # A key that was worked out is data, so a message gives the expression for it instead.
        computed = None
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant):
            computed = self._shown(node.slice)

        def member(scope: Scope) -> Any:
            whole, key = whole_code(scope), key_code(scope)
            if _holds(whole, key):
                return admit(whole[key], path)
            wanted = f"given by {computed}" if computed else quote(key) if isinstance(key, str) else key
            missing = f"has no {'key' if isinstance(key, str) else 'item'} {wanted}"
            if isinstance(whole, dict if isinstance(key, str) else list):
                raise Fault(f"{owner} {missing}.")
            raise Fault(f"{owner} is {describe_type(whole)}, so it {missing}.")

        return member

    def _call(self, node: ast.Call) -> Code:
        if not isinstance(node.func, ast.Name):
            raise Fault(f"A dot means a key, so there are no methods. The functions are {', '.join(TABLE)}.")
        name, count = node.func.id, len(node.args)
        if name not in TABLE:
            advice = did_you_mean(name, TABLE) or f" The functions are {', '.join(TABLE)}."
            raise Fault(f"Unknown function {quote(name)}.{advice}")
        function = TABLE[name]
        if node.keywords or not function.fewest <= count <= (function.most or count):
            raise Fault(f"{name} is written {function.usage}.")
        if name == "has" and count == 1:
            return self._has_path(node.args[0])
        arguments = [self.compile(argument) for argument in node.args]
        if function.follows_path:
            # A path that was worked out would be data, which a message must not quote.
            if not (isinstance(path := node.args[1], ast.Constant) and isinstance(path.value, str)):
                raise Fault(f"{name} is written {function.usage}, with the key in quotes.")
            return lambda scope: function.call(scope.budget, *(argument(scope) for argument in arguments))

        for index, read in function.readers.items():
            if isinstance(written := node.args[index], ast.Constant):
                read(written.value, True)
        self.calculates |= function.calculates
        self.varies |= function.varies
        takes_scope = function.calculates or function.varies

        def call(scope: Scope) -> Any:
            values = [argument(scope) for argument in arguments]
            for value in values if function.reads_all else ():
                if not isinstance(value, dict):  # An object is only ever asked for one key.
                    scope.budget.spend_on_each(value if isinstance(value, list) else [value])
            return function.call(*values, scope) if takes_scope else function.call(*values)

        return call

    def _has_path(self, node: ast.expr) -> Code:
        keys: list[Code] = []
        while isinstance(node, ast.Attribute | ast.Subscript):
            keys.insert(0, self._key(node))
            node = node.value
        if not keys:
            raise Fault('has is written has(context.key) or has(context, "key").')
        self.size += len(keys)
        root = self.compile(node)

        def has(scope: Scope) -> bool:
            value = root(scope)
            for key_code in keys:
                if not _holds(admit(value), key := key_code(scope)):
                    return False
                value = value[key]
            return True

        return has

    def _comparison(self, node: ast.Compare) -> Code:
        for op in node.ops:
            if type(op) not in COMPARISONS:
                raise self._refusal(node, op)
        first = self.compile(node.left)
        links = [
            (COMPARISONS[type(op)], self.compile(operand))
            for op, operand in zip(node.ops, node.comparators, strict=True)
        ]

        def compare(scope: Scope) -> bool:
            left = first(scope)
            for holds, operand in links:
                if not holds(left, right := operand(scope), scope.budget):
                    return False
                left = right
            return True

        return compare

    def _condition(self, node: ast.expr) -> Code:
        code, shown = self.compile(node), self._shown(node)
        return lambda scope: truth(code(scope), shown)

    def _source(self, node: ast.expr) -> str:
        return self._line[node.col_offset : node.end_col_offset].decode()

    def _shown(self, node: ast.expr) -> str:
        return printable(shorten(self._source(node), 80))

    def _refusal(self, node: ast.expr, part: ast.AST) -> Fault:
        return Fault(_REFUSALS.get(type(part)) or f"{quote(self._shown(node))} is not allowed here.")


def _holds(whole: Any, key: Any) -> bool:
    if isinstance(key, str):
        return isinstance(whole, dict) and key in whole
    if type(key) is not int:
        raise Fault(f"Brackets need text or a whole number, not {describe_type(key)}.")
    return isinstance(whole, list) and -len(whole) <= key < len(whole)
