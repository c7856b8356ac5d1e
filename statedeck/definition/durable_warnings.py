"""Warnings about built-in commands, children and schedules. Each says nothing where it cannot be sure."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_types import MissingType
from statedeck.definition.cron_mistakes import cron_warnings
from statedeck.definition.expressions import Expression
from statedeck.definition.graph import reachable
from statedeck.definition.model import Definition, HandlerRef, State, Transition
from statedeck.findings import Finding
from statedeck.records import OnParentEnd
from statedeck.text import Location, quote

_WITHOUT_DOLLAR = re.compile(r"(?<!\$)(?:\{\{?\s*|\$)((?:context|metadata|subject|trigger|secret)\.\w+)")


def durable_warnings(definition: Definition, errors: Sequence[Finding]) -> list[Finding]:
    warnings = list(_joins(definition))
    if definition.schedule is not None:
        warnings += cron_warnings(definition.schedule)
    warnings += config_findings(definition, errors, _of_config)
    # What an error took out of the sound part may be just what fills the context.
    if all(error.code == "unknown-handler" for error in errors):
        warnings += _opening(definition)
    return warnings


def config_findings(
    definition: Definition, errors: Sequence[Finding], ask: Callable[[CommandConfig], Iterable[Finding]]
) -> Iterator[Finding]:
    """What `ask` finds in each built-in command, but not in a value that stands in for a faulty one."""
    faulty = {error.location for error in errors}
    for at, command in _placed_commands(definition, errors):
        if (config := command.config) is not None:
            found = (replace(each, location=(*at, config.about.key, *each.location)) for each in ask(config))
            yield from (each for each in found if each.location not in faulty)


def _placed_commands(
    definition: Definition, errors: Sequence[Finding]
) -> Iterator[tuple[Location, HandlerRef]]:
    """Each command with its place, except in a list that may have lost one to an error."""
    faulty = (error.location for error in errors if error.code != "unknown-handler")
    shortened = {at[:-2] if at[-1:] == ("name",) else at[:-1] for at in faulty}
    for at, transition in definition.declared_transitions():
        if (*at, "commands") not in shortened:
            yield from (((*at, "commands", index), ref) for index, ref in enumerate(transition.commands))


def _joins(definition: Definition) -> Iterator[Finding]:
    states = definition.states
    joins = [(state, state.join_event) for state in states.values() if state.join_event]
    after_a_start = set(_states_after_a_start(definition)) if joins else set()
    for state, join in joins:
        at = state.location_of(join)
        if state.name not in after_a_start:
            message = (
                f"No child is started on the way to {quote(state.name)}, so this fires at once. "
                'Add a "start" command, for example to the state\'s onEnter.'
            )
            yield Finding((*at, "join"), message, code="join-without-start")
        if join.guard is not None:
            message = (
                f"If {quote(join.guard.name)} rejects this join, the instance waits for an operator. "
                "Use a branch, so that both answers lead somewhere."
            )
            yield Finding((*at, "guard"), message, code="guarded-join")
        expressions = (each for ref in (*join.guards, *join.commands) for each in ref.expressions)
        if key := next((key for each in expressions for key in _keys_needed(each.tree, "subject")), None):
            message = (
                f"The subject of a join is a list of children, so it has no key {quote(key)}. "
                "Write count(subject, 'state', 'done') or pluck(subject, 'context.total'), for example."
            )
            yield Finding((*at, "join"), message, code="join-subject")


def _states_after_a_start(definition: Definition) -> list[str]:
    states = definition.states
    firsts = [
        name
        for state in states.values()
        for transition in state.transitions
        if any(command.child_workflow for command in transition.commands)
        for name in (*transition.destinations, *([state.name] if _may_stay(state, transition) else ()))
    ]
    return reachable(
        firsts, lambda name: (to for each in states[name].transitions for to in each.destinations)
    )


def _may_stay(state: State, transition: Transition) -> bool:
    return transition is state.on_enter or transition.target_state is None


def _of_config(config: CommandConfig) -> Iterator[Finding]:
    yield from config.warnings()
    for place, template in config.placed_templates:
        literals = (part for part in template.parts if isinstance(part, str))
        if slip := next(filter(None, map(_WITHOUT_DOLLAR.search, literals)), None):
            message = f"{quote(slip[1])} is sent just as it is written. For its value, write ${{{slip[1]}}}."
            yield Finding(place, message, code="plain-placeholder")


def _opening(definition: Definition) -> Iterator[Finding]:
    """Follows what every new instance does, up to the first Python command or choice."""
    written: set[str] = set()
    lacking: list[tuple[str, str]] = []

    def read(name: str, expressions: Sequence[Expression]) -> None:
        keys = (key for each in expressions for key in _keys_needed(each.tree, "context"))
        lacking.extend((name, key) for key in keys if key not in written)

    state: State | None = definition.states[definition.initial_state]
    while state is not None:  # A loop with no branch is an error, so this ends.
        written.update(state.context)
        step = state.on_enter
        for index, command in enumerate(step.commands if step else ()):
            if (config := command.config) is None or isinstance(config, MissingType):
                break
            if config.child_workflow == definition.name and config.item_source is None:
                naming = next(each for each in config.config_fields() if each.kind == "workflow")
                at = ("states", state.name, "onEnter", "commands", index, config.about.key, *naming.path)
                message = "Every instance would start another, without end. Put a branch or an event before."
                yield Finding(at, message, code="endless-start")
            # With an empty list, nothing else is worked out.
            read(command.name, [config.item_source] if config.item_source else config.expressions)
            written.update(config.writes)
        else:
            if step and step.branches and (guard := step.branches[0].guard):
                read(guard.name, guard.expressions)
            elif step and step.target_state:
                state = definition.states[step.target_state]
                continue
            elif (event := state.timeout_event) and event.timeout and event.timeout.at:
                read(event.name, [event.timeout.at])
        state = None
    if definition.schedule and lacking:
        name, key = lacking[0]
        message = (
            f"A scheduled instance starts with an empty context, but {quote(name)} needs the key "
            f'{quote(key)}. Give it a value in the "context" of the initial state.'
        )
        yield Finding(("schedule",), message, code="schedule-needs-context")


def _keys_needed(tree: ast.AST, name: str) -> Iterator[str]:
    """The keys of `name` that are read whatever the data."""
    match tree:
        case (
            ast.Attribute(value=ast.Name(id=owner), attr=key)
            | ast.Subscript(value=ast.Name(id=owner), slice=ast.Constant(value=str(key)))
        ):
            yield from [key] if owner == name else []
        case ast.Call(func=ast.Name(id="has"), args=[_]):
            pass
        case ast.BoolOp(values=[first, *_]) | ast.IfExp(test=first):
            yield from _keys_needed(first, name)
        case _:
            for child in ast.iter_child_nodes(tree):
                yield from _keys_needed(child, name)


def on_parent_end(command: HandlerRef) -> OnParentEnd | None:
    """None only where a command could say it and does not."""
    said: OnParentEnd | None = getattr(command.config, "on_parent_end", "leave")
    return said
