"""The manual's example type, from its installed package, in every part of the product."""

import os
import subprocess
import sys

import jsonschema
import pytest

from statedeck import ExpressionError, WorkflowError, load_definition, validate
from statedeck.definition import Source, format_schema
from statedeck.design import diff, edits
from statedeck.operations.authoring.deployment_checks import validate_here
from statedeck.testing import Harness, HttpResponse, export_record, replay, simulate
from statedeck_web import create_app
from tests.commands.support import AT, PAID
from tests.durable.support import settle
from tests.simulator.support import Tab
from tests.web.support import browser_on, words

pytestmark = pytest.mark.usefixtures("installed")


@pytest.fixture
def client(open_runtime, sqlite_url, order):
    runtime = open_runtime(sqlite_url)
    order["states"]["open"]["context"] = PAID
    runtime.publish(order)
    return browser_on(create_app(runtime, open_to_hosts=[]))


def test_a_new_process_finds_it_with_no_setting(project):
    path = os.pathsep.join([str(project / "site"), *sys.path])
    command = [sys.executable, "-m", "statedeck", "diagram", str(project / "order.yaml"), "--format", "dot"]

    drawn = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True)

    assert "↗ writes to sales" in drawn


@pytest.mark.parametrize(
    ("written", "key", "message"),
    [
        ({"levl": "info"}, "levl", 'Unknown key "levl". Did you mean "level"?'),
        ({"level": "alram"}, "level", '"alram" is not a level. Did you mean "alarm"?'),
        ({"book": 7}, "book", "The name must be text."),
        ({"line": "${context.note"}, "line", 'A "${" is never closed.'),
        ({"line": "${secret.KEY}"}, "line", "This kind of command takes no secret"),
        ({"level": "alarm", "details": {}}, "details", "An alarm needs details."),
    ],
)
def test_a_mistake_is_named_with_its_place(order, config, written, key, message):
    assert validate(order).errors == []
    config |= written

    (error,) = validate(order).errors

    assert (error.location, error.message[: len(message)]) == ((*AT, key), message)


def test_its_own_check_refuses_only_a_new_version(order, config):
    config |= {"level": "alarm", "details": {}}

    assert load_definition(order).name == "order"


def test_what_the_deployment_lacks_is_a_warning(open_runtime, sqlite_url, order):
    (warning,) = validate_here(open_runtime(sqlite_url), Source(order)).warnings

    assert (warning.location, "Set LOGBOOK_SALES" in warning.message) == ((*AT, "book"), True)


def test_editors_get_its_keys_from_the_schema(client, order, config):
    schema = client.get("/api/definition.schema.json").json
    keys = schema["$defs"]["command"]["properties"]["logbook"]["properties"]

    assert schema == format_schema()
    assert list(keys) == ["book", "line", "level", "details", "saveAs"]
    assert (keys["level"]["examples"], keys["line"]["description"]) == (["info", "alarm"], "What to write.")
    jsonschema.validate(order, schema)
    del config["book"]
    with pytest.raises(jsonschema.ValidationError, match="'book' is a required property"):
        jsonschema.validate(order, schema)


def test_a_comparison_tells_what_changed(order, config):
    before = load_definition(order)
    config["level"] = "alarm"

    (difference,) = diff.compare(before, load_definition(order)).differences

    assert difference.text == 'The level of command "note" is now "alarm".'


def test_its_expressions_follow_a_renamed_field(order, config):
    order["states"]["open"]["events"]["Pay"]["input"] = {"properties": {"sum": {}}}
    config |= {"line": "Paid ${subject.sum}", "details": {"total": "subject.sum"}}

    edits.Rename((*AT[:4], "input", "properties", "sum"), "amount").apply(order)

    assert (config["line"], config["details"]) == ("Paid ${subject.amount}", {"total": "subject.amount"})


def test_it_runs_directly_and_queued(runtime, order, book):
    runtime.publish(order)
    direct, queued, blank = (
        runtime.create_instance("order", PAID | more).uuid for more in ({}, {"total": 5}, {"note": " "})
    )

    runtime.trigger_event(direct, "Pay")
    runtime.enqueue_event(queued, "Pay", idempotency_key="once")
    assert runtime.process_pending_executions().completed
    runtime.trigger_event(blank, "Pay")

    ended = [runtime.get_instance(uuid) for uuid in (direct, queued, blank)]
    assert [(each.current_state, each.context.get("lineNumber")) for each in ended] == [
        ("paid", 1),
        ("paid", 2),
        ("unclear", None),
    ]
    assert [(each["line"], each["details"]) for each in book()] == [
        ("Order 7 is paid", {"total": 120}),
        ("Order 7 is paid", {"total": 5}),
    ]


@pytest.mark.parametrize("is_queued", [False, True])
def test_an_event_that_is_tried_again_gives_it_the_same_key(runtime, order, book, is_queued):
    order["states"]["open"]["events"]["Pay"]["commands"].append({"name": "flaky"})
    faults = [ConnectionError("Down")]

    @runtime.command("flaky")
    def flaky(subject, ctx):
        if faults:
            raise faults.pop()

    runtime.publish(order)
    uuid = runtime.create_instance("order", PAID).uuid
    with pytest.raises(ConnectionError):
        runtime.trigger_event(uuid, "Pay")

    if is_queued:
        runtime.enqueue_event(uuid, "Pay", idempotency_key="again")
        settle(runtime)
    else:
        runtime.trigger_event(uuid, "Pay")

    assert (runtime.get_instance(uuid).current_state, len(book())) == ("paid", 1)


def test_a_value_that_cannot_go_in_a_template_is_named(runtime, order, book):
    runtime.publish(order)
    uuid = runtime.create_instance("order", PAID | {"note": None}).uuid

    with pytest.raises(ExpressionError, match=r"`context\.note` is null"):
        runtime.trigger_event(uuid, "Pay")

    assert book() == []


def test_a_harness_fakes_it(order, book):
    harness = Harness(order)
    harness.start(context=PAID).send("Pay")
    harness.mock_command("note", [HttpResponse(body=41), HttpResponse(400)])
    answered, refused = harness.start(context=PAID), harness.start(context=PAID)

    answered.send("Pay")
    refused.send("Pay")

    assert (answered.context["lineNumber"], refused.state, book()) == (41, "unclear", [])


def test_a_harness_with_the_applications_handlers_does_not_let_it_out(open_runtime, sqlite_url, order, book):
    run = Harness(open_runtime(sqlite_url), order).start(context=PAID)

    with pytest.raises(WorkflowError, match='does not let "note" call a service'):
        run.send("Pay")

    assert book() == []


def test_the_simulator_shows_its_request_and_takes_an_answer(client, book):
    tab = Tab(client, "/workflows/order/design?tab=simulate")

    tab.press("Pay", {"body.note": "4711"})

    assert "Order 7 is paid" in words(tab.page.all("*[@id='requests']")[0])
    assert (tab.state, "4711" in words(tab.page.all("*[@id='changes']")[0]), book()) == ("paid", True, [])


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, "matched"),
        ({"details": {"total": "context.total + 0"}}, "matched"),
        ({"details": {"total": "context.total + 1"}}, "differs"),
        ({"book": "other"}, "differs"),
        ({"saveAs": "other"}, "differs"),
    ],
)
def test_a_replay_judges_an_edit_by_what_it_would_send(runtime, order, config, book, change, verdict):
    runtime.publish(order)
    uuid = runtime.create_instance("order", PAID).uuid
    runtime.trigger_event(uuid, "Pay")
    config |= change

    assert (replay(export_record(runtime, uuid), order).verdict, len(book())) == (verdict, 1)


@pytest.mark.parametrize(("total", "is_met"), [(120, True), (121, False)])
def test_a_scenario_can_expect_its_request(order, total, is_met):
    body = {"line": "Order 7 is paid", "level": "info", "details": {"total": total}}
    step = {"send": "Pay", "expect": {"requests": [{"method": "logbook", "url": "sales", "body": body}]}}

    assert simulate(order, {"start": {"context": PAID}, "steps": [step]}).passed == is_met
