import copy
import json
from datetime import timedelta

import pytest
from msgspec.structs import replace

from statedeck import CommandResult, InvalidArgumentError, WorkflowInstanceNotFoundError
from statedeck.masking import MASK
from statedeck.store import MemoryStore
from statedeck.testing import export_record, replay, sanitize_record
from tests.replay.support import REFUND, Live, edited, limited, renamed, waiting
from tests.runtime.support import NO_SUCH_UUID, on_enter, step


def told(result):
    return result.verdict, *(each.message for each in result.discrepancies)


def test_a_run_is_derived_again_row_for_row_without_calling_a_handler():
    live = Live(MemoryStore())
    record = live.start("Submit", 1, ("Note", {"text": "hi"}), 1, "Approve")
    before, calls = copy.deepcopy(record), list(live.called)

    result = replay(record, REFUND)

    def essence(row):
        commands = [replace(each, duration_ms=0.0) for each in row.details.commands]
        details = replace(row.details, commands=commands, subject=None)
        return replace(row, uuid="", transition_uuid="", details=details)

    assert result.matched and replay(record).matched
    assert (result.actual.state, result.actual.context) == ("paid", result.expected.context)
    assert list(map(essence, result.actual.history)) == list(map(essence, result.expected.history))
    assert (record, live.called) == (before, calls)


@pytest.mark.parametrize(
    ("definition", "verdict", "message"),
    [
        (
            limited("context.amount <= 100"),
            "differs",
            '"Approve" in "review" now is rejected by "withinLimit"',
        ),
        (limited("context.missing"), "differs", 'now rolls back. Guard "withinLimit" cannot work out'),
        (limited("subject.role == 'boss'"), "cannot-tell", "reads the subject, which was not recorded"),
        (limited("context.card.cvv == '123'"), "cannot-tell", "reads a redacted value"),
        (limited("context.card != {}"), "matched", None),
        (limited("context.card == {'cvv': '1', 'brand': 'v'}"), "cannot-tell", "reads a redacted value"),
        (limited("has(context.card.cvv) and context.card.brand == 'v'"), "matched", None),
        (edited({"review.events.Note": None}), "differs", '"review" no longer accepts "Note"'),
        (edited({"review.events.Note.input": {"required": ["by"]}}), "differs", "refuses the subject"),
        (edited({"review.events.Note.input": {"required": ["text"]}}), "matched", None),
        (edited({"review.events.Approve.input": {"type": "object"}}), "cannot-tell", "was not recorded"),
        (edited({"review.context": {"queue": 1}}), "differs", "context.queue gets another value"),
        (edited({"new.events.Submit.commands": []}), "differs", 'now runs no command, not "log"'),
        (edited({"new.events.Submit.guard": {"name": "isNew"}}), "cannot-tell", "no recorded outcome"),
        (edited({"new.events.Submit.guard": None}), "matched", None),
        (edited({"paid": on_enter("mail")}), "differs", 'Entering "paid" now runs "mail"'),
        (edited({"paid": on_enter(to="failed")}), "differs", 'Entering "paid" now takes a step'),
        (edited({"paying": {}}), "differs", 'Entering "paying" no longer takes the step'),
        (
            edited({"paying.onEnter.commands": [{"name": "charge", "metadata": {"fee": 1}}]}),
            "differs",
            'Command "charge" now gets other metadata',
        ),
        (
            edited(
                {"review.events.Approve.targetState": "checked", "checked": on_enter("audit", to="paying")}
            ),
            "differs",
            'now goes to "checked"; in the record it goes to "paying"',
        ),
        (REFUND | {"initialState": "review"}, "differs", 'It now starts in "review", not "new"'),
        (renamed(renamed(REFUND, "review", "checking"), "paid", "done"), "matched", None),
    ],
)
def test_a_changed_definition_shows_where_the_run_would_differ(live, definition, verdict, message):
    record = live.start("Submit", ("Note", {"text": "hi"}), "Approve", card={"cvv": "123", "brand": "v"})

    result = replay(record, definition)

    assert (result.verdict, result.matched) == (verdict, verdict == "matched"), result
    assert message is None or message in result.discrepancies[0].message


def test_a_changed_set_command_is_reported_once_with_both_values(live):
    record = live.start("Submit", ("Note", {"text": "hi"}), "Approve", token="t0ps3cret")
    shouting = [{"name": "note", "set": {"note": "upper(subject.text)"}}]

    result = replay(record, edited({"review.events.Note.commands": shouting}))

    assert [(each.step, each.expected, each.actual) for each in result.discrepancies] == [(2, "hi", "HI")]
    assert result.actual.state == "paid"


def test_no_longer_setting_a_secret_is_not_taken_for_a_match(live):
    rotating = edited({"review.events.Note.commands": [{"name": "rotate", "set": {"token": "now"}}]})
    record = live.start("Submit", "Note", definition=rotating, token="first")
    changed = edited({"review.events.Note.commands": [{"name": "rotate", "set": {"amount": "120"}}]})

    assert replay(record, changed).verdict == "cannot-tell"


def test_a_rename_that_cannot_be_guessed_can_be_given(live):
    record = live.start("Submit")
    draft = renamed(edited({"review.events": {"Other": step(to="paying")}}), "review", "checking")

    assert not replay(record, draft).matched
    assert replay(record, draft, renamed={"review": "checking"}).matched


def test_outcomes_can_be_substituted(live):
    record = live.start("Submit", "Approve")

    declined = replay(record, REFUND, commands={"charge": CommandResult(ok=False, code="DECLINED")})

    assert (declined.expected.state, declined.actual.state) == ("paid", "failed")
    assert "charge" not in declined.actual.context
    assert replay(record, guards={"withinLimit": False}).actual.state == "review"
    assert replay(record, commands={"charge": TimeoutError()}).discrepancies[0].kind == "error"
    assert replay(record, limited("subject.ok"), guards={"withinLimit": True}).matched
    with pytest.raises(InvalidArgumentError, match='Did you mean "charge"'):
        replay(record, commands={"chrage": CommandResult(ok=False)})


FIRED = 'The timeout of "review" would have fired '


@pytest.mark.parametrize(
    ("events", "hours", "expected"),
    [
        ((30, "Approve"), 24, ("differs", FIRED + 'before "Approve" came.')),
        ((20, "Approve"), 24, ("matched",)),
        ((30,), 24, ("differs", FIRED + "by now.")),
        ((48, "sweep"), 24, ("differs", FIRED + "sooner than it did.")),
        ((48, "sweep"), 72, ("differs", 'The timeout of "review" was not yet due when it fired.')),
        ((80, "sweep"), 72, ("matched",)),
        ((80, "sweep"), 48, ("matched",)),
        ((80, "Approve"), 48, ("matched",)),
        ((80, "Approve"), 72, ("matched",)),
    ],
)
def test_a_changed_timeout_shows_but_a_late_worker_does_not(live, events, hours, expected):
    assert told(replay(live.start("Submit", *events), waiting(hours))) == expected


def test_an_earlier_deadline_cannot_be_judged_if_the_worker_was_down_anyway(live):
    assert replay(live.start("Submit", 80, "Approve"), waiting(24)).verdict == "cannot-tell"


def test_a_timeout_that_is_added_or_removed_shows(live):
    record = live.start(5, "Submit", 48, "sweep")

    assert told(replay(record, edited({"new.events.Submit.timeout": {"afterHours": 1}})))[0] == "differs"
    assert told(replay(record, edited({"review.events.Escalate.timeout": None})))[0] == "differs"


def test_an_event_that_now_restarts_the_wait_moves_the_deadline(live):
    record = live.start("Submit", 10, ("Note", {"text": "x"}), 38, "sweep")

    assert replay(record, edited({"review.events.Note.targetState": "review"})).verdict == "differs"


def test_a_postponed_deadline_holds_under_any_timeout_that_had_not_yet_fired(live):
    live.start("Submit", 10)
    live.runtime.postpone_timeout(live.uuid, live.clock.now() + timedelta(hours=90))
    record = live.then(("Note", {"text": "x"}), 90, "sweep")

    assert [replay(record, waiting(hours)).matched for hours in (24, 48, 500)] == [True] * 3
    assert told(replay(record, waiting(5))) == ("differs", FIRED + "before it was postponed.")


def test_a_rearmed_timeout_fires_again_even_when_no_time_has_passed(live):
    def guarded(hours):
        return edited({"review.events.Escalate.guard": {"name": "never"}}, waiting(hours))

    live.start("Submit", 50, "sweep", definition=guarded(48))
    live.runtime.rearm_timeout(live.uuid)
    record = live.then("sweep", 100)

    assert len(record["history"]) == 3
    assert replay(record).matched and replay(record, guarded(49)).matched


def test_a_definition_takes_over_from_the_last_migration(live):
    live.start("Submit", 30)
    second = renamed(edited({"new.events.Submit.commands": []}, waiting(24)), "review", "checking")
    live.runtime.publish(second)
    options = {"state_mapping": {"review": "checking"}, "transform_context": lambda old, _: old | {"v": 2}}
    live.runtime.migrate_instances("refund", 1, 2, **options)
    record = live.then("sweep", "Decide")

    assert replay(record).matched and replay(record, second).matched
    assert replay(record, renamed(second, "checking", "vetting")).matched
    assert replay(record, edited({"checking.events.Escalate.timeout.afterHours": 12}, second)).matched
    longer = edited({"checking.events.Escalate.timeout.afterHours": 40}, second)
    assert told(replay(record, longer)) == (
        "differs",
        'The timeout of "checking" was not yet due when it fired.',
    )


def test_a_record_holds_no_secret_and_still_replays(live):
    @live.runtime.command("leak", best_effort=True)
    def leak(subject, ctx):
        ctx.context["secrets"]["inner"] = "s3cond-one"
        ctx.context["apiKey"] = "th1rd-one"
        raise ValueError(f"{subject['password']} and s3cond-one for ada@example.com")

    leaky = edited({"new.events.Submit": step("leak", to="review"), "review.context": {"token": "none"}})
    data = {"secrets": {"inner": "f1rst-one"}, "email": "ada@example.com"}
    record = live.start(("Submit", {"password": "f0urth-one"}), "Approve", definition=leaky, **data)
    stricter = sanitize_record(record, exclude=["email", "name", "source"])

    assert "-one" not in json.dumps(record) and "ada@" in json.dumps(record)
    assert "ada@" not in json.dumps(stricter) and stricter["instance"]["context"]["email"] == MASK
    assert "ada@" not in json.dumps(export_record(live.runtime, live.uuid, ["email"]))
    assert replay(record, leaky).matched and replay(stricter, leaky).matched


def test_a_record_whose_steps_do_not_add_up_is_no_match(live):
    record = live.start("Submit", "Approve")

    assert replay(record | {"history": record["history"][:1]}).verdict == "differs"
    assert replay(record, seconds=-1).verdict == "cannot-tell"


def test_what_is_not_a_record_is_refused(live):
    record = live.start("Submit")

    for broken in ([], {}, record | {"definitions": {}}, record | {"exportedAt": "2030-01-01T00:00:00"}):
        with pytest.raises(InvalidArgumentError, match="not the record of a run"):
            replay(broken)
    with pytest.raises(WorkflowInstanceNotFoundError):
        export_record(live.runtime, NO_SUCH_UUID)


def test_a_deadline_past_the_calendar_is_refused(live):
    record = live.start("Submit")
    record["history"][0]["createdAt"] = "9999-12-31T23:59:59Z"

    with pytest.raises(InvalidArgumentError, match="not the record of a run"):
        replay(record)


def branch(guard, to):
    return {"branches": [{"guard": {"name": guard}, "targetState": to}]}


def test_an_on_enter_that_stayed_without_a_row_had_no_guard_pass(live):
    staying = edited({"review.onEnter": branch("never", "paid"), "new.onEnter": branch("never", "paid")})
    record = live.start("Submit", ("Note", {"text": "x"}), definition=staying)

    def verdict(changes):
        return replay(record, edited(changes, staying)).verdict

    assert replay(record).matched
    assert verdict({"review.events.Escalate.timeout.afterHours": 1}) == "matched"
    assert verdict({"review.onEnter.targetState": "paid"}) == "differs"
    assert verdict({"review.onEnter": branch("always", "paid")}) == "cannot-tell"
    # The note did not enter the state, so nothing was asked then.
    assert verdict({"review.events.Note.targetState": "review"}) == "cannot-tell"


def test_a_verdict_given_after_a_command_does_not_answer_before_it(live):
    after = edited({"new.events.Submit": step("charge", to="failed") | branch("always", "review")})
    before = edited({"new.events.Submit": step("charge", to="review", guard="always")})

    assert replay(live.start("Submit", definition=after), before).verdict == "cannot-tell"
    assert replay(live.start("Submit", definition=before), after).verdict == "cannot-tell"


def test_a_value_that_a_command_is_given_counts_though_it_is_overwritten_later(live):
    def with_fee(fee):
        return edited({"paying.context": {"fee": fee}, "paid.context": {"fee": 0}})

    record = live.start("Submit", "Approve", definition=with_fee(1))

    assert told(replay(record, with_fee(2))) == (
        "differs",
        'When "charge" is called, context.fee gets another value.',
    )
