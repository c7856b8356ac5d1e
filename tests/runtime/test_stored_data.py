"""JSON comes back exactly as it went in, and anything else is refused before it is saved."""

import math
from datetime import UTC, datetime

import pytest

from statedeck import CommandResult, InvalidArgumentError, WorkflowError
from tests.runtime.support import accepts, step, workflow

AWKWARD = {
    "z": 9007199254740993,
    "snake_case": [10**40, -(2**64), 1.0, 1e-7, 1e22, True, None],
    "10": "a\x00b 😀 \\u0000",
    "9": {"b\x00": {}, "a": []},
}
LIMIT = 4 * 1024 * 1024


def test_key_order_large_integers_and_nul_survive_everywhere(runtime, start):
    @runtime.command("echo")
    def echo(subject, ctx):
        ctx.context["copy"] = ctx.command_metadata
        return CommandResult(ok=True, metadata=subject)

    echoing = {"commands": [{"name": "echo", "metadata": AWKWARD}]}
    order = start({"new": accepts(Echo=echoing)}, context={"given": AWKWARD}, metadata=AWKWARD)
    for _ in range(2):
        replayed = order.trigger_event("Echo", AWKWARD, AWKWARD, idempotency_key="k")

    instance, [record] = order.get_instance(), order.get_history()
    for value in (
        instance.context["given"],
        instance.context["copy"],
        instance.metadata,
        record.trigger_metadata,
        record.details.subject,
        record.details.commands[0].changes[0].value,
        record.command_results[0].metadata,
        replayed.command_results[0].metadata,
    ):
        assert repr(value) == repr(AWKWARD)


def test_what_is_not_json_is_refused_at_the_command_that_wrote_it(runtime, start, called):
    runtime.command("write", best_effort=True)(
        lambda subject, ctx: ctx.context.update(lines=[{"at": subject}])
    )
    order = start({"new": accepts(Go=step("write", "log", error="failed"))})

    for value in (math.nan, datetime(2030, 1, 1, tzinfo=UTC), {1: "one"}):
        with pytest.raises(WorkflowError, match=r'Command "write" .* context\.lines\[0\]\.at '):
            order.trigger_event("Go", value)

    assert (called, order.get_instance().version) == ([], 0)


@pytest.mark.parametrize("argument", ["context", "metadata", "trigger_metadata"])
def test_what_is_not_json_is_refused_at_creation(runtime, start, argument):
    with pytest.raises(InvalidArgumentError, match=r"(context|etadata)\.rates\[1\] is nan"):
        start({"new": {}}, key="ORD-1", **{argument: {"rates": [1, math.nan]}})

    assert runtime.find_by_key("order", "ORD-1") is None


def test_a_context_holds_four_megabytes_and_no_more(runtime, start):
    runtime.command("grow")(lambda subject, ctx: ctx.context.update(pad=ctx.context["pad"] + "x"))
    pad = "x" * (LIMIT - len('{"pad":""}'))
    states = {"new": accepts(Grow=step("grow"), Move=step(to="b")), "b": {"context": {"a": 1}}}
    order = start(states, context={"pad": pad})
    runtime.register(workflow({"new": {"context": {"a": 1}}}, "seeded"))

    for call, culprit in [
        (lambda: runtime.create_instance("order", {"pad": pad + "x"}), "context"),
        (lambda: runtime.create_instance("seeded", {"pad": pad}), "starting data"),
        (lambda: order.trigger_event("Grow"), 'Command "grow"'),
        (lambda: order.trigger_event("Move"), 'State "b"'),
    ]:
        with pytest.raises(InvalidArgumentError, match=f"{culprit} .*limit of 4 MB"):
            call()

    assert order.get_instance().context == {"pad": pad}


def test_a_context_nests_64_deep_and_no_deeper(runtime, start):
    runtime.command("set")(lambda subject, ctx: ctx.context.update(a=subject))
    order = start({"new": accepts(Set=step("set"))})
    value = 1
    for _ in range(63):
        value = [value]

    order.trigger_event("Set", value)
    with pytest.raises(WorkflowError, match="limit of 64"):
        order.trigger_event("Set", [value])

    assert order.get_instance().context["a"] == order.get_history()[0].details.subject == value
