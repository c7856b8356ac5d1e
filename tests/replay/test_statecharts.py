"""Records of runs through a tree of states, and flat runs on drafts that group their states."""

import copy
import json
from datetime import timedelta

import pytest

from statedeck import CommandResult
from statedeck.definition.tree import walk_states
from statedeck.testing import export_record, replay, sanitize_record
from tests.kit.statechart import COMMANDS, GUARDS, REVIEW
from tests.replay.support import REFUND, renamed


@pytest.fixture
def verdicts():
    return dict(GUARDS)


@pytest.fixture
def run(live, verdicts):
    """Takes what `Live.then` does. Without a definition it goes on with the last instance."""
    for name in set(COMMANDS) - set(live.runtime.handlers.commands):
        live.runtime.command(name)(lambda subject, ctx: None)
    for name in GUARDS:
        live.runtime.guard(name)(lambda subject, ctx, name=name: verdicts[name])

    def start(*events, definition=REVIEW):
        live.runtime.publish(definition)
        live.uuid = live.runtime.create_instance("review").uuid
        return live.then(*events)

    return start


def changed(changes, document=REVIEW):
    """Each path starts with the name of a state at any depth. None removes."""
    document = copy.deepcopy(document)
    states = {at[-1]: body for at, body in walk_states(document)}
    for path, value in changes.items():
        *parents, last = path.split(".")
        holder = states
        for key in parents:
            holder = holder[key]
        holder.pop(last) if value is None else holder.update({last: value})
    return document


def told(*arguments, **options):
    return [each.message for each in replay(*arguments, **options).discrepancies]


def test_a_run_matches_with_the_guards_that_left_no_record_and_under_other_names(run):
    record = run("Start", "Hold", "Resume", 10, "sweep", "Clear", "Agree")
    assert [step["eventName"] for step in record["history"]][-2:] == ["Agree", "onDone"]
    assert replay(record).matched and replay(record).actual.active_states == ["signed"]
    for name in ("testing", "legal", "open", "back"):
        assert told(record, renamed(REVIEW, name, "other")) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"waiting.events.Start.targetState": "cleared"},
            '"Start" in "waiting" now goes to "cleared"; in the record it goes to "testing".',
        ),
        (
            {"reading.events.Start": None},
            '"Start" in "reading" now stays there; in the record it goes to "drafting".',
        ),
        (
            {"open.onDone.targetState": "board"},
            'Finishing "open" now goes to "board"; in the record it goes to "signed".',
        ),
        ({"open.onExit": None}, 'Finishing "open" now runs no command, not "unlock".'),
        (
            {"testing.always": [{"targetState": "cleared"}]},
            'The "always" of "testing" now takes a step, which goes to "cleared".',
        ),
        (
            {"testing.always": [{"guard": {"name": "isNew"}, "targetState": "cleared"}]},
            'Guard "isNew" has no recorded outcome here.',
        ),
        (
            {"security.initialState": "testing"},
            'It now starts in "reading", "testing", not "reading", "waiting".',
        ),
        (
            {"drafting.events.Agree.guard": {"name": "isFirst", "when": "not active('cleared')"}},
            '"Agree" in "drafting" now is rejected by "isFirst"; in the record it goes to "agreed".',
        ),
    ],
)
def test_a_difference_is_told_of_the_region_that_it_is_in(run, changes, message):
    assert told(run("Start", "Clear", "Agree"), changed(changes)) == [message]


def test_each_region_keeps_its_own_verdict_of_a_guard_that_both_ask(run, live):
    live.runtime.guard("isReady")(lambda subject, ctx: ctx.from_state == "waiting")
    guarded = changed({f"{name}.events.Start.guard": {"name": "isReady"} for name in ("reading", "waiting")})
    record = run("Start", definition=guarded)
    assert told(record, changed({"reading.events.Start": None}, guarded)) == []


def test_substitutes_reach_always_and_the_commands_of_leaving(run):
    record = run("Start", "Hold")
    assert "now takes a step" in told(record, guards={"isTrusted": True})[0]
    assert told(record, commands={"unlock": CommandResult(ok=False)}) == [
        '"Hold" in "open" now fails to "dropped"; in the record it goes to "held".'
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"open.events.Escalate.timeout": {"afterHours": 7}},
            'The timeout "Escalate" of "open" would have fired before "Remind" fired.',
        ),
        (
            {"open.events.Remind.timeout": {"afterHours": 11}},
            'The timeout "Remind" of "open" was not yet due when it fired.',
        ),
        (
            {"reading.events.Lapse": {"timeout": {"afterHours": 1}, "targetState": "agreed"}},
            'The timeout "Lapse" of "reading" would have fired before "Waive" fired.',
        ),
        ({"open.events.Escalate.timeout": {"afterHours": 11}}, None),
    ],
)
def test_each_timer_is_compared_with_its_own(run, changes, message):
    assert told(run(4, "sweep", 6, "sweep"), changed(changes)) == ([message] if message else [])


def test_a_postponement_is_of_the_timer_that_it_names(run, live):
    run(1)
    live.runtime.postpone_timeout(live.uuid, live.clock.now() + timedelta(hours=1), event="Escalate")
    record = live.then(1, "sweep")
    assert record["instance"]["currentState"] == "held"
    assert told(record, changed({"open.events.Escalate.timeout": {"afterHours": 99}})) == []


def test_the_input_of_a_state_that_the_event_is_passed_to_is_checked(run, live, verdicts):
    verdicts["isLawyer"] = False
    needs_note = changed({"open.events.Approve.input": {"required": ["note"]}})
    assert (
        told(run(("Approve", {"note": "ok"}), definition=needs_note), renamed(needs_note, "held", "x")) == []
    )

    record = run(("Approve", {"by": "Ada"}), definition=REVIEW | {"version": 2})
    assert told(record, needs_note) == ['The input of "Approve" has changed, and refuses the subject.']
    del record["history"][0]["details"]["subject"]
    assert told(record, needs_note) == [
        'The input of "Approve" has changed, and the subject was not recorded.'
    ]


def test_a_migration_of_a_configuration_is_replayed(run, live):
    run("Start", 1)
    second = renamed(REVIEW, "testing", "probing") | {"version": 2}
    live.runtime.publish(second)
    live.runtime.migrate_instances("review", 1, 2, state_mapping={"testing": "probing"})
    record = live.then(9, "sweep", "Clear")
    assert [step["eventName"] for step in record["history"]] == ["Start", "$migrated", "Remind", "Clear"]
    assert told(record) == [] == told(record, renamed(second, "probing", "other"))
    assert told(sanitize_record(record, ["testing"])) == []
    later = changed({"open.events.Remind.timeout": {"afterHours": 11}}, second)
    assert told(record, later) == ['The timeout "Remind" of "open" was not yet due when it fired.']


def grouped(document, *names, **body):
    rest = {name: state for name, state in document["states"].items() if name not in names}
    inside = {name: document["states"][name] for name in names}
    return document | {"states": {"group": {"states": inside, **body}, **rest}}


def test_grouping_the_states_of_a_flat_run_is_no_difference(live):
    records = [live.start("Submit", "Approve"), live.start("Submit", 48, "sweep", "Decide")]
    draft = grouped(REFUND, "new", "review", "paying")
    for record in records:
        assert told(record, draft) == [] == told(record, renamed(draft, "review", "checking"))


def test_a_timeout_that_moves_to_a_parent_differs_only_if_it_fires_at_another_time(live):
    escalate = REFUND["states"]["review"]["events"]["Escalate"]
    draft = grouped(
        changed({"review.events.Escalate": None}, REFUND), "new", "review", events={"Escalate": escalate}
    )
    assert told(live.start("Submit", 48, "sweep"), draft) == []
    assert told(live.start(5, "Submit", 48, "sweep"), draft) == [
        'The timeout of "review" would have fired sooner than it did.'
    ]


def test_a_record_of_a_tree_keeps_its_steps_whatever_is_excluded(run, live):
    run("Start", "Clear", "Agree")
    record = json.loads(json.dumps(export_record(live.runtime, live.uuid, ["source", "state"])))
    assert replay(record).matched
