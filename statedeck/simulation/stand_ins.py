"""Children that do nothing, and the ending of a child by decree. Their parent's join is real either way."""

import dataclasses
from dataclasses import dataclass

from msgspec.structs import replace

from statedeck import engine
from statedeck.data import JsonObject
from statedeck.definition import Definition, State
from statedeck.errors import InvalidArgumentError
from statedeck.runtime import Runtime
from statedeck.runtime.saving import save
from statedeck.runtime.services import lock_for_writing
from statedeck.text import quote, quote_all

_SUFFIX = " (stand-in)"
_LONGEST_NAME = 150
_STATES = {"running": {"events": {"End": {"targetState": "ended"}}}, "ended": {}}


@dataclass(frozen=True)
class StandIns:
    """A mock's answer to a `start` command: its children get their contexts, and wait to be ended."""


def stand_in_for(workflow: str) -> Definition:
    name = workflow[:_LONGEST_NAME] + _SUFFIX
    return Definition.from_valid({"name": name, "version": 1, "initialState": "running", "states": _STATES})


def is_stand_in(workflow: str) -> bool:
    return workflow.endswith(_SUFFIX)


def endings_of(definition: Definition) -> list[str]:
    """The terminal states, but for those whose onEnter always leads on."""
    terminal = [state for state in definition.states.values() if state.is_terminal]
    return [state.name for state in terminal if not (state.on_enter and state.on_enter.targets)]


def end_child(runtime: Runtime, uuid: str, state: str, written: JsonObject, terminated: bool = False) -> None:
    """Puts a child in a terminal state, running nothing and writing no history. A stand-in takes any name."""
    services = runtime.services
    with services.transaction() as transaction:
        locked = lock_for_writing(transaction, uuid)
        if locked.internals.parent is None or locked.internals.has_ended:
            raise InvalidArgumentError("Only a child that is still running can be ended.")
        rules = runtime.governing_definition(locked.instance)
        if is_stand_in(rules.name):
            rules = dataclasses.replace(rules, states={state: State(state)})
        elif state not in (endings := endings_of(rules)):
            raise InvalidArgumentError(
                f"{quote(rules.name)} cannot end in {quote(state)}. "
                f"Its terminal states are {quote_all(endings) or 'none'}."
            )
        if locked.internals.execution is not None:
            runtime.cancel_execution(locked.internals.execution)
            locked = lock_for_writing(transaction, uuid)
        child, now = locked.instance, runtime.now()
        ended = replace(
            engine.written(child, rules, now),
            current_state=state,
            context={**child.context, **rules.states[state].context, **written},
            last_transition_at=now,
            expires_at=None,
            timeout_retry=None,
            configuration=None,
            terminated=terminated,
        )
        save(services, transaction, locked, rules, engine.Run(ended, [], []))
