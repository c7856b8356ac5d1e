"""`start`: starts child instances, which are created in the commit of their parent's step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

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
from statedeck.data import JsonObject, as_integer, snapshot
from statedeck.definition import Finding
from statedeck.definition.expressions import Budget
from statedeck.engine import CommandOutput
from statedeck.engine.commands import context_too_large
from statedeck.errors import InvalidArgumentError
from statedeck.records import Children, CommandResult, OnParentEnd, SendEvent
from statedeck.text import describe_type, name_fault, nearest, quote, shorten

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
        example={"onParentEnd": "terminate"},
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
    key: Annotated[
        Expression | None,
        Field(
            "Child's key",
            'An expression that gives each child a key of its own. It can read "item".',
            placeholder="e.g. context.orderId",
            noun="child's key",
            reads_item=True,
        ),
    ] = None
    metadata: Annotated[
        Mapping[str, Expression],
        Field(
            "Child's metadata",
            'A child\'s metadata, to search by: keys, and expressions that can read "item".',
            entry="Child metadata",
            placeholder="e.g. metadata.customer",
            noun="child's metadata",
            reads_item=True,
            folded=True,
        ),
    ] = field(default_factory=dict)
    on_parent_end: Annotated[
        OnParentEnd | None,
        Field(
            "If this instance ends before a child",
            'What happens to a child that still runs when its parent ends: "leave" it running, which is the '
            'default, "terminate" it, or {"send": "Event"}.',
            entry="Event to send",
            placeholder="Cancel",
            noun="onParentEnd",
        ),
    ] = None

    @classmethod
    def layout(cls, written: JsonObject) -> Sequence[Sequence[Field]]:
        workflow, context, for_each, key, metadata, on_parent_end = cls.config_fields()
        if for_each.key in written:
            context = replace(context, note="can read item", placeholder="e.g. item.id")
            key = replace(key, note="can read item", placeholder="e.g. item.id")
        return [[workflow], [for_each], [key], [context], [metadata], [on_parent_end]]

    def describe(self) -> str:
        if self.on_parent_end in (None, "leave"):
            return self._starts()
        fate = (
            f"sent {self.on_parent_end.send}" if isinstance(self.on_parent_end, SendEvent) else "terminated"
        )
        return f"{self._starts()}, {fate} at the end"

    def _starts(self) -> str:
        return f"starts one {self.workflow} per item" if self.for_each else f"starts {self.workflow}"

    def summarize(self) -> str:
        return self._starts() + (f" of `{shorten(self.for_each.text)}`" if self.for_each else "")

    def unmet_needs(self, deployment: Deployment) -> Iterator[Finding]:
        if self.workflow not in (workflows := deployment.workflows()):
            meant = nearest(self.workflow, workflows)
            advice = f"Did you mean {quote(meant)}?" if meant else "Publish it before this command runs."
            message = f"No workflow named {quote(self.workflow)} is published. {advice}"
            yield Finding(("workflow",), message, code="unknown-workflow", suggestion=meant)

    def run(self, call: Invocation) -> CommandOutput:
        call.host.require_workflow(self.workflow)  # Now, while this command can still be blamed.
        children = self._children(call)
        if children.contexts and call.host.generation() >= limits.GENERATIONS:
            raise InvalidArgumentError(
                f"Command {quote(call.name)} would start children past the limit of {limits.GENERATIONS} "
                "generations. A workflow may be starting itself without end."
            )
        metadata = {"workflow": self.workflow, "children": len(children.contexts)}
        result = CommandResult(ok=True, code="STARTED", metadata=metadata)
        return CommandOutput(result, (children,))

    def request(self, values: Values) -> JsonObject:
        children = self._children(values)
        naming = {"keys": children.keys, "metadata": children.metadata}
        query = {name: each for name, each in naming.items() if each is not None}
        request = {"method": "START", "url": self.workflow, "body": children.contexts}
        return request | ({"query": query} if query else {})

    def _children(self, values: Values) -> Children:
        items = self._items(values)
        budget = Budget(limits.EXPRESSION_STEPS + _STEPS_PER_CHILD * len(items))

        def for_each_child(fields: Mapping[str, Expression], what: str) -> list[JsonObject]:
            written = (
                {key: values.value(each, item, budget) for key, each in fields.items()} for item in items
            )
            return [_counted(each, what, values) for each in written]

        return Children(
            self.workflow,
            for_each_child(self.context, "context"),
            keys=None if self.key is None else _keys(self.key, items, values, budget),
            metadata=for_each_child(self.metadata, "metadata") if self.metadata else None,
            on_parent_end=self.on_parent_end or "leave",
            command=values.name,
        )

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


def _keys(source: Expression, items: list[object], values: Values, budget: Budget) -> list[str]:
    keys: dict[str, None] = {}
    for item in items:
        given: Any = values.value(source, item, budget)
        key = given if (number := as_integer(given)) is None else str(number)
        if not isinstance(key, str):
            raise values.error(source, f"A key is text or a whole number, and this is {describe_type(key)}.")
        if fault := name_fault(key):
            raise values.error(source, f"A key {fault}.")
        if key in keys:
            raise values.error(source, f"Two children would have the key {quote(key)}.")
        keys[key] = None
    return list(keys)


def _counted(written: JsonObject, what: str, values: Values) -> JsonObject:
    encoded, data = snapshot(written, what)
    if len(encoded) > limits.CONTEXT_BYTES:
        raise context_too_large(f"A child of command {quote(values.name)}")
    if values.built_ins.count_child(encoded) > limits.CHILDREN_BYTES:
        raise InvalidArgumentError(
            f"Command {quote(values.name)} takes the starting data of this event's children over the "
            f"limit of {limits.in_megabytes(limits.CHILDREN_BYTES)}. Give each only what it needs."
        )
    return data
