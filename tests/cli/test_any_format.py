"""`validate` and `diagram` read what `convert` does."""

import pytest

FILES = {
    "door.mmd": "stateDiagram-v2\n[*] --> shut\nshut --> ajar : Open",
    "door.json": '{"initial": "shut", "states": {"shut": {"on": {"Open": "ajar"}}, "ajar": {}}}',
    "door.ts": "createMachine<C>({ initial: 'shut', states: { shut: { on: { Open: 'ajar' } }, ajar: {} } })",
    "door.scxml": '<scxml><state id="a"><transition event="O"'
    ' target="ajar"/></state><final id="ajar"/></scxml>',
}
BPMN = '<?xml version="1.0"?>\n<b:definitions xmlns:b="http://www.omg.org/spec/BPMN/20100524/MODEL"/>'


@pytest.mark.parametrize("name", FILES)
def test_another_format_is_validated_and_drawn(statedeck, tmp_path, name):
    (tmp_path / name).write_text(FILES[name])

    assert statedeck("validate", name).stdout == f"{name}: valid\n"
    assert "ajar" in statedeck("diagram", "-", "--format", "dot", input=FILES[name]).stdout


@pytest.mark.parametrize("name", FILES)
def test_publishing_another_format_says_to_convert_it_first(statedeck, tmp_path, name):
    (tmp_path / name).write_text(FILES[name])

    assert "statedeck convert" in statedeck("publish", name, exits=1).stderr


def test_what_the_import_changed_is_told_with_its_line(statedeck, tmp_path):
    (tmp_path / "a.js").write_text("createMachine({\nstates: { a: { entry: () => 1 } } })")

    assert "a.js:2:23: behaviour: " in statedeck("validate", "a.js").stderr


@pytest.mark.parametrize("command", [("validate",), ("diagram",), ("publish",), ("convert", "--to", "json")])
def test_bpmn_is_named(statedeck, tmp_path, command):
    (tmp_path / "order.bpmn").write_text(BPMN)

    assert "This is a BPMN process" in statedeck(*command, "order.bpmn", exits=1).output
