"""Relabels an instance for another version of its definition. `engine.placement` says where it goes.

A migration is not an entry. No guard, command or onEnter runs, no state's context is merged, and the time in
each state keeps counting. An unchanged timeout keeps its deadline, whatever its state and event are now
called. A changed or new one counts from its last start, so its deadline may already have passed.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from statedeck.data import EMPTY, JsonObject, changes_between, encode, freeze
from statedeck.definition import Definition, State, Transition
from statedeck.engine.context import Context, Effects
from statedeck.engine.placement import Placement, StateMapping, place, remembered
from statedeck.engine.position import Position, timer_changes
from statedeck.engine.run import Entry, Run, Trigger
from statedeck.engine.step import written
from statedeck.errors import ExpressionError
from statedeck.records import MIGRATED, HistoryRecord, Instance, StepDetails, Timer

# Gives the deadline of a timeout for a context.
_WorkOut = Callable[[JsonObject], datetime]


def restarts_timeout(step: HistoryRecord, rules: Definition, event_name: str | None = None) -> bool:
    """For a step that did not enter the timer's state. `rules` are those that it was taken under.

    A state's only timeout may have been renamed since. One of several is known by its `event_name`.
    """
    states = [
        rules.states.get(name) for name in [each.state for each in step.details.taken] or [step.from_state]
    ]
    names = [event.name for state in states if state for event in state.timeout_events]
    is_only = len(names) == 1 and len(step.details.active_states) < 2
    return (
        step.outcome == "success"
        and step.event_name in names
        and (is_only or event_name in (None, step.event_name))
    )


def mapping_of(step: HistoryRecord) -> StateMapping:
    """The part of a migration's mapping that concerned the instance whose record this is."""
    mapping: StateMapping = step.trigger_metadata.get("stateMapping", {step.from_state: step.to_state})
    return mapping


def migrate(
    source: Definition,
    target: Definition,
    instance: Instance,
    mapping: StateMapping,
    context: JsonObject,
    cause: Trigger,
    effects: Effects,
    timers: Sequence[Timer] | None = None,
) -> Run:
    """Raises NowhereToGo.

    An instance with no configuration does not say whether its timer was restarted or postponed. `timers` do.
    """
    placement, old = place(source, target, instance.active_states, mapping), Position(source, instance)
    now, transition_uuid = effects.now(), effects.new_uuid()
    is_in_tree = instance.configuration is not None or len(placement.active.states) > 1
    versions = {"fromVersion": instance.definition_version, "toVersion": target.version}
    trigger_metadata: JsonObject = {"source": "migration", **versions, **cause.metadata}
    if is_in_tree:
        concerned = (*old.entered_at, *old.memory, *(name for kept in old.memory.values() for name in kept))
        trigger_metadata["stateMapping"] = {name: mapping[name] for name in concerned if name in mapping}

    new = Position(target)
    new.active, new.leaves, new.current_state = placement.active
    new.entered_at = _entered_at(placement, instance.entered_at)
    new.memory = remembered(target, instance.configuration.history if instance.configuration else {}, mapping)

    def work_out(state: str, event: Transition, started_at: datetime) -> _WorkOut:
        """As if the timeout had been this one at its last start: `now` in an `at` is then."""

        def deadline(context: JsonObject) -> datetime:
            assert event.timeout is not None
            if event.timeout.after is not None:
                return started_at + event.timeout.after
            assert event.timeout.at is not None
            ctx = Context(
                *(context, freeze(instance.metadata), trigger_metadata, EMPTY, started_at, state, state),
                *(transition_uuid, instance.uuid, instance.key, instance.workflow_name, effects, None),
                new.entered_at,
            )
            return effects.built_ins.deadline(event.name, event.timeout.at, ctx)

        return deadline

    running = list(old.timers.values()) if timers is None else timers
    for state, event, timer in _paired(source, placement, running):
        restarted_at = timer.restarted_at if timer else None
        deadline = work_out(state.name, event, restarted_at or new.entered_at[state.name])
        fresh = Timer(state.name, event.name, None, restarted_at=restarted_at)
        # A postponement was chosen for one state's timeout, so it ends when the instance is taken out of a
        # state that is still there.
        if (
            timer
            and timer.is_postponed
            and (timer.state in new.entered_at or timer.state not in target.states)
        ):
            new.set(replace(fresh, expires_at=timer.expires_at, is_postponed=True))
        elif (
            timer
            and _is_unchanged(source, timer, event)
            and not _is_moved(instance.context, context, deadline)
        ):
            new.set(replace(fresh, expires_at=timer.expires_at))
        else:
            # As when its event stays put: a fixed time that it has already fired for does not come again.
            at = deadline(context)
            new.set(
                fresh if fresh.restarted_at and at <= fresh.restarted_at else replace(fresh, expires_at=at)
            )

    moved = new.put_in(
        written(instance, target, now), context=context, last_transition_at=max(new.entered_at.values())
    )
    encoded = encode(context)
    changes = changes_between(encode(instance.context), encoded)
    record = HistoryRecord(
        uuid=effects.new_uuid(),
        transition_uuid=transition_uuid,
        workflow_instance_uuid=instance.uuid,
        workflow_name=instance.workflow_name,
        from_state=old.current_state,
        event_name=MIGRATED,
        to_state=new.current_state,
        outcome="success",
        command_results=[],
        trigger_metadata=trigger_metadata,
        definition_version=target.version,
        created_at=now,
        details=StepDetails(
            moved.version, now, entry_changes=changes, active_states=new.leaves if is_in_tree else ()
        ),
        actor=cause.actor,
        reason=cause.reason,
    )
    entry = Entry(
        *(old.current_state, new.current_state, transition_uuid, MIGRATED, trigger_metadata, encoded, now),
        active_states=new.leaves,
    )
    return Run(moved, [record], [entry], timers=timer_changes(old.timers, new.timers))


def _entered_at(placement: Placement, before: dict[str, datetime]) -> dict[str, datetime]:
    """A new parent is as old as the oldest state inside it, and a new child as its parent."""
    states, since = placement.active.states, dict[str, datetime]()
    for state in reversed(states):
        inside = [since[name] for name in state.children if name in since]
        if moments := [*(before[old] for old in placement.origins[state.name]), *inside]:
            since[state.name] = min(moments)
    for state in states:
        if state.name not in since:
            since[state.name] = since[state.ancestors[0]]
    return {state.name: since[state.name] for state in states}


def _paired(
    source: Definition, placement: Placement, timers: Sequence[Timer]
) -> Iterator[tuple[State, Transition, Timer | None]]:
    """Each new timeout, with the timer that it carries on. The likeliest pairs are made first."""
    origins, states = placement.origins, placement.active.states

    def is_of(state: State, timer: Timer) -> bool:
        return timer.state in origins[state.name]

    def has_changed_level(state: State, timer: Timer) -> bool:
        return any(is_of(each, timer) for each in states if each.holds(state) or state.holds(each))

    def is_only(state: State, timer: Timer) -> bool:
        return len(state.timeout_events) == 1 and [each for each in timers if is_of(state, each)] == [timer]

    tests: list[Callable[[State, Transition, Timer], bool]] = [
        lambda state, event, timer: is_of(state, timer) and timer.event == event.name,
        lambda state, event, timer: has_changed_level(state, timer) and timer.event == event.name,
        lambda state, event, timer: is_of(state, timer) and _has_timeout_of(source, timer, event),
        lambda state, _, timer: is_only(state, timer),
    ]
    timeouts = [(state, event) for state in states for event in state.timeout_events]
    free, pairs = list(timers), dict[int, Timer]()
    for test in tests:
        for number, (state, event) in enumerate(timeouts):
            if number not in pairs and (
                timer := next((each for each in free if test(state, event, each)), None)
            ):
                free.remove(pairs.setdefault(number, timer))
    return ((*timeout, pairs.get(number)) for number, timeout in enumerate(timeouts))


def _has_timeout_of(source: Definition, timer: Timer, event: Transition) -> bool:
    old = source.states[timer.state].events.get(timer.event)
    return old is not None and old.timeout == event.timeout


def _is_unchanged(source: Definition, timer: Timer, event: Transition) -> bool:
    """One that its guard has disarmed gets another chance."""
    is_disarmed = timer.expires_at is None and timer.restarted_at is None
    return _has_timeout_of(source, timer, event) and not is_disarmed


def _is_moved(before: JsonObject, after: JsonObject, deadline: _WorkOut) -> bool:
    """Whether the migration's change to the context gives an `at` another time."""

    def time_in(context: JsonObject) -> datetime | None:
        try:
            return deadline(context)
        except ExpressionError:  # It may read the subject of the event that set it, which is gone.
            return None

    return after != before and time_in(after) != time_in(before)
