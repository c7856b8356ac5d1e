"""Reads an expression's text as a tree, and explains the mistakes that other languages teach."""

import ast
import keyword
import re

from statedeck import limits
from statedeck.definition.expressions.values import Fault
from statedeck.text import printable

TOO_DEEP = f"The expression is nested deeper than the limit of {limits.NESTING} levels."

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_ESCAPE = re.compile(r"\\(.)")
# Python reads "1if" and "1or", but prints a warning as it does.
_NUMBER_THEN_WORD = re.compile(r"(?<![\w.])[\d.]*\d\.?(?:[eE][+-]?\d+)?(?![eE][+-]?\d)[^\W\d]")
_HABITS = [
    (re.compile(pattern), advice)
    for pattern, advice in {
        r"\$\{|\{\{": "Write the expression by itself, with no braces around it.",
        r"&&": 'Write "and" in place of "&&".',
        r"\|\|": 'Write "or" in place of "||".',
        r"!==": 'Write "!=" in place of "!==".',
        r"===": 'Write "==" in place of "===".',
        r"!(?!=)": 'Write "not" in place of "!".',
        r"=>|=<": 'Write ">=" or "<=", with the "=" last.',
        r"(?<![=!<>])=(?!=)": 'Write "==" to compare. A single "=" means nothing here.',
        r"\?[.?]": 'For a key that may be missing, write get(context, "key", default).',
        r"\?": 'Write "a if condition else b" in place of "condition ? a : b".',
        r"[“”‘’`]": "Put text in straight quotes.",
        r"\.(?:" + "|".join(keyword.kwlist) + r")\b": (
            'A key that is a reserved word goes in brackets, as in context["from"].'
        ),
    }.items()
]


def one_line(text: str) -> str:
    return re.sub(r"[\r\n]", " ", text).strip()


def read_tree(line: str) -> ast.expr:
    if not line:
        raise Fault("The expression is empty.")
    code = _STRING.sub('""', line)
    if "#" in code:
        raise Fault('An expression cannot hold a comment. Remove the "#", or put it in quotes.')
    if not set(_ESCAPE.findall(line)) <= set("\\'\"nrtu"):
        raise Fault("A backslash can only come before n, r, t, u, a quote or another backslash.")
    if _NUMBER_THEN_WORD.search(code):
        raise Fault("A number is plain digits, with no unit or word joined to it.")
    try:
        return ast.parse(line, mode="eval").body
    except (RecursionError, MemoryError):
        raise Fault(TOO_DEEP) from None
    except ValueError:
        raise Fault("The expression holds a character that is not allowed.") from None
    except SyntaxError as error:
        advice = next((advice for habit, advice in _HABITS if habit.search(code)), None)
        place = f"at character {error.offset}" if error.offset else "at its end"
        reason = printable(error.msg).split(" (detected")[0].rstrip(".?")
        raise Fault(advice or f"The expression cannot be read {place}: {reason}.") from None
