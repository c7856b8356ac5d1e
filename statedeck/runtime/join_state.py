"""Which children each of an instance's joins awaits, and what a run changes about that. No store is asked.

Children are numbered by round. A join awaits every round that was not started in a region beside its own,
unless an earlier join has had it. A join beside it does not count as earlier, and nor does one that fired
while it was already waiting, so no join takes children away from another.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from statedeck.definition import Definition, State
from statedeck.definition.children import is_beside
from statedeck.engine import Run
from statedeck.engine.migration import mapping_of
from statedeck.engine.placement import destinations
from statedeck.records import Children, Instance
from statedeck.store.durable import Internals, JoinState, Round, Wait

# A state before a migration, and after it.
_Pair = tuple[State, State]


def joining_states(rules: Definition, instance: Instance) -> list[State]:
    """The active states that have a join, inner ones first."""
    if instance.terminated:
        return []
    if instance.configuration is None:
        state = rules.states.get(instance.current_state)
        return [state] if state and state.join_event else []
    active = filter(None, map(rules.states.get, instance.configuration.entered_at))
    return sorted((each for each in active if each.join_event), key=lambda each: (each.last, -each.order))


def awaited_rounds(rules: Definition, joins: JoinState, state: State) -> list[int]:
    since = joins.wait_in(state.name).since
    return sorted(each.number for each in _rounds(joins) if _awaits(rules, state, since, each))


def may_be_awaited(rules: Definition, joins: JoinState, number: int) -> bool:
    """Whether any join, active or not, would be given this round."""
    return any(each.number == number and _has_join_for(rules, joins, each) for each in _rounds(joins))


def _rounds(joins: JoinState) -> tuple[Round, ...]:
    return *joins.other_rounds, Round(joins.round)


def _has_join_for(rules: Definition, joins: JoinState, round_: Round) -> bool:
    joining = (state for state in rules.states.values() if state.join_event)
    return any(_awaits(rules, state, joins.wait_in(state.name).since, round_) for state in joining)


def _awaits(rules: Definition, state: State, since: int, round_: Round) -> bool:
    return not is_beside(rules, state, round_.region) and all(
        fired_in >= since or is_beside(rules, state, region) for region, fired_in in round_.joined.items()
    )


def _next_number(joins: JoinState) -> int:
    return max(each.number for each in _rounds(joins)) + 1


def with_round_for(joins: JoinState, region: str | None) -> tuple[JoinState, int]:
    """The round that children started in `region` go into, which this may open."""
    for each in _rounds(joins):
        if each.region == region and not each.joined:
            return joins, each.number
    opened = Round(_next_number(joins), region)
    return replace(joins, other_rounds=(*joins.other_rounds, opened)), opened.number


def with_wait(internals: Internals, wait: Wait) -> Internals:
    others = (each for each in internals.join_state.waits if each.state not in (wait.state, None))
    return replace(internals, join_state=replace(internals.join_state, waits=(*others, wait)))


def with_joins_retried(internals: Internals) -> Internals:
    """Has each join that failed or was rejected tried afresh."""
    waits = (replace(each, retry=None, refused_at=None) for each in internals.join_state.waits)
    return _holding(internals, internals.join_state, waits)


def after_run(
    internals: Internals, rules: Definition, run: Run, has_children: Callable[[int], bool]
) -> Internals:
    """`has_children` says whether a round has any. Those of the run itself come later."""
    joins, active = internals.join_state, joining_states(rules, run.instance)
    fired = next((rules.states[each.source] for each in run.taken if each.join and each.source), None)
    staying = [state for state in active if state.name not in run.entered]
    waits = {state.name: joins.wait_in(state.name) for state in staying}
    if fired is None:
        joins = replace(joins, idle_joins=0)
    else:  # One that an operator sends by hand counts too: it is how to stop waiting.
        joins = _with_next_round(rules, joins, fired)
        if fired.name in waits:
            waits[fired.name] = Wait(fired.name, joins.round, is_spent=True)
    for state in staying:
        if _gets_more(rules, state, run.children):
            waits[state.name] = Wait(state.name, waits[state.name].since)
    internals = _holding(internals, joins, waits.values())
    return internals if fired is None else _without_finished_rounds(internals, rules, has_children)


def _gets_more(rules: Definition, state: State, started: Sequence[Children]) -> bool:
    return any(not is_beside(rules, state, each.region) for each in started)


def _with_next_round(rules: Definition, joins: JoinState, fired: State) -> JoinState:
    had, mark = awaited_rounds(rules, joins, fired), {fired.region or "": joins.round}
    rounds = (
        replace(each, joined=mark | each.joined) if each.number in had else each for each in _rounds(joins)
    )
    return replace(joins, round=_next_number(joins), other_rounds=tuple(rounds))


def _without_finished_rounds(
    internals: Internals, rules: Definition, has_children: Callable[[int], bool]
) -> Internals:
    joins = internals.join_state
    kept = (
        each
        for each in joins.other_rounds
        if not each.joined or (_has_join_for(rules, joins, each) and has_children(each.number))
    )
    return replace(internals, join_state=replace(joins, other_rounds=tuple(kept)))


def _holding(internals: Internals, joins: JoinState, waits: Iterable[Wait]) -> Internals:
    """A join's incident lasts for as long as its wait tells of a failure or a rejection."""
    kept = tuple(each for each in waits if each != Wait(each.state, joins.round))
    troubled = {each.state for each in kept if each.retry or each.refused_at is not None}
    incidents = tuple(
        each for each in internals.incidents if each.job != "join" or each.cause.state in troubled
    )
    return replace(internals, join_state=replace(joins, waits=kept), incidents=incidents)


def migrated(
    internals: Internals, source: Definition, before: Instance, target: Definition, run: Run
) -> Internals:
    """Each wait and round follows its states. The new rules may let through what failed or was rejected."""
    joins, mapping = internals.join_state, mapping_of(run.history[0])
    moves = [
        (source.states[old], target.states[new])
        for old in before.entered_at
        for new in destinations(mapping, old)
        if new in target.states
    ]
    pairs = _paired(joining_states(source, before), joining_states(target, run.instance), moves)
    regions = {old.region: new.region for old, new in (*moves, *pairs) if old.region and new.region}
    waits = tuple(replace(joins.wait_in(old.name), state=new.name) for old, new in pairs)
    rounds = tuple(
        Round(
            each.number,
            each.region and regions.get(each.region, each.region),
            {regions.get(region, region): fired_in for region, fired_in in each.joined.items()},
        )
        for each in joins.other_rounds
    )
    return with_joins_retried(replace(internals, join_state=replace(joins, other_rounds=rounds, waits=waits)))


def _paired(before: Sequence[State], after: Sequence[State], moves: Sequence[_Pair]) -> list[_Pair]:
    """A join goes on as that of the state which its own became, or which holds what its own held."""
    likenesses: list[Callable[[State, State], bool]] = [
        lambda old, new: any(was is old and now is new for was, now in moves),
        lambda old, new: any(old.holds(was) and new.holds(now) for was, now in moves),
    ]
    pairs: dict[str, _Pair] = {}
    for is_like in likenesses:
        for old in before:
            taken = {new.name for _, new in pairs.values()}
            twin = next((new for new in after if new.name not in taken and is_like(old, new)), None)
            if twin is not None:
                pairs.setdefault(old.name, (old, twin))
    return list(pairs.values())
