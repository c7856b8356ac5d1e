"""A scenario is played on the real engine, and each wrong expectation is a sentence."""

from datetime import UTC, datetime

import pytest

from statedeck import InvalidArgumentError, load_definition
from statedeck.simulation import player
from statedeck.simulation.coverage import uncovered
from statedeck.testing import simulate

PAY = {"send": "Pay"}
DECLINED = {"commands": {"charge": {"ok": False, "code": "DECLINED", "set": {"card": {"tries": 1, "ok": 0}}}}}
NOON = datetime(2031, 5, 1, 12, tzinfo=UTC)


def one_state(**events):
    return {"name": "w", "initialState": "a", "states": {"a": {"events": events}, "b": {}}}


def test_each_step_tells_where_it_left_the_instance(order):
    steps = [PAY, {"advance": {"hours": 1}}, {"advance": "deadline"}]

    result = simulate(
        order, {"start": {"at": "2031-05-01T14:00:00+02:00"}, "mocks": DECLINED, "steps": steps}
    )

    assert (result.passed, result.unmocked) == (True, ["isVerified"])
    deadline = NOON.replace(day=3)
    assert [
        (s.state, s.outcome, s.now, s.due_at, [r.event_name for r in s.history]) for s in result.steps
    ] == [
        ("new", "success", NOON, None, []),
        ("unpaid", "failure", NOON, deadline, ["Pay"]),
        ("unpaid", None, NOON.replace(hour=13), deadline, []),
        ("cancelled", "success", deadline, None, ["Expire"]),
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "sentence"),
    [
        ({"state": "unpaid"}, {"state": "paid"}, 'Expected state "paid", but it is "unpaid".'),
        ({"outcome": "failure"}, {"outcome": "success"}, 'Expected outcome "success", but it is "failure".'),
        (
            {"context": {"card": {"tries": 1.0}}},
            {"context": {"card": {"ok": False}}},
            "Expected context.card.ok to be false, but it is 0.",
        ),
        ({"context": {}}, {"context": {"id": None}}, "Expected context.id to be null, but it is missing."),
        ({}, {"error": "Down"}, 'Expected an error with "Down", but there was none.'),
        (
            {"executed": {"charge": 1, "receipt": 0}},
            {"executed": {"charge": 2}},
            'Expected "charge" to have run 2 times, but it ran once.',
        ),
        ({}, {"executed": {"chrage": 0}}, 'There is no command named "chrage". Did you mean "charge"?'),
    ],
)
def test_each_expectation_passes_and_fails(order, right, wrong, sentence):
    def expecting(expect):
        return simulate(order, {"mocks": DECLINED, "steps": [{**PAY, "expect": expect}], "expect": expect})

    assert expecting(right).failures == []
    failed = expecting(wrong)
    assert failed.failures == [f'Step 1 (send "Pay"): {sentence}', f"At the end: {sentence}"]
    assert (failed.passed, failed.steps[1].failures) == (False, [sentence])


def test_an_error_fails_the_scenario_unless_it_is_expected(order):
    def failures(step=(), **more):
        mocks = {"guards": {"isVerified": {"raises": "Down (503)"}}}
        return simulate(order, {"mocks": mocks, "steps": [{**PAY, **dict(step)}], **more}).failures

    assert failures() == ['Step 1 (send "Pay"): Expected no error, but got: Down (503)']
    assert failures({"expect": {"error": "Down (503)"}}) == failures(expect={"error": r"\d+"}) == []
    assert "but got: Down" in failures({"expect": {"error": "404"}})[0]
    assert "does not accept" in failures({"send": "Ship"})[0]
    assert "no deadline" in simulate(order, {"steps": [{"advance": "deadline"}]}).failures[0]


def test_a_steps_mocks_hold_for_that_step_and_a_sequence_runs_across_steps():
    again = one_state(Go={"commands": [{"name": "c"}]})
    mocks = {"commands": {"c": [{"set": {"n": 1}}, {"set": {"n": 2}}]}}
    own = {"commands": {"c": {"raises": "Lost", "set": {"n": 9}, "bestEffort": True}}}
    steps = [{"send": "Go"}, {"send": "Go", "mocks": own}, {"send": "Go"}, {"send": "Go"}]

    result = simulate(again, {"mocks": mocks, "steps": steps})

    assert [step.context.get("n") for step in result.steps] == [None, 1, 9, 2, 2]


def test_a_mock_of_nothing_fails_the_scenario(order):
    (failure,) = simulate(order, {"mocks": {"guards": {"isVerifed": False}}}).failures

    assert 'Did you mean "isVerified"' in failure


def test_starting_midway_runs_no_on_enter_and_arms_the_timeout(order):
    order["states"]["paid"]["onEnter"] = {"commands": [{"name": "receipt"}], "targetState": "closed"}
    order["states"]["paid"]["events"]["Ship"]["timeout"] = {"at": "context.due"}

    def started(**start):
        result = simulate(
            order, {"start": {"state": "paid", **start}, "expect": {"executed": {"receipt": 0}}}
        )
        assert (result.failures, result.steps[0].state) == ([], "paid")
        return result.steps[0].due_at

    assert started(context={"due": NOON.isoformat()}) == started(expiresAt=NOON.isoformat()) == NOON
    assert started(expiresAt=None) is None


def test_a_start_that_raises_has_no_state_and_no_steps(order):
    order["states"]["new"]["onEnter"] = {"commands": [{"name": "charge"}]}
    start = {"mocks": {"commands": {"charge": {"raises": "Down"}}}, "expect": {"error": "Down"}}

    assert simulate(order, {"start": start}).passed
    result = simulate(order, {"start": start, "steps": [PAY]})
    assert [step.state for step in result.steps] == [None]
    assert result.failures == ["At the start: The instance was not started, so no step could run."]


def test_coverage_tells_apart_the_ways_to_one_state():
    branches = [{"guard": {"name": name}, "targetState": "b"} for name in ("x", "y")]
    go = {"guard": {"name": "g"}, "commands": [{"name": "c"}], "branches": branches}
    definition = load_definition(one_state(Go={**go, "targetState": "b", "errorState": "b"}))
    every = [move.label() for move in uncovered(definition, set())]

    def taken(**mocks):
        covered = simulate(definition, {"mocks": mocks, "steps": [{"send": "Go"}]}).covered
        return set(every) - {move.label() for move in uncovered(definition, covered)}

    assert taken(guards={"g": False}) == set()
    assert taken() == {"Go [g] [x]"}
    assert taken(guards={"x": False}) == {"Go [g] [y]"}
    assert taken(guards={"x": False, "y": False}) == {"Go [g] [else]"}
    assert taken(commands={"c": {"ok": False}}) == {"Go fails"}


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ([], "must be an object"),
        ({"step": []}, 'step: Unknown key "step". Did you mean "steps"?'),
        ({"steps": ["Pay"]}, 'steps[0]: A step is an object. Write {send: "Pay"}'),
        ({"steps": [{"parked": True}]}, 'steps[0].parked: This must be "retry" or "cancel"'),
        ({"steps": [{}]}, 'steps[0]: A step has one of "send", "queue"'),
        ({"steps": [{"advance": "2h"}]}, "steps[0].advance: This must be"),
        ({"steps": [{"advance": {"hours": -1}}]}, "steps[0].advance.hours: This must not be negative"),
        ({"steps": [{"advance": {"days": 1e30}}]}, "limit of 100 years"),
        ({"steps": [{"advance": {}, "subject": 1}]}, "steps[0].subject: Only"),
        ({"steps": [PAY] * 1001}, "limit of 1,000"),
        ({"start": {"at": "2030-01-01"}}, "start.at: This must be an ISO time with a zone"),
        ({"start": {"at": "9999-12-31T00:00:00Z"}, "steps": [{"advance": {"days": 2}}]}, "year 9999"),
        ({"start": {"state": "payd"}}, 'start.state: "payd" is not a state. Did you mean "paid"?'),
        ({"start": {"context": {"n": float("nan")}}}, "start.context.n: This is nan"),
        ({"mocks": {"guards": {"isVerified": "no"}}}, "mocks.guards.isVerified: This must be true or false"),
        ({"mocks": {"commands": {"charge": []}}}, "at least one answer"),
        ({"mocks": {"commands": {"charge": {"raises": "x", "ok": True}}}}, "gives no result"),
        ({"expect": {"outcome": "ok"}}, "expect.outcome: The outcome must be"),
        ({"expect": {"executed": {"charge": 1.5}}}, "expect.executed.charge: This must be a whole number"),
    ],
)
def test_a_malformed_scenario_is_refused_with_its_place(order, scenario, message):
    with pytest.raises(InvalidArgumentError) as refusal:
        simulate(order, scenario)

    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("seconds", "size", "limit"), [(10, 0, "1,000 timeouts"), (10, 1_000_000, "64 MB"), (-1, 0, "-1 seconds")]
)
def test_an_endless_scenario_is_refused_at_a_limit(monkeypatch, seconds, size, limit):
    monkeypatch.setattr(player, "MOST_SECONDS", seconds)
    ticking = one_state(Tick={"timeout": {"afterSeconds": 1}, "targetState": "a"})

    with pytest.raises(InvalidArgumentError, match=f"limit of {limit}"):
        simulate(ticking, {"start": {"context": {"x": "x" * size}}, "steps": [{"advance": {"days": 365}}]})


def test_a_scenario_cannot_have_a_file_read(order):
    assert simulate(order, {"definition": "missing.json", "expect": {"state": "new"}}).passed
