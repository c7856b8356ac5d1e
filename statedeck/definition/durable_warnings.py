"""Warnings about built-in commands, children and schedules. Each says nothing where it cannot be sure."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from statedeck.definition.children import PlacedCommand, children_left_running, joins_without_start
from statedeck.definition.command_config import CommandConfig
from statedeck.definition.command_types import MissingType
from statedeck.definition.cron_mistakes import cron_warnings
from statedeck.definition.expressions import Expression
from statedeck.definition.graph import reachable
from statedeck.definition.model import ALWAYS, Definition, State
from statedeck.findings import Finding
from statedeck.text import quote

_WITHOUT_DOLLAR = re.compile(r"(?<!\$)(?:\{\{?\s*|\$)((?:context|metadata|subject|trigger|secret)\.\w+)")


def durable_warnings(definition: Definition, errors: Sequence[Finding]) -> list[Finding]:
    warnings = list(_joins(definition))
    if definition.schedule is not None:
        warnings += cron_warnings(definition.schedule)
    warnings += config_findings(definition, errors, _of_config)
    # What an error took out of the sound part may be just what fills the context, or sets onParentEnd.
    if all(error.code == "unknown-handler" for error in errors):
        warnings += _opening(definition)
        warnings += children_left_running(definition, _placed_commands(definition, errors))
    return warnings


def config_findings(
    definition: Definition, errors: Sequence[Finding], ask: Callable[[CommandConfig], Iterable[Finding]]
) -> Iterator[Finding]:
    """What `ask` finds in each built-in command, but not in a value that stands in for a faulty one."""
    faulty = {error.location for error in errors}
    for at, _, command in _placed_commands(definition, errors):
        if (config := command.config) is not None:
            found = (replace(each, location=(*at, config.about.key, *each.location)) for each in ask(config))
            yield from (each for each in found if each.location not in faulty)


def _placed_commands(definition: Definition, errors: Sequence[Finding]) -> Iterator[PlacedCommand]:
    """Each command with its place, except in a list that may have lost one to an error."""
    faulty = [error.location for error in errors if error.code != "unknown-handler"]
    shortened = {at[:-2] if at[-1:] == ("name",) else at[:-1] for at in faulty}
    holding_faults = {at[:length] for at in faulty for length in range(len(at) + 1)}
    for at, transition in definition.declared_transitions():
        lists = [(at, transition.commands)]
        is_always = at[-1] == ALWAYS and at[-2] != "events"
        if (branches := at if is_always else (*at, "branches")) not in holding_faults:
            lists += [((*branches, index), each.commands) for index, each in enumerate(transition.branches)]
        for place, commands in lists:
            if (*place, "commands") not in shortened:
                for index, ref in enumerate(commands):
                    yield PlacedCommand((*place, "commands", index), transition, ref)


def _joins(definition: Definition) -> Iterator[Finding]:
    yield from joins_without_start(definition)
    for at, join in ((at, each) for at, each in definition.declared_transitions() if each.join):
        if join.guard is not None:
            message = (
                f"If {quote(join.guard.name)} rejects this join, the instance waits for an operator. "
                "Use a branch, so that both answers lead somewhere."
            )
            yield Finding((*at, "guard"), message, code="guarded-join")
        expressions = (each for ref in (*join.guards, *join.all_commands) for each in ref.expressions)
        if key := next((key for each in expressions for key in _keys_needed(each.tree, "subject")), None):
            message = (
                f"The subject of a join is a list of children, so it has no key {quote(key)}. "
                "Write count(subject, 'state', 'done') or pluck(subject, 'context.total'), for example."
            )
            yield Finding((*at, "join"), message, code="join-subject")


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
    endless: list[Finding] = []

    def read(name: str, expressions: Sequence[Expression]) -> None:
        keys = (key for each in expressions for key in _keys_needed(each.tree, "context"))
        lacking.extend((name, key) for key in keys if key not in written)

    def follow(state: State) -> tuple[str, ...] | None:
        """Gives where its onEnter leads, if anywhere; None where nobody can tell what happens next."""
        step = state.on_enter
        for index, command in enumerate(step.commands if step else ()):
            if (config := command.config) is None or isinstance(config, MissingType):
                return None
            if config.child_workflow == definition.name and config.item_source is None:
                naming = next(each for each in config.config_fields() if each.kind == "workflow")
                at = (*state.location, "onEnter", "commands", index, config.about.key, *naming.path)
                message = "Every instance would start another, without end. Put a branch or an event before."
                endless.append(Finding(at, message, code="endless-start"))
            # With an empty list, nothing else is worked out.
            read(command.name, [config.item_source] if config.item_source else config.expressions)
            written.update(config.writes)
        if step and step.branches and (guard := step.branches[0].guard):
            read(guard.name, guard.expressions)
            return None
        return step.targets if step else ()

    targets: tuple[str, ...] | None = definition.initial
    entered: dict[str, State] = {}
    while targets and (
        entering := [each for each in _first_entered(definition, targets) if each.name not in entered]
    ):
        entered |= {state.name: state for state in entering}
        written.update(key for state in entering for key in state.context)
        targets = ()
        for state in entering:
            if (leads_to := follow(state)) is None:
                targets = None
                break
            targets = targets or leads_to
        if any(state.always or state.is_final for state in entering):
            break
        for event in (event for state in entering for event in state.timeout_events) if targets == () else ():
            read(event.name, [event.timeout.at] if event.timeout and event.timeout.at else [])
    yield from endless
    if definition.schedule and lacking:
        name, key = lacking[0]
        message = (
            f"A scheduled instance starts with an empty context, but {quote(name)} needs the key "
            f'{quote(key)}. Give it a value in the "context" of the initial state.'
        )
        yield Finding(("schedule",), message, code="schedule-needs-context")


def _first_entered(definition: Definition, targets: Iterable[str]) -> list[State]:
    """Those that are sure to be active with the targets, parents first."""
    states = definition.states
    inner = reachable(targets, lambda name: states[name].initial)
    names = {name for each in inner for name in (each, *states[each].ancestors)}
    return [state for state in states.values() if state.name in names]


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
