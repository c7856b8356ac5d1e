"""What validation finds in a tree of states, and that it finds nothing in one that is right."""

import copy
import json
import random

import pytest
from jsonschema import Draft202012Validator

from statedeck import load_definition, validate
from statedeck.definition import Source, format_schema, inspect_source, known_at
from statedeck.definition.moves import drawn_moves
from statedeck.definition.tree import walk_states
from statedeck.diagram import View
from statedeck.engine.routes import active_of, domain_of, resolve
from statedeck.operations.authoring.exports import export

FINAL = {"final": True}
NOTE = [{"name": "note", "set": {"noted": "true"}}]
FORM = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}


def to(target, **more):
    return {"targetState": target, **more}


def on(**events):
    return {"events": events}


def when(text):
    return {"name": "test", "when": text}


def chart(**states):
    return {"name": "chart", "initialState": next(iter(states)), "states": states}


def review(**changes):
    """A right statechart, with keys added to the states that are named."""
    legal = {
        "reading": on(Ask=to("asking")),
        "asking": {"always": [{"guard": when("active('safe')"), "commands": NOTE, **to("signed")}]},
        "signed": FINAL,
        "last": {"history": "deep", **to("reading")},
    }
    timers = on(
        Remind={"timeout": {"afterDays": 1}, "commands": NOTE},
        Pause={"timeout": {"afterDays": 9}, **to("paused")},
        Revise=to(["reading", "testing"], reenter=False),
    )
    document = chart(
        review={
            "parallel": True,
            "onDone": to("done"),
            "onExit": {"commands": NOTE},
            **timers,
            "states": {
                "legal": {"states": legal},
                "security": {"states": {"testing": on(Pass=to("safe")), "safe": FINAL}},
            },
        },
        paused=on(Resume=to("last")),
        done={},
    )
    document = json.loads(json.dumps(document))
    for at, state in list(walk_states(document)):
        state.update(changes.get(at[-1], {}))
    return document


def findings(document):
    result = validate(document)
    return [(each.path, each.message) for each in (*result.errors, *result.warnings)]


LEGAL = "states.review.states.legal"
READING, LAST = f"{LEGAL}.states.reading", f"{LEGAL}.states.last"
RESUME = "states.paused.events.Resume.targetState"


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        (
            {"paused": {"states": {"safe": {}}}},
            "states.paused.states.safe",
            "at states.review.states.security",
        ),
        ({"legal": {"initialState": "safe"}}, f"{LEGAL}.initialState", 'not inside "legal"'),
        ({"legal": {"initialState": "legal"}}, f"{LEGAL}.initialState", 'such as "reading"'),
        ({"paused": {"initialState": "done"}}, "states.paused.initialState", "has no children"),
        ({"paused": on(Resume=to([]))}, RESUME, "is empty"),
        ({"paused": on(Resume=to(["reading", "asking"]))}, f"{RESUME}[1]", "different regions"),
        ({"paused": on(Resume=to(["reading", "done"]))}, f"{RESUME}[1]", "different regions"),
        ({"paused": on(Resume=to(["reading", "legal"]))}, f"{RESUME}[1]", "overlap"),
        ({"paused": on(Resume=to(["last", "reading"]))}, f"{RESUME}[1]", "overlap"),
        ({"paused": on(Resume=to(["safe", "safe"]))}, f"{RESUME}[1]", "twice"),
        ({"paused": on(Resume=to(["safe", "raeding"]))}, f"{RESUME}[1]", 'Did you mean "reading"?'),
        ({"paused": {"history": "deep"}}, "states.paused.history", "Move it into"),
        ({"paused": to("done")}, "states.paused.targetState", "Only a history state"),
        ({"last": {"history": "Deep"}}, f"{LAST}.history", 'Did you mean "deep"?'),
        ({"last": on(Go=to("done"))}, f"{LAST}.events", "never active"),
        ({"last": to("safe")}, f"{LAST}.targetState", 'not inside "legal"'),
        ({"last": to("last")}, f"{LAST}.targetState", "of the same parent"),
        (
            {"paused": {"states": {"back": {"history": "deep"}}}},
            "states.paused.states",
            "only history states",
        ),
        ({"legal": FINAL}, f"{LEGAL}.final", "has no children"),
        ({"paused": FINAL}, "states.paused.final", "top-level"),
        ({"reading": {"parallel": True}}, f"{READING}.parallel", "has no children"),
        ({"reading": {"onDone": to("done")}}, f"{READING}.onDone", "has no children"),
        ({"reading": {"onExit": to("done")}}, f"{READING}.onExit.targetState", "only runs commands"),
        ({"reading": {"always": to("done")}}, f"{READING}.always", "a list of branches"),
        (
            {"reading": {"always": [{"guard": when("context.a")}]}},
            f"{READING}.always[0].targetState",
            "required",
        ),
        ({"reading": {"always": [{"commands": NOTE}]}}, f"{READING}.always[0]", "would run forever"),
        (
            {"reading": on(Go={"branches": [to("done")]})},
            f"{READING}.events.Go.branches[0].guard",
            "required",
        ),
        ({"reading": on(A=to("done", join="all"), B=to("done", join="any"))}, READING, "one join"),
        (
            {"reading": on(Go=to("done", guard=when("active('saef')")))},
            f"{READING}.events.Go.guard.when",
            'Did you mean "safe"?',
        ),
        (
            {"reading": on(Go=to("done", guard=when("active('last')")))},
            f"{READING}.events.Go.guard.when",
            "never active",
        ),
    ],
)
def test_a_mistake_in_a_tree_is_reported_once_at_its_own_path(changes, path, words):
    [error] = validate(review(**changes)).errors

    assert error.path == path
    assert words in error.message


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"safe": {"final": False}}, "states.review.onDone", 'the region "security" never finishes'),
        (
            {"reading": on(Ask=to("asking", reenter=False))},
            f"{READING}.events.Ask.reenter",
            "changes nothing",
        ),
        ({"review": {"initialState": "legal"}}, "states.review.initialState", "changes nothing"),
        (
            {"asking": {"always": [to("signed"), to("done")]}},
            f"{LEGAL}.states.asking.always[1]",
            "never taken",
        ),
        (
            {"paused": {"states": {"a": {}, "b": {"states": {"c": {}}}}}},
            "states.paused.states.b",
            "unreachable",
        ),
    ],
)
def test_a_doubt_about_a_tree_is_one_warning(changes, path, words):
    [(found, message)] = findings(review(**changes))

    assert found == path
    assert words in message


def test_a_child_with_no_way_out_is_told_to_be_final():
    children = {"a": on(Win=to("won"), Lose=to("lost")), "won": FINAL, "lost": {}}

    [(path, message)] = findings(chart(game={"states": children, "onDone": to("end")}, end={}))

    assert path == "states.game.states.lost"
    assert '"final": true' in message


@pytest.mark.parametrize(
    "document",
    [
        chart(a={"always": [to("b")]}, b={"onEnter": to("a")}),
        chart(a={"always": [to("a", guard=when("true"))]}),
        chart(p={"states": {"a": {}, "b": {}}, "always": [to("b")]}),
        chart(p={"states": {"a": {}, "h": {"history": "deep"}}, "always": [to("h")]}),
        chart(p={"parallel": True, "states": {"a": FINAL, "b": {}}, "always": [to("b")]}),
        chart(p={"states": {"a": FINAL}, "onDone": to("p")}),
        chart(p={"states": {"a": {"onEnter": to("q")}}}, q={"always": [to("p")]}),
        chart(p={"states": {"a": {}}, "onEnter": to("a", reenter=True)}),
        review(reading={"always": [to("asking")]}, asking={"always": [to("reading")]}),
    ],
)
def test_steps_that_must_loop_are_refused(document):
    [error] = validate(document).errors

    assert error.code == "loop"


COUNT_UP = {"commands": [{"name": "count", "set": {"n": "context.n + 1"}}]}
ENOUGH = to("end", guard=when("context.n > 3"))
RIGHT = [
    review(),
    chart(a={"always": [ENOUGH, COUNT_UP]}, end=FINAL),
    chart(a={"always": [ENOUGH, to("a", **COUNT_UP)]}, end={}),
    chart(p={"states": {"a": on(Go=to("end")), "b": on(Go=to("a"))}, "onEnter": to("b")}, end={}),
    chart(p={"states": {"a": {"always": [ENOUGH]}}, "always": [to("a", **COUNT_UP)]}, end={}),
    chart(
        p={
            "parallel": True,
            "states": {"watch": {"always": [ENOUGH]}, "spin": {"states": {"a": {"always": [to("a")]}}}},
        },
        end={},
    ),
    chart(a={"onEnter": to("end"), "always": [to("a", reenter=False)]}, end={}),
    # Only a shallow history leads to "first".
    chart(
        out=on(In=to("second"), Back=to("last")),
        p={
            "states": {
                "inner": {"states": {"first": {}, "second": {}}},
                "last": {"history": "shallow", **to("second")},
            },
            **on(Out=to("out")),
        },
    ),
    review(
        testing=on(Pass=to("safe", input=FORM, saveAs="quote")),
        reading=on(Ask=to("asking", guard=when("context.quote.amount > 1"))),
    ),
    review(
        testing=on(
            Pass={
                "input": FORM,
                "branches": [
                    to(
                        "safe",
                        guard=when("subject.amount > 1"),
                        commands=[{"name": "keep", "set": {"amount": "subject.amount"}}],
                    )
                ],
            }
        ),
        review={"onExit": {"commands": [{"name": "double", "set": {"twice": "context.amount * 2"}}]}},
    ),
]


@pytest.mark.parametrize("document", RIGHT)
def test_a_right_statechart_has_no_findings_and_fits_the_editors_schema(document):
    assert findings(document) == []
    Draft202012Validator(format_schema()).validate(document)


def test_expressions_in_always_and_in_branch_commands_are_checked():
    keep = [{"name": "keep", "set": {"kept": "subject.amout"}}]
    document = review(
        testing=on(
            Pass={"input": FORM, "branches": [to("safe", guard=when("subject.amount > 1"), commands=keep)]}
        ),
        asking={"always": [to("signed", guard=when("context.notde"))]},
    )

    assert [each.suggestion for each in validate(document).warnings] == ["context.noted", "subject.amount"]


def test_completion_knows_what_another_region_keeps():
    definition = load_definition(review(testing=on(Pass=to("safe", input=FORM, saveAs="quote"))))
    at = (*definition.states["asking"].location, "always", 0, "guard", "when")

    assert "context.quote.amount" in [each.path for each in known_at(definition, at)]


def test_the_hash_covers_the_order_of_children_and_timeouts_only():
    def hash_with_reversed(*path):
        document = body = review()
        for key in path[:-1]:
            body = body[key]
        body[path[-1]] = dict(reversed(body[path[-1]].items()))
        return load_definition(document).content_hash

    original = load_definition(review()).content_hash

    assert hash_with_reversed("states") == hash_with_reversed("states", "review") == original
    assert hash_with_reversed("states", "review", "states") != original
    assert hash_with_reversed("states", "review", "events") != original


def test_a_document_that_holds_itself_is_refused():
    state = {}
    state["states"] = {"again": state}

    assert "limit of 20 levels" in validate(chart(a=state)).errors[0].message


def mutated(chance):
    document = review()
    for _ in range(chance.randint(1, 5)):
        states = [(at[-1], body) for at, body in walk_states(document) if isinstance(body, dict)]
        names = [name for name, _ in states]
        targets = chance.choice([chance.choice(names), chance.choices(names, k=2), "nowhere", 7, [[]]])
        body = chance.choice(states)[1]
        key, value = chance.choice(
            [
                *((key, targets) for key in ("initialState", "targetState")),
                *((key, to(targets, reenter=chance.random() < 0.5)) for key in ("onEnter", "onDone")),
                *((key, chance.choice([True, True, "yes"])) for key in ("parallel", "final")),
                ("history", chance.choice(["deep", "shallow", None, []])),
                ("always", [to(targets)]),
                ("events", {"Go": to(targets, errorState=chance.choice(names))}),
                ("states", chance.choice([{}, [], None, {"": {}}, {"h": {"history": "deep"}}, {"x": None}])),
                ("states", {chance.choice([*names, "new"]): copy.deepcopy(chance.choice(states)[1])}),
            ]
        )
        body[key] = value
    return document


def test_the_sound_part_of_any_faulty_tree_can_be_run_through_and_drawn():
    chance = random.Random(15)
    for attempt in range(500):
        definition = inspect_source(Source(mutated(chance))).sound_part
        states = definition.states
        assert len(states) == len([*walk_states(definition.to_dict())])
        for move in drawn_moves(definition):
            if move.targets:
                goals = resolve(states, move.targets, {})
                domain = domain_of(states, states[move.source], goals, move.reenter)
                assert domain is None or all(map(domain.holds, goals))
                active = active_of(definition, move.targets).states
                assert all(goal in active for goal in goals)
                assert not any(state.history for state in active)
        if attempt % 10 == 0:
            assert export(definition, "dot", View())
