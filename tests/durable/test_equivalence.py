"""However a run is cut into turns, it ends as an immediate one does."""

from contextlib import suppress
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from statedeck import CommandFailureError, OnEnterDepthExceededError
from statedeck.data import encode
from statedeck.jobs.kinds.queued import QueuedEvent
from statedeck.jobs.queue import work
from tests.runtime.support import add_stock_handlers

STATES = ["a", "b", "c", "d"]
COMMANDS = [
    {"name": "charge"},
    {"name": "log", "transactional": True},
    {"name": "decline"},
    {"name": "shrug"},
    {"name": "rotate"},
    {"name": "flaky"},
    {"name": "add", "set": {"n": "context.n + subject.by"}},
]
GUARDS = [{"name": "always"}, {"name": "never"}, {"name": "even", "when": "context.n % 2 == 0"}]
NAMES = count()


def transitions(targets, **more):
    target = st.sampled_from(targets)
    branch = st.fixed_dictionaries({"guard": st.sampled_from(GUARDS[::2]), "targetState": target})
    return st.fixed_dictionaries(
        {"commands": st.lists(st.sampled_from(COMMANDS), min_size=1, max_size=3)},
        optional={"targetState": target, "errorState": target, **more},
    ).flatmap(
        lambda body: (
            st.just(body)
            if "targetState" not in body
            else st.lists(branch, max_size=1).map(lambda found: body | ({"branches": found} if found else {}))
        )
    )


def state(position):
    events = transitions(STATES, guard=st.sampled_from(GUARDS))
    # The first state has no chain, so that creating runs nothing. Chains lead onward only.
    chain = {"onEnter": transitions(STATES[position + 1 :])} if 0 < position < len(STATES) - 1 else {}
    return st.fixed_dictionaries(
        {"events": st.fixed_dictionaries({"X": events, "Y": events})},
        optional={"context": st.just({"n": position, f"in_{position}": True}), **chain},
    )


def comparable(record):
    details = record.details
    commands = [(each.name, each.changes, each.best_effort) for each in details.commands]
    moved = record.from_state, record.event_name, record.to_state, record.outcome, record.trigger_metadata
    return *moved, record.command_results, commands, details.guards, details.entry_changes, details.subject


def test_queued_and_immediate_runs_give_the_same_states_context_and_history(runtime, clock):
    add_stock_handlers(runtime)
    runtime.command("shrug", best_effort=True)(runtime.handlers.commands["decline"].function)

    @runtime.command("rotate")
    def rotate(subject, ctx):
        first = next(iter(ctx.context))
        ctx.context[first] = ctx.context.pop(first)

    @runtime.command("flaky")
    def flaky(subject, ctx):
        ctx.context["flaky"] = ctx.context.get("flaky", 0) + 1
        assert ctx.durable is None or ctx.durable.attempt > 1

    @settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(
        st.tuples(*map(state, range(len(STATES)))),
        st.lists(st.sampled_from("XY"), min_size=3, max_size=6),
        st.randoms(use_true_random=False),
    )
    def check(states, events, random):
        name = f"generated-{next(NAMES)}"
        runtime.publish({"name": name, "initialState": "a", "states": dict(zip(STATES, states, strict=True))})
        now, later = (runtime.get_handle(runtime.create_instance(name, {"n": 0}).uuid) for _ in range(2))
        for number, event in enumerate(events):
            with suppress(CommandFailureError, OnEnterDepthExceededError):
                now.trigger_event(event, {"by": number})
            execution = later.enqueue_event(event, {"by": number}, idempotency_key=str(number))
            while (status := runtime.get_execution(execution.uuid).status) == "pending":
                work(runtime, QueuedEvent, execution.uuid, may_go_on=lambda: random.random() < 0.6)
                clock.advance(seconds=2)
            if status == "parked":
                runtime.cancel_execution(execution.uuid)

            a, b = now.get_instance(), later.get_instance()
            assert (a.current_state, a.version, encode(a.context)) == (
                b.current_state,
                b.version,
                encode(b.context),
            )
        assert list(map(comparable, now.get_history(100))) == list(map(comparable, later.get_history(100)))

    check()
