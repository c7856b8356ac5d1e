"""Python to start from, for the handlers that a definition names and the application lacks."""

import keyword
import re
from collections.abc import Collection

from statedeck.design.document import free_name

_OPENING = '''"""Handlers to write. Then run: statedeck serve --app handlers:runtime"""

from statedeck import {imports}

# If your application has a Runtime already, move the functions there. If not, name your database here.
runtime = Runtime("sqlite:///statedeck.db")
'''
_FUNCTION = """

@runtime.{kind}({name!r})
def {function}(subject, ctx) -> {returns}:
    # {advice}
    raise NotImplementedError
"""
_KINDS = {
    "command": (
        "CommandResult",
        'Change ctx.context, and return CommandResult(ok=True) or (ok=False, code="...").',
    ),
    "guard": ("bool", "Return whether the event may go ahead, and change nothing."),
}


def handler_skeleton(commands: Collection[str], guards: Collection[str]) -> str:
    parts = [_OPENING.format(imports="CommandResult, Runtime" if commands else "Runtime")]
    taken = {"runtime", "bool", *keyword.kwlist}
    for kind, names in (("command", commands), ("guard", guards)):
        returns, advice = _KINDS[kind]
        for name in sorted(names):
            words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|(?<=[a-zA-Z])[0-9]+", name)
            taken.add(function := free_name("_".join(words).lower() or kind, taken, "_"))
            parts.append(
                _FUNCTION.format(kind=kind, name=name, function=function, returns=returns, advice=advice)
            )
    return "".join(parts)
