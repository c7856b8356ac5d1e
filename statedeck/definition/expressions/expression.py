"""An expression that has been read and checked."""

import ast
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from statedeck import limits
from statedeck.definition.expressions.compiler import Code, Compiler
from statedeck.definition.expressions.syntax import one_line, read_tree
from statedeck.definition.expressions.times import read_time
from statedeck.definition.expressions.values import ACTIVE, Budget, Fault, Scope, copied, truth
from statedeck.text import storable


@dataclass(frozen=True, slots=True)
class Expression:
    """Get one from `parse`. `names` are those it reads. Working it out raises Fault."""

    text: str
    names: frozenset[str] = field(compare=False)
    calculates: bool = field(compare=False, repr=False)
    # Whether it gives the same answer in any instance, on any day.
    is_constant: bool = field(compare=False, repr=False)
    tree: ast.expr = field(compare=False, repr=False)
    _code: Code = field(compare=False, repr=False)
    _size: int = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    @property
    def state_mentions(self) -> list[ast.Constant]:
        """The names in quotes that it gives to `active`."""
        calls = (node for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        return [
            call.args[0]
            for call in (calls if "(" in self.text and not self.is_constant else ())
            if getattr(call.func, "id", None) == ACTIVE and isinstance(call.args[0], ast.Constant)
        ]

    @property
    def states(self) -> list[str]:
        return list(dict.fromkeys(str(node.value) for node in self.state_mentions))

    def value(self, scope: Scope) -> Any:
        """The result, which shares nothing with the data it came from."""
        return copied(self._run(scope), scope.budget, depth=2)  # It will lie inside the context.

    def verdict(self, scope: Scope) -> bool:
        return truth(self._run(scope), "The result")

    def time(self, scope: Scope) -> datetime:
        return read_time(self._run(scope), "The result")

    def _run(self, scope: Scope) -> Any:
        scope.budget.spend(self._size)
        return self._code(scope)


def without_data() -> Scope:
    """For working out an expression that is constant."""
    return Scope(lambda name: None, Budget())


@lru_cache(maxsize=1024)
def parse(text: str) -> Expression:
    """Raises Fault if the text is not an expression."""
    if len(text) > limits.EXPRESSION_LENGTH:
        raise Fault(
            f"The expression has {len(text):,} characters, over the limit of {limits.EXPRESSION_LENGTH:,}."
        )
    if storable(text) != text:
        raise Fault("The expression holds a character that is not allowed.")
    line = one_line(text)
    tree = read_tree(line)
    compiler = Compiler(line)
    code = compiler.compile(tree)
    names = frozenset(compiler.names)
    is_constant = not (names or compiler.varies)
    return Expression(text, names, compiler.calculates, is_constant, tree, code, compiler.size)
