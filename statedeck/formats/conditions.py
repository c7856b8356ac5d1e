"""Translates the conditions that mean the same everywhere: those that only ask which states are active."""

import re
from collections.abc import Mapping

from statedeck import limits
from statedeck.formats.chart import Node

_TOKEN = re.compile(r"""\s*(?:In\(\s*(['"])(.*?)\1\s*\)|(&&|\|\||!|[()]|(?:and|or|not|true|false)\b))""")
_WORDS = {"&&": "and", "||": "or", "!": "not"}


def is_active(state: Node) -> str:
    escaped = state.name.replace("\\", "\\\\").replace("'", "\\'")
    return f"active('{escaped}')"


def translate_condition(condition: str, states: Mapping[str, Node]) -> str | None:
    """SCXML's `In('a') && !In('b')` as an expression of ours. None if it holds anything else."""
    if len(condition) > limits.EXPRESSION_LENGTH:
        return None
    text, position = "", 0
    while position < len(condition):
        token = _TOKEN.match(condition, position)
        if token is None or not (token[3] or token[2] in states):
            return None
        word = _WORDS.get(token[3], token[3]) or is_active(states[token[2]])
        text += word if word == ")" or text[-1:] in ("", "(") else f" {word}"
        position = token.end()
    return text
