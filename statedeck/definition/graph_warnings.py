"""The warnings that come from how states connect."""

from collections.abc import Iterator, Sequence

from statedeck.definition.dead_branches import dead_branches
from statedeck.definition.model import Definition, State, Transition
from statedeck.definition.moves import is_end
from statedeck.definition.reach import Reach, can_finish
from statedeck.findings import Finding
from statedeck.text import Location, quote, quote_all


def graph_warnings(definition: Definition, errors: Sequence[Finding] = ()) -> list[Finding]:
    # The sound part may lack what has an error, so what is around it would be judged and numbered wrongly.
    faulty = {error.location[:length] for error in errors for length in range(2, len(error.location) + 1)}
    warnings = list(_connections(definition))
    for state in definition.states.values():
        if state.children and state.location not in faulty:
            warnings += _idle_keys(definition, state)
    for at, transition in definition.declared_transitions():
        source = definition.states.get(transition.source or "")
        if transition.timeout is not None and transition.guard is not None:
            message = (
                f"If {quote(transition.guard.name)} rejects this timeout, it is not tried again, which can "
                "strand the instance. Use a branch, so that both answers lead somewhere."
            )
            warnings.append(Finding((*at, "guard"), message, code="guarded-timeout"))
        branches_at = at if source and transition is source.always else (*at, "branches")
        if branches_at not in faulty:
            warnings += [
                Finding((*branches_at, index), f"This branch is never taken: {why}.", code="dead-branch")
                for index, why in dead_branches(transition.branches)
            ]
        if source and at not in faulty:
            warnings += _idle_reenter(definition, source, transition, at)
    return warnings


def _connections(definition: Definition) -> Iterator[Finding]:
    states = definition.states
    if not all(name in states for name in definition.initial):
        return
    reach = Reach(definition)
    reached = reach.from_start()
    # An instance also finishes where no branch of an onEnter matches and there is no default.
    can_end = reach.leading_to(
        name
        for name, state in states.items()
        if state.is_terminal and not (state.on_enter and state.on_enter.targets)
    )
    # If no end is connected yet, its own warning says so, and one on every other state would bury it.
    has_ends = any(is_end(states[name]) for name in reached)
    start = quote_all(definition.initial)
    for name, state in states.items():
        # What is true of a parent is not said again of each state in it.
        if name not in reached:
            if state.parent is None or state.parent in reached:
                message = f"{quote(name)} is unreachable: nothing leads to it from {start}."
                yield Finding(state.location, message, code="unreachable")
        elif has_ends and name not in can_end and (state.parent is None or state.parent in can_end):
            message = f"No end can be reached from {quote(name)}, so an instance there never finishes."
            advice = ' If it ends its parent, give it "final": true.' if _is_dead_end(state) else ""
            yield Finding(state.location, message + advice, code="no-end")
        elif not has_ends and _is_like_an_end(definition, state):
            message = (
                f"An instance stays in {quote(name)} for good, but never finishes. Only a state at the top "
                "level is an end, so move it there or lead on to one."
            )
            yield Finding(state.location, message, code="nested-end")


def _is_like_an_end(definition: Definition, state: State) -> bool:
    """Nested, with nothing that leads on from it or from around it, and no other region that goes on."""
    around = [definition.states[name] for name in state.ancestors]
    may_go_on = any(each.is_parallel or each.transitions for each in around)
    return bool(around) and not (may_go_on or state.children or state.history or state.transitions)


def _is_dead_end(state: State) -> bool:
    return bool(state.ancestors) and not (state.children or state.transitions or state.is_final)


def _idle_keys(definition: Definition, parent: State) -> Iterator[Finding]:
    if parent.on_done and not can_finish(definition, parent):
        lacking = parent
        while lacking.is_parallel:
            regions = (definition.states[name] for name in lacking.children)
            lacking = next(each for each in regions if not (each.is_final or can_finish(definition, each)))
        name = quote(lacking.name)
        advice = 'Give one of its children "final": true.' if lacking.children else 'Give it "final": true.'
        why = f"{name} has no final child" if lacking is parent else f"the region {name} never finishes"
        message = f"This is never taken, since {why}. {advice}"
        yield Finding(parent.location_of(parent.on_done), message, code="never-done")
    if parent.is_parallel and parent.initial != parent.children and set(parent.initial) <= {*parent.children}:
        message = "This changes nothing, since every region of a parallel state is entered. Remove it."
        yield Finding((*parent.location, "initialState"), message, code="idle-key")


def _idle_reenter(
    definition: Definition, source: State, transition: Transition, at: Location
) -> Iterator[Finding]:
    """Only where it departs from what would hold without it."""
    message = (
        f"This changes nothing: it matters only on the way to {quote(source.name)} itself, or to a state "
        "inside it. Remove it."
    )

    def leads_inside(targets: Sequence[str]) -> bool:
        return any(source.holds(definition.states[name]) for name in targets)

    by_default = not (transition is source.on_enter and source.children)
    if transition.reenter != by_default and not leads_inside(transition.destinations):
        yield Finding((*at, "reenter"), message, code="idle-key")
    for index, branch in enumerate(transition.branches):
        if branch.reenter != transition.reenter and not leads_inside(branch.targets):
            yield Finding(
                (*source.location_of_branch(transition, index), "reenter"), message, code="idle-key"
            )
