"""SCXML documents."""

import pytest

from tests.formats.support import branch, changes, imported, refusal, walk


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

    event = {"guard": {"name": "n < 3"}, "targetState": "ok"}
    assert document["states"] == {
        "job": {
            "initialState": "run",
            "onDone": {"targetState": "end"},
            "states": {"ok": {"final": True}, "run": {"events": {"pass": event, "skip": event}}},
        },
        "end": {},
    }


def test_regions_ask_about_each_other_with_no_code():
    document, report = imported(
        scxml("""
        <parallel id="p">
          <state id="oven">
            <state id="idle"><transition cond="In('shut') &amp;&amp; !(In('hot'))" target="hot"/></state>
            <state id="hot"/>
          </state>
          <state id="door">
            <state id="open"><transition event="close" target="shut"/></state>
            <state id="shut"/>
          </state>
          <transition event="reset" target="idle open"/>
        </parallel>""")
    )

    assert walk(document, "close", "reset")[0] == ["hot + shut", "idle + open"]
    assert report == ""


@pytest.mark.parametrize(
    ("tag", "attributes", "entries"),
    [
        ("state", 'target="b"', 2),
        ("state", 'target="b" type="internal"', 1),
        ("state", 'target="p" type="internal"', 2),
        ("parallel", 'target="b" type="internal"', 2),
        ("state", "", 1),
    ],
)
def test_only_an_internal_transition_into_a_compound_state_does_not_enter_it_again(tag, attributes, entries):
    inside = f'<onentry><log/></onentry><transition event="go" {attributes}/><state id="a"/><state id="b"/>'

    document, _ = imported(scxml(f'<{tag} id="p">{inside}</{tag}>'))

    assert walk(document, "go")[1] == ["log"] * entries


def test_an_outer_state_can_take_the_done_event_of_an_inner_one():
    source = scxml("""
        <state id="outer">
          <transition event="done.state.inner" target="z"/>
          <state id="inner"><state id="a"><transition event="go" target="b"/></state><final id="b"/></state>
        </state><final id="z"/>""")

    assert walk(imported(source)[0], "go")[0] == ["z"]
    assert changes(source) == ""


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
        "onEnter": {"commands": [command]},
        "always": [branch("n", "b")],
    }
    assert '2: The data "t" is not a plain value' in report
    assert '3: This <assign> became the command "assign n"' in report


def test_an_event_takes_the_longer_names_that_the_file_has():
    source = scxml("""<state id="a"><transition event="pay" target="b"/></state>
        <state id="b"><transition event="pay.card payment" target="a"/></state>""")

    assert list(imported(source)[0]["states"]["a"]["events"]) == ["pay", "pay.card"]
    assert 'repeated for "pay.card", but takes no others' in changes(source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_the_declared_encoding_and_a_namespace_prefix_are_honoured(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><s:scxml xmlns:s="s"><s:final id="é"/></s:scxml>'

    assert imported(text.encode(encoding))[0]["states"] == imported(f"\n{text}")[0]["states"] == {"é": {}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(
            scxml(
                f'<state><transition event="{"e " * 9_000}" cond="c">{"<log/>" * 9_000}</transition></state>'
            ),
            "limit of 2 MB",
            id="repeats",
        ),
        (scxml("<state>" * 21 + "</state>" * 21), "limit of 20 levels"),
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
