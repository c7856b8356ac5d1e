"""What is kept about each step and each failed attempt, and what is left out of it."""

import time

import pytest

from statedeck import CommandFailureError, CommandResult, FailedAttempt, OnEnterDepthExceededError
from statedeck.data import Change, apply_changes
from statedeck.masking import MASK
from statedeck.records import GuardVerdict
from statedeck.runtime import describe_failure, format_failure
from tests.runtime.support import accepts, add_stock_handlers, on_enter, step, workflow

NOTING = {"new": accepts(Note=step("log"))}


def test_a_step_keeps_its_verdicts_durations_changes_and_sender(runtime, start):
    runtime.command("slow")(lambda subject, ctx: time.sleep(0.01))
    order = start(
        {
            "new": accepts(Pay=step("slow", "charge", to="paid", guard="always")),
            "paid": {"context": {"status": "paid"}} | on_enter(to="sent"),
        },
        context={"untouched": "x" * 100},
    )

    order.trigger_event("Pay", {"amount": 5}, actor="ana", reason="Paid by phone")

    hop, event = order.get_history()
    slow, charge = event.details.commands
    assert event.details.guards == [GuardVerdict("always", passed=True)]
    assert (slow.name, slow.changes, slow.duration_ms >= 10) == ("slow", [], True)
    assert (charge.name, charge.changes) == ("charge", [Change(("charge",), 1)])
    assert event.details.entry_changes == [Change(("status",), "paid")]
    assert (event.actor, event.reason, event.details.subject) == ("ana", "Paid by phone", {"amount": 5})
    assert (hop.actor, hop.reason, hop.details.subject) == ("ana", None, None)


def test_the_creation_and_the_steps_rebuild_the_context(runtime, start):
    runtime.command("edit")(lambda subject, ctx: ctx.context["lines"].append(ctx.context.pop("draft")))
    states = {
        "new": {"context": {"lines": [], "draft": "none"}}
        | on_enter("log")
        | accepts(Go=step("edit", to="b")),
        "b": {"context": {"log": 7}} | on_enter("log"),
    }
    order = start(states, context={"draft": "tea"}, trigger_metadata={"via": "web"}, actor="ana")
    order.trigger_event("Go")

    creation = runtime.store.get_creation(order.uuid)
    context = {"lines": [], **creation.context}
    for record in reversed(order.get_history()):
        for command in record.details.commands:
            apply_changes(context, command.changes)
        apply_changes(context, record.details.entry_changes)

    assert (creation.trigger_metadata, creation.actor) == ({"via": "web"}, "ana")
    assert context == order.get_instance().context == {"lines": ["tea"], "log": 8}


def test_the_subject_is_kept_as_it_was_sent_with_its_secrets_redacted(runtime, start):
    runtime.command("spend")(lambda subject, ctx: ctx.context.update(subject.pop("card")))
    order = start({"new": accepts(Pay=step("spend"))})

    order.trigger_event("Pay", {"card": {"cardNumber": "4242"}, "amount": 5})

    assert order.get_history()[0].details.subject == {"card": {"cardNumber": MASK}, "amount": 5}
    assert order.get_instance().context == {"cardNumber": "4242"}


def test_a_subject_is_kept_only_if_it_is_json_under_64_kb(start):
    order = start(NOTING)
    fits = "x" * (64 * 1024 - 3)

    for subject in (fits, fits + "x", object(), {"rate": float("nan")}, 0):
        order.trigger_event("Note", subject)

    assert [record.details.subject for record in reversed(order.get_history())] == [fits, None, None, None, 0]


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"record_subjects": False}, None), ({"secret_words": ["tax id"]}, {"taxId": MASK, "token": "2"})],
)
def test_options_decide_how_much_of_the_subject_is_kept(database, open_runtime, options, kept):
    runtime = open_runtime(database, **options)
    add_stock_handlers(runtime)
    runtime.register(workflow(NOTING))
    order = runtime.create_instance("order")

    runtime.trigger_event(order.uuid, "Note", {"taxId": "1", "token": "2"})

    assert runtime.get_history(order.uuid)[0].details.subject == kept


def test_failed_attempts_are_kept_apart_from_history_newest_first(runtime, start, clock):
    order = start({"new": accepts(Pay=step("log", "crash"), Try=step("decline"))})
    with pytest.raises(CommandFailureError):
        order.trigger_event("Try")
    with pytest.raises(ConnectionError):
        order.trigger_event("Pay", actor="ana", reason="Second try")

    newest, oldest = runtime.get_failed_attempts(order.uuid)

    assert newest == FailedAttempt(
        workflow_instance_uuid=order.uuid,
        workflow_name="order",
        definition_version=1,
        instance_version=0,
        state="new",
        event_name="Pay",
        handler="crash",
        error_type="ConnectionError",
        error="gateway down",
        created_at=clock.now(),
        actor="ana",
        reason="Second try",
    )
    assert (oldest.handler, oldest.error_type, order.get_history()) == ("decline", "CommandFailureError", [])


def test_a_chain_that_is_too_long_blames_no_handler(runtime, start):
    chain = {f"s{n}": on_enter("log", to=f"s{n + 1}") for n in range(11)}
    order = start({"new": accepts(Go=step(to="s0")), **chain})

    with pytest.raises(OnEnterDepthExceededError):
        order.trigger_event("Go")

    [attempt] = runtime.get_failed_attempts(order.uuid)
    assert (attempt.handler, attempt.error_type) == (None, "OnEnterDepthExceededError")


def test_an_error_message_with_nul_is_still_recorded(runtime, start):
    runtime.command("raise")(lambda subject, ctx: getattr(ctx, "a\x00b"))
    runtime.command("refuse")(lambda subject, ctx: CommandResult(ok=False, message="a\x00b"))
    order = start({"new": accepts(Raise=step("raise"), Refuse=step("refuse", error="failed"))})

    with pytest.raises(AttributeError):
        order.trigger_event("Raise")
    order.trigger_event("Refuse", reason="c\x00d")

    assert "a\ufffdb" in runtime.get_failed_attempts(order.uuid)[0].error
    assert (order.get_history()[0].error_message, order.get_history()[0].reason) == ("a\x00b", "c\x00d")


def test_secrets_that_an_exception_quotes_reach_the_caller_but_no_record_or_log(
    runtime, start, clock, caplog
):
    @runtime.command("leak")
    def leak(subject, ctx):
        ctx.context["session"] = {"token": "s3cr3t" + "-fresh"}
        raise ValueError(f"refused {ctx.context} {ctx.metadata} {ctx.trigger_metadata} {subject}")

    order = start(
        {"new": accepts(Go=step("leak", hours=1))},
        context={"shop": {"apiKey": "s3cr3t-context"}},
        metadata={"password": "s3cr3t-metadata"},
    )
    subject, trigger = {"cvv": "s3cr3t-subject"}, {"token": "s3cr3t-trigger"}
    with pytest.raises(ValueError, match="s3cr3t-subject") as raised:
        order.trigger_event("Go", subject, trigger, reason="Retrying with " + subject["cvv"])
    clock.advance(hours=1)
    swept = runtime.process_expired_workflows()

    for text in (
        describe_failure(raised.value),
        format_failure(raised.value).splitlines()[-1],
        repr(runtime.get_failed_attempts(order.uuid)),
        order.get_instance().timeout_retry.last_error,
        repr(swept),
        caplog.text,
    ):
        assert "refused" in text
        assert "s3cr3t-" not in text


def test_a_result_is_stored_whole_and_the_steps_error_without_its_secret(runtime, start):
    runtime.command("quote")(
        lambda card, ctx: CommandResult(ok=False, message=f"Bad card {card['cardNumber']}")
    )
    order = start({"new": accepts(Pay=step("quote", error="unpaid"))})

    order.trigger_event("Pay", {"cardNumber": "42424242", "cvv": "987"})

    [record] = order.get_history()
    assert record.error_message == f"Bad card {MASK}"
    assert record.command_results[0].message == "Bad card 42424242"
