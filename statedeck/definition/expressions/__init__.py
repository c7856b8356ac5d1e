"""The expression language: a small subset of Python's syntax, over JSON values only.

Python only parses the text. Each construct that is allowed is turned into a function of ours, and any other
is refused, so nothing is ever passed to `eval` and no attribute of any value is looked up. There are no
loops, and whatever takes time in proportion to the data is paid for from a Budget.
"""

from statedeck.definition.expressions.compiler import RESERVED_NAMES
from statedeck.definition.expressions.expression import Expression, parse, without_data
from statedeck.definition.expressions.functions import FUNCTIONS
from statedeck.definition.expressions.times import read_time, write_time
from statedeck.definition.expressions.values import ITEM, NAMES, Budget, Fault, Scope, UnknownName

__all__ = [
    "FUNCTIONS",
    "ITEM",
    "NAMES",
    "RESERVED_NAMES",
    "Budget",
    "Expression",
    "Fault",
    "Scope",
    "UnknownName",
    "parse",
    "read_time",
    "without_data",
    "write_time",
]
