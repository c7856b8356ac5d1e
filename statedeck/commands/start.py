"""`start`: starts child instances, which are created in the commit of their parent's step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

from statedeck import limits
from statedeck.commands import (
    About,
    CommandType,
    Deployment,
    Expression,
    Field,
    Invocation,
    Values,
    WorkflowName,
)
from statedeck.data import JsonObject, snapshot
from statedeck.definition import Finding
from statedeck.definition.expressions import Budget
from statedeck.engine import CommandOutput
from statedeck.engine.commands import context_too_large
from statedeck.errors import InvalidArgumentError
from statedeck.records import Children, CommandResult
from statedeck.text import describe_type, nearest, quote, shorten

_STEPS_PER_CHILD = 200


@dataclass(frozen=True, kw_only=True)
class Start(CommandType):
    about = About(
        "start",
        "Start child workflows",
        "Built in: one, or one for each item of a list. A join waits for them.",
        noun="start",
        sign="↳",
        calls_out=False,
    )

    workflow: Annotated[
        WorkflowName, Field("Workflow to start", "The children's workflow.", noun="child workflow", phrase="")
    ]
    context: Annotated[
        Mapping[str, Expression],
        Field(
            "Child's context",
            'A child\'s context: keys, and expressions that can read "item".',
            entry="Child context",
            placeholder="e.g. context.total",
            noun="child's context",
            phrase="sets its",
            reads_item=True,
        ),
    ] = field(default_factory=dict)
    for_each: Annotated[
        Expression | None,
        Field(
            "One child for each item of",
            "An expression that gives a list: one child for each item.",
            placeholder="A list, or blank for one child",
            noun="list of items",
            phrase="",
            gives_items=True,
        ),
    ] = None

    @classmethod
    def layout(cls, written: JsonObject) -> Sequence[Sequence[Field]]:
        workflow, context, for_each = cls.config_fields()
        if for_each.key in written:
            context = replace(context, note="can read item", placeholder="e.g. item.id")
        return [[workflow], [for_each], [context]]

    def with_child_workflow(self, name: str) -> Self:
        return replace(self, workflow=WorkflowName(name))

    def describe(self) -> str:
        return f"starts one {self.workflow} per item" if self.for_each else f"starts {self.workflow}"

    def summarize(self) -> str:
        return self.describe() + (f" of `{shorten(self.for_each.text)}`" if self.for_each else "")

    def unmet_needs(self, deployment: Deployment) -> Iterator[Finding]:
        if self.workflow not in (workflows := deployment.workflows()):
            meant = nearest(self.workflow, workflows)
            advice = f"Did you mean {quote(meant)}?" if meant else "Publish it before this command runs."
            message = f"No workflow named {quote(self.workflow)} is published. {advice}"
            yield Finding(("workflow",), message, code="unknown-workflow", suggestion=meant)

    def run(self, call: Invocation) -> CommandOutput:
        call.host.require_workflow(self.workflow)  # Now, while this command can still be blamed.
        contexts = self._contexts(call)
        if contexts and call.host.generation() >= limits.GENERATIONS:
            raise InvalidArgumentError(
                f"Command {quote(call.name)} would start children past the limit of {limits.GENERATIONS} "
                "generations. A workflow may be starting itself without end."
            )
        metadata = {"workflow": self.workflow, "children": len(contexts)}
        result = CommandResult(ok=True, code="STARTED", metadata=metadata)
        return CommandOutput(result, (Children(self.workflow, contexts),))

    def request(self, values: Values) -> JsonObject:
        return {"method": "START", "url": self.workflow, "body": self._contexts(values)}

    def _contexts(self, values: Values) -> list[JsonObject]:
        """The starting context of each child."""
        items = self._items(values)
        budget = Budget(limits.EXPRESSION_STEPS + _STEPS_PER_CHILD * len(items))
        return [
            _counted({key: values.value(each, item, budget) for key, each in self.context.items()}, values)
            for item in items
        ]

    def _items(self, values: Values) -> list[object]:
        if self.for_each is None:
            return [None]
        items = values.value(self.for_each)
        if not isinstance(items, list):
            why = f"forEach needs a list, and this is {describe_type(items)}."
        elif len(items) > limits.CHILDREN:
            why = f"It has {len(items):,} items, which is over the limit of {limits.CHILDREN:,} children."
        else:
            return items
        raise values.error(self.for_each, why)


def _counted(written: JsonObject, values: Values) -> JsonObject:
    encoded, context = snapshot(written, "context")
    if len(encoded) > limits.CONTEXT_BYTES:
        raise context_too_large(f"A child of command {quote(values.name)}")
    if values.built_ins.count_child(encoded) > limits.CHILDREN_BYTES:
        raise InvalidArgumentError(
            f"Command {quote(values.name)} takes the starting data of this event's children over the "
            f"limit of {limits.in_megabytes(limits.CHILDREN_BYTES)}. Give each only what it needs."
        )
    return context
