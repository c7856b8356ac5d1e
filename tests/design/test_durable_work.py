"""Calls, children, joins and schedules in a diagram, a comparison, an edit and an export."""

import json
from xml.etree import ElementTree

import pytest

from statedeck import load_definition, validate
from statedeck.design import apply_edit, compare, edits, fixes_for
from statedeck.design import document as doc
from statedeck.diagram import Marks, View, draw
from statedeck.formats import import_definition, mermaid_losses, to_json, to_mermaid, to_yaml
from statedeck.operations.authoring.drafts import Drafts
from statedeck.operations.authoring.publishing import inspect_draft
from tests.design.documents import claim, dispatch
from tests.support.principals import admin

CALL = ("states", "open", "onEnter", "commands", 0, "http")
SEND = ("states", "ready", "events", "Send")
START = (*SEND, "commands", 0, "start")
GATHER = ("states", "sending", "events", "Gather")


def changed(*changes):
    document = dispatch()
    for path, value in changes:
        doc.put(document, path, value)
    return document


def drawn_lines(document):
    """Each line of text, with the place that a click on it selects."""
    svg = ElementTree.fromstring(draw(load_definition(document), View(), None, Marks()).svg)
    return {line.text: tuple(json.loads(line.get("data-at", "[]"))) for line in svg.iter("text")}


def test_the_diagram_shows_them_even_with_commands_hidden():
    lines = drawn_lines(dispatch())

    assert {"↻ At 06:30 on Monday (Europe/Oslo)", "↗ POST shop.example.com"} < lines.keys()
    assert lines["↳ starts one claim per item"] == lines["Send"] == SEND
    assert lines["Gather when all children end"] == GATHER


def test_the_lines_in_a_box_still_lead_to_their_events():
    note = {"commands": [{"name": "n", "start": {"workflow": "<b>"}}]}
    lines = drawn_lines(changed((("states", "open", "events"), {"Note": note, "Other": note})))

    assert [lines[name] for name in ("Note", "Other")] == [
        ("states", "open", "events", name) for name in ("Note", "Other")
    ]
    assert "↳ starts <b>" in lines


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        (
            [((*GATHER, "join"), "any")],
            ['The join changes from "when all children end" to "when any child ends".'],
        ),
        (
            [(("schedule",), {"cron": "@daily"})],
            ['The schedule changes from "At 06:30 on Monday (Europe/Oslo)" to "At 00:00 every day (UTC)".'],
        ),
        (
            [((*CALL, "url"), "https://b.example"), ((*CALL, "saveAs"), "x")],
            [
                'The URL of command "fetch" changes from "https://shop.example.com/due/${now}" '
                'to "https://b.example".',
                'The key for the answer of command "fetch" changes from "orders" to "x".',
            ],
        ),
        (
            [((*GATHER, "commands"), [{"name": "tell", "http": {"url": "https://b.example/x"}}])],
            ['Command "tell" (GET https://b.example/x) is added.'],
        ),
    ],
)
def test_a_comparison_tells_each_change(changes, told):
    comparison = compare(load_definition(dispatch()), load_definition(changed(*changes)))

    assert [each.text for each in comparison.differences] == told


def test_a_copy_of_a_join_event_does_not_join():
    assert validate(apply_edit(dispatch(), edits.Duplicate(GATHER)).document).valid


@pytest.mark.parametrize(("started", "afterwards"), [("dispatch", "post"), ("claim", "claim")])
def test_renaming_a_workflow_changes_only_the_starts_of_itself(started, afterwards):
    edited = apply_edit(changed(((*START, "workflow"), started)), edits.Write(("name",), "post"))

    assert doc.value_at(edited.document, (*START, "workflow")) == afterwards


@pytest.mark.parametrize(
    "slip",
    [
        ((*GATHER, "join"), "All"),
        ((*CALL, "method"), "POTS"),
        (("schedule", "timezone"), "oslo"),
        (("schedule",), "@daily"),
    ],
)
def test_a_slip_has_a_fix(slip):
    document = changed(slip)
    (fix,) = fixes_for(validate(document).errors[0], document)

    assert validate(apply_edit(document, fix.edit).document).valid


@pytest.mark.parametrize("write", [to_json, to_yaml])
def test_json_and_yaml_keep_everything(write):
    document = changed((("schedule", "cron"), "*/5 * * * *"))

    assert import_definition(write(document)).document == document


def test_mermaid_keeps_a_join_and_reports_the_rest():
    document = changed((("states", "ready", "events", "Go when any child ends"), {"targetState": "closed"}))
    definition = load_definition(document)

    states = import_definition(to_mermaid(definition)).document["states"]

    assert states["sending"] == document["states"]["sending"]
    assert states["ready"]["events"]["Go when any child ends"] == {"targetState": "closed"}
    lost = [finding.location[-1] for finding in mermaid_losses(definition, show_commands=True)]
    assert lost == ["schedule", "http", "start"]


def test_a_draft_warns_of_a_child_workflow_until_it_is_published(runtime, drafts):
    draft = drafts.create(to_yaml(dispatch()), [], admin("ada"))

    def warned():
        warnings = inspect_draft(runtime, draft).result.warnings
        return [(each.location, bool(each.line)) for each in warnings if each.code == "unknown-workflow"]

    assert warned() == [((*START, "workflow"), True)]
    runtime.publish(claim())
    assert warned() == []


@pytest.mark.parametrize(
    ("hosts", "secret_hosts", "places"),
    [
        ([], ["shop.example.com"], [(*CALL, "url")]),
        (["*.example.com"], ["bank.example.com"], [(*CALL, "headers", "Authorization")]),
        (["*.example.com"], ["shop.example.com"], []),
    ],
)
def test_a_draft_warns_of_a_call_that_would_be_refused(sqlite_url, open_runtime, hosts, secret_hosts, places):
    secrets = {"SHOP": {"value": "hunter2", "hosts": secret_hosts}}
    runtime = open_runtime(sqlite_url, http_hosts=hosts, http_secrets=secrets)

    warnings = inspect_draft(
        runtime, Drafts(runtime).create(to_json(dispatch()), [], admin("ada"))
    ).result.warnings

    assert [each.location for each in warnings if each.code == "refused-call"] == places
    assert "hunter2" not in str(warnings)
