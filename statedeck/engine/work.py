"""A state's work: commands that run in the background, one step each, while the instance rests there.

A command that may take long runs apart, outside the instance's lock, on a copy of the context. Its step then
merges the top-level keys that it changed into the context as it is by then. Any other command runs in its
step. A step that changes nothing is recorded, but is no write of the instance. The last step, or one that
fails, also takes the work's destination, as an onEnter does.
"""

from datetime import datetime

from statedeck import limits
from statedeck.data import JsonObject, changes_between, decode, encode, snapshot
from statedeck.definition import Definition, HandlerRef, Transition
from statedeck.definition.model import WORK
from statedeck.engine.commands import Performed, context_too_large, perform
from statedeck.engine.context import Context, Durable, Effects
from statedeck.engine.machine import Machine
from statedeck.engine.recording import OnStep
from statedeck.engine.run import Run, Trigger
from statedeck.records import CommandAnswer, Instance
from statedeck.text import quote


def work_trigger(error: JsonObject | None = None) -> Trigger:
    """`error` is that of the WorkStart."""
    return Trigger({"source": WORK} if error is None else {"source": WORK, "error": error})


def runs_apart(command: HandlerRef) -> bool:
    return command.calls_out or not (command.is_built_in or command.transactional)


def work_context(
    definition: Definition,
    instance: Instance,
    state: str,
    command: HandlerRef,
    cause: Trigger,
    effects: Effects,
    now: datetime,
) -> Context:
    """The ctx of a command that is to run apart, with a context of its own."""
    handling = Machine(definition, instance, cause, effects, now).handling
    return handling.ctx(command, decode(handling.encoded), (state, state))


def run_apart(command: HandlerRef, ctx: Context, effects: Effects, durable: Durable) -> CommandAnswer:
    before, ctx.durable = encode(ctx.context), durable
    result, encoded, context, duration_ms, best_effort, children = perform(effects, command, ctx)
    keys = dict.fromkeys(str(change.path[0]) for change in changes_between(before, encoded))
    written = {key: context[key] for key in keys if key in context}
    removed = tuple(key for key in keys if key not in context)
    return CommandAnswer(result, written, removed, duration_ms, best_effort, children)


def advance_work(
    definition: Definition,
    instance: Instance,
    work: Transition,
    index: int,
    answer: CommandAnswer | None,
    cause: Trigger,
    effects: Effects,
    *,
    on_step: OnStep | None = None,
) -> Run:
    """Takes the step of command number `index`, which runs now unless it has left an `answer`.

    The work has ended if the run has taken it, or has left its state. A command that is not ok raises
    CommandFailureError if the work has no error state.
    """
    assert work.source is not None
    now = effects.now()
    machine = Machine(definition, instance, cause, effects, now, None, on_step)
    journal = None if answer is None else _Merging(answer, now)
    return machine.take_work(definition.states[work.source], work, index, journal)


class _Merging:
    """The journal of one command that has run apart."""

    def __init__(self, answer: CommandAnswer, now: datetime) -> None:
        self.answer, self.started_at = answer, now

    def perform(self, ref: HandlerRef, ctx: Context) -> Performed:
        answer = self.answer
        kept = {key: value for key, value in ctx.context.items() if key not in answer.removed}
        encoded, context = snapshot(kept | answer.written, "context")
        if len(encoded) > limits.CONTEXT_BYTES:
            raise context_too_large(f"Command {quote(ref.name)}")
        return Performed(
            answer.result, encoded, context, answer.duration_ms, answer.best_effort, answer.children
        )
