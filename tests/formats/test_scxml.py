"""SCXML documents."""

import pytest

from tests.formats.support import branch, imported, refusal


def scxml(body):
    return f'<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0">\n{body}\n</scxml>'


def test_nested_states_start_at_their_initial_and_leave_when_done():
    document, _ = imported(
        scxml("""
        <state id="job">
          <initial><transition target="run"/></initial>
          <transition event="done.state.job" target="end"/>
          <final id="ok"/>
          <state id="run"><transition event="pass skip" cond="n &lt; 3" target="ok"/></state>
        </state>
        <final id="end"/>""")
    )

    event = {"guard": {"name": "n < 3"}, "targetState": "job.ok"}
    assert document["initialState"] == "job.run"
    assert document["states"] == {
        "job.ok": {"onEnter": {"targetState": "end"}},
        "job.run": {"events": {"pass": event, "skip": event}},
        "end": {},
    }


def test_a_delayed_send_to_itself_becomes_the_timeout():
    document, _ = imported(
        scxml("""
        <state id="a">
          <onentry><send id="t" event="late" delay="120s"/></onentry>
          <onexit><cancel sendid="t"/></onexit>
          <transition event="late" target="b"/>
        </state><final id="b"/>""")
    )

    assert document["states"]["a"] == {
        "events": {"late": {"timeout": {"afterMinutes": 2}, "targetState": "b"}}
    }


def test_data_becomes_context_and_executable_content_becomes_commands():
    document, report = imported(
        scxml("""<datamodel><data id="n" expr="0"/><data id="who" expr="'Ann'"/><data id="t" expr="now()"/>
        </datamodel><state id="a"><onentry><assign location="n" expr="n + 1"/></onentry>
        <transition cond="n" target="b"/></state><final id="b"/>""")
    )

    command = {"name": "assign n", "metadata": {"location": "n", "expr": "n + 1"}}
    assert document["states"]["a"] == {
        "context": {"n": 0, "who": "Ann"},
        "onEnter": {"commands": [command], "branches": [branch("n", "b")]},
    }
    assert '2: The data "t" is not a plain value' in report
    assert '3: This <assign> became the command "assign n"' in report


def test_an_event_that_caught_longer_names_is_reported():
    _, report = imported(scxml('<state id="a"><transition event="pay pay.card" target="a"/></state>'))

    assert '"pay" does not catch "pay.card"' in report


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_the_declared_encoding_and_a_namespace_prefix_are_honoured(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><s:scxml xmlns:s="s"><s:final id="é"/></s:scxml>'

    assert imported(text.encode(encoding))[0]["states"] == imported(f"\n{text}")[0]["states"] == {"é": {}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (scxml('<parallel id="both"/>'), 'line 2, column 1: "both" is a parallel state'),
        (scxml('<state id="a"/><state id="a"/>'), '"a" is given twice'),
        (scxml("<state>"), "line 3, column 3: This is not valid XML: mismatched tag"),
        ('<!DOCTYPE scxml [<!ENTITY a "b">]>' + scxml('<state id="&a;"/>'), "DOCTYPE is not allowed"),
        (scxml("<a>" * 100), "limit of 64 levels"),
        ("<html/>", "not SCXML"),
        (b'<?xml version="1.0" encoding="nope"?><scxml/>', "encoding"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text)
