"""Command types, each one module, and all that is needed to write another. See docs/command-types.md."""

from statedeck.commands.base import Attempt, CommandType, Deployment, Invocation, PureCommandType
from statedeck.commands.http_client import HttpResponse
from statedeck.definition.command_config import About
from statedeck.definition.command_fields import Connection, ContextKey, Field, Seconds, WorkflowName
from statedeck.definition.expressions import Expression
from statedeck.definition.templates import FormTemplate, JsonTemplate, Template
from statedeck.engine import Values

__all__ = [
    "About",
    "Attempt",
    "CommandType",
    "Connection",
    "ContextKey",
    "Deployment",
    "Expression",
    "Field",
    "FormTemplate",
    "HttpResponse",
    "Invocation",
    "JsonTemplate",
    "PureCommandType",
    "Seconds",
    "Template",
    "Values",
    "WorkflowName",
]
