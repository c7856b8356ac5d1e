"""What a definition's expressions are given, what they may cost, and how their faults are told."""

from datetime import timedelta

import pytest

from statedeck import (
    ExpressionError,
    InvalidArgumentError,
    InvalidInputError,
    engine,
    limits,
    load_definition,
)
from statedeck.engine import migration
from tests.engine.support import HOUR, NOBODY, NOW, Script, go, new
from tests.runtime.support import accepts, workflow


def spawn(for_each="context.items", **context):
    start = {"workflow": "item", "context": context} | ({"forEach": for_each} if for_each else {})
    return {"commands": [{"name": "spawn", "start": start}]}


def children(event, **context):
    return go(event, **context).instance.context["children"]


def waiting_until(at):
    return load_definition(workflow({"new": accepts(Late={"timeout": {"at": at}, "targetState": "late"})}))


def created(rules, **context):
    return engine.create(rules, new(rules, **context), NOBODY, Script()).instance


def migrated(rules, cause=NOBODY, **context):
    return migration.migrate(rules, rules, new(rules), {}, context, cause, Script(), timers=[]).instance


@pytest.mark.parametrize(
    ("culprit", "run"),
    [
        ('Guard "ready"', lambda: go({"guard": {"name": "ready", "when": "context.x"}, "targetState": "b"})),
        ('Command "spawn"', lambda: go(spawn("context.x", n="item"))),
        ('Command "spawn"', lambda: go(spawn(None, n="context.x"))),
        ('Timeout "Late"', lambda: created(waiting_until("context.x"))),
        ('Timeout "Late"', lambda: migrated(waiting_until("context.x"))),
    ],
    ids=["a guard", "forEach", "a child's context", "a fixed time", "a fixed time in a migration"],
)
def test_a_fault_names_its_instance_its_place_and_its_cause(culprit, run):
    with pytest.raises(ExpressionError) as fault:
        run()

    assert str(fault.value) == f'{culprit} cannot work out `context.x`: context has no key "x".'
    assert fault.value.workflow_instance_uuid == "the-uuid"


def test_a_start_gives_a_context_for_each_item_or_else_one():
    each = spawn(n="item", by="metadata.owner")

    assert children(each, items=[1, 2]) == [{"n": 1, "by": "ana"}, {"n": 2, "by": "ana"}]
    assert children(spawn(None, n="context.n"), n=3) == [{"n": 3}]


def test_for_each_needs_a_list():
    with pytest.raises(ExpressionError, match=r'^Command "spawn" .* `context.items`: .* this is a number'):
        go(spawn(n="item"), items=1)


@pytest.mark.parametrize(
    ("limit", "size", "items", "words"),
    [
        ("CHILDREN", 2, ["a", "b"], "over the limit of 2 children"),
        ("CHILDREN_BYTES", 2 * 1024, ["a", "b"], "starting data of this event's children"),
        ("CHILDREN_BYTES", 2_000, ["x" * (2_000 - len('{"n":""}'))], "starting data"),
    ],
    ids=["their number", "each counts as a kilobyte", "their size"],
)
def test_children_may_fill_a_limit_and_no_more(monkeypatch, limit, size, items, words):
    monkeypatch.setattr(limits, limit, size)

    assert len(children(spawn(n="item"), items=items)) == len(items)
    with pytest.raises((ExpressionError, InvalidArgumentError), match=f'^Command "spawn" .*{words}'):
        go(spawn(n="item"), items=[*items, "c"])


def test_a_childs_context_may_fill_the_limit_and_no_more(monkeypatch):
    script = Script()
    rules = load_definition(workflow({"new": accepts(Go=spawn(None, n="context.s + context.s"))}))
    (command,) = rules.states["new"].events["Go"].commands
    monkeypatch.setattr(limits, "CONTEXT_BYTES", len('{"n":"abab"}'))

    def start(text):
        ctx = engine.Context({"s": text}, {}, {}, {}, NOW, None, "new", "step", "uuid", None, "order", script)
        return command.config.request(engine.Values(command.name, ctx, script.built_ins))["body"]

    assert start("ab") == [{"n": "abab"}]
    with pytest.raises(InvalidArgumentError, match=r'^A child of command "spawn" takes'):
        start("abc")


def test_children_share_a_budget_that_grows_with_their_number(monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_STEPS", 10)
    double = spawn(n="item + item")

    assert len(children(double, items=["a"] * 20)) == 20
    with pytest.raises(ExpressionError, match="over the limit of 410 steps"):
        go(double, items=["a" * 200_000] * 2)


def test_each_set_pays_once_for_the_size_of_the_context():
    def sets(commands, keys):
        script, command = Script(), {"name": "assign", "set": dict.fromkeys("abcdefgh"[:keys], "1")}
        script.built_ins._budget.spend(limits.EXPRESSION_STEPS - 150)
        return go({"commands": [command] * commands}, script, text="x" * 25_600)  # A hundred steps.

    assert sets(commands=1, keys=8).instance.context["h"] == 1
    with pytest.raises(ExpressionError, match="over the limit"):
        sets(commands=2, keys=1)


def test_a_fixed_time_may_be_a_hundred_years_away_and_no_more():
    rules, furthest = waiting_until("context.at"), NOW + timedelta(days=36_525)

    assert created(rules, at=furthest.isoformat()).expires_at == furthest
    with pytest.raises(ExpressionError, match="limit of 100 years"):
        created(rules, at=(furthest + timedelta(seconds=1)).isoformat())


def test_a_fixed_time_in_a_migration_reads_the_metadata_and_the_trigger():
    cause = engine.Trigger({"ana": (NOW + HOUR).isoformat()})

    assert migrated(waiting_until("trigger[metadata.owner]"), cause).expires_at == NOW + HOUR


def check_no_subject(schema):
    rules = load_definition(workflow({"new": accepts(Go={"input": schema, "targetState": "done"})}))
    return engine.check_input(rules.states["new"].events["Go"], None)


@pytest.mark.parametrize("schema", [{"type": "null"}, {"type": ["string", "null"]}, {"type": "object"}])
def test_no_subject_passes_as_null_or_as_an_empty_form(schema):
    assert check_no_subject(schema) is None


def test_no_subject_is_told_which_fields_are_required():
    with pytest.raises(InvalidInputError, match=r"subject\.who is required"):
        check_no_subject({"required": ["who"]})
