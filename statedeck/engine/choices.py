"""The transitions that one step takes together, and which of two that conflict gives way."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from statedeck.definition import HandlerRef, State, Transition
from statedeck.engine.position import Position
from statedeck.engine.routes import domain_of, is_inside, overlap, resolve


class Choice(Struct, eq=False):
    """A transition that is enabled, while it is being taken. `source` is the active state that offers it."""

    source: State
    transition: Transition
    # What its handlers see as ctx.from_state and ctx.to_state.
    between: tuple[str | None, str]
    # Those that have yet to run.
    commands: tuple[HandlerRef, ...]
    # False until its branches have been asked. Until then, `targets` are all that it may go to.
    is_decided: bool = True
    targets: tuple[str, ...] = ()
    domain: State | None = None
    branch: int | None = None
    has_failed: bool = False

    def aim(self, position: Position, targets: tuple[str, ...], reenter: bool) -> None:
        self.targets = targets
        if targets and (self.source.ancestors or not reenter):
            resolved = resolve(position.states, targets, position.memory)
            self.domain = domain_of(position.states, self.source, resolved, reenter)
        else:
            self.domain = None

    def conflicts_with(self, other: "Choice") -> bool:
        return bool(self.targets and other.targets) and overlap(self.domain, other.domain)


def choose(position: Position, source: State, transition: Transition) -> Choice:
    targets, branches, reenter = transition.targets, transition.branches, transition.reenter
    between = source.name, targets[0] if targets else source.name
    choice = Choice(source, transition, between, transition.commands, not branches, targets)
    if branches:
        anywhere = (*targets, *[name for branch in branches for name in branch.targets])
        choice.aim(position, anywhere, reenter or any(branch.reenter for branch in branches))
    elif source.ancestors or not reenter:
        choice.aim(position, targets, reenter)
    return choice


def handlers_of(position: Position, event: Transition) -> dict[str, Transition]:
    """The active states that an event is offered to, with their own declarations of it.

    One that declares it replaces a root event of that name. A join is taken only when it is asked for
    itself, since its subject has to be its children.
    """
    found = {state.name: state.events[event.name] for state in position.active if event.name in state.events}
    return {name: each for name, each in found.items() if each is event or not (each.is_shared or each.join)}


def select(position: Position, ask: Callable[[State], Choice | None]) -> list[Choice]:
    """Asks outwards from each leaf in turn, until a state answers. No state is asked twice."""
    answers: dict[str, Choice | None] = {}
    for leaf in position.leaves:
        for name in (leaf, *position.states[leaf].ancestors):
            if name not in answers:
                answers[name] = ask(position.states[name])
            if answers[name] is not None:
                break
    return without_conflicts([choice for choice in answers.values() if choice is not None])


def leaving(position: Position, choices: Sequence[Choice]) -> Iterator[tuple[State, Choice]]:
    """The states that they would leave, each with the choice that leaves it, children first."""
    for state in reversed(position.active):
        yield from ((state, each) for each in choices if each.targets and is_inside(state, each.domain))


def without_conflicts(enabled: Sequence[Choice]) -> list[Choice]:
    """Of two that would leave the same state, a descendant's wins, or else the earlier one."""
    kept: list[Choice] = []
    for choice in enabled:
        rivals = [each for each in kept if each.conflicts_with(choice)]
        if all(rival.source.name in choice.source.ancestors for rival in rivals):
            kept = [*(each for each in kept if each not in rivals), choice]
    return kept


def reroute(
    position: Position, failed: Choice, choices: Sequence[Choice], exited: Mapping[str, Choice]
) -> list[Choice]:
    """Sends a choice to its error state, and drops those that are in the way of that.

    `exited` are the states whose onExit has run, with the choice that it ran for. They are left whatever
    happens now, so the error route grows until it covers those of every choice that it replaces.
    """
    transition, states = failed.transition, position.states
    assert transition.error_state is not None
    failed.has_failed = failed.is_decided = True
    failed.commands, failed.branch = (), None
    failed.aim(position, (transition.error_state,), transition.reenter)
    goals = resolve(states, failed.targets, position.memory)
    while True:
        kept = [each for each in choices if each is failed or not each.conflicts_with(failed)]
        gone = [states[name] for name, each in exited.items() if each is failed or each not in kept]
        reenter = transition.reenter or any(state is failed.source for state in gone)
        domain = domain_of(states, failed.source, [*goals, *gone], reenter)
        if domain is failed.domain:
            return kept
        failed.domain = domain
