"""Telling formats apart, the limits, and `statedeck convert`."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from statedeck.cli import main
from statedeck.formats import import_definition, to_yaml
from tests.formats.support import imported, refusal

OURS = {
    "states": {"a": {"description": "Drawn as\nstateDiagram-v2\nelsewhere"}},
    "initialState": "a",
    "name": "n",
}
DIAGRAM = "stateDiagram-v2\n[*] --> a\na --> b : go\nstyle a fill:red\n"


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        (json.dumps(OURS), "JSON"),
        ('{"states": {"a": {}}}', "JSON"),
        (to_yaml(OURS), "YAML"),
        (DIAGRAM, "Mermaid"),
        ('{"initial": "a", "states": {"a": {}}}', "XState"),
        ("initial: a\nstates: {a: {on: {GO: a}}}", "XState"),
        ('<scxml><final id="a"/></scxml>', "SCXML"),
    ],
)
def test_the_content_tells_the_format(text, format_name):
    for content in (text, f"```\n{text}\n```\n", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()):
        assert import_definition(content, "upload.txt").format_name == format_name


def test_the_file_names_a_workflow_that_has_no_name():
    assert imported(DIAGRAM, "C:\\flows\\refund.mmd")[0]["name"] == "refund"


def test_a_yaml_alias_becomes_a_value_of_its_own():
    states = import_definition("states: {a: &both {}, b: *both}").document["states"]

    assert states["a"] is not states["b"]


def inheriting(states, events):
    always = [{"guard": f"g{n}", "target": ".s0"} for n in range(events)]
    return {"initial": "s0", "always": always, "states": {f"s{n}": {} for n in range(states)}}


def catching_all(states):
    return {"initial": "s0", "states": {f"s{n}": {"on": {f"E{n}": "s0", "*": "s0"}} for n in range(states)}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("[1]", "a list, not a workflow"),
        ('{"a": 1,\n"a": 2}', 'a (line 2, column 1): "a" is given twice'),
        ("// Orders\n{}", "JSON has no comments"),
        ('{"a": NaN}', "not a JSON number"),
        ("flowchart TD\na --> b", "Only a state diagram"),
        ("const m = createMachine({id: 'a', states: {}})", 'has no "states"'),
        (DIAGRAM.encode("utf-16"), "not UTF-8"),
        (DIAGRAM + " " * 2**21, "limit of 2 MB"),
        (DIAGRAM + "".join(f"s{n}\n" for n in range(2000)), "limit of 2,000"),
        (DIAGRAM + "state a {\n" * 21, "limit of 20"),
        (inheriting(2001, 0), "limit of 2,000"),
        (inheriting(2000, 2000), "limit of 2 MB"),
        (catching_all(200), "limit of 20,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_input_is_refused_with_its_cause(content, cause):
    assert cause in refusal(content)


def convert(*arguments, input=None):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)], input=input, catch_exceptions=False)


def test_convert_keeps_the_report_apart_from_the_result(tmp_path):
    (tmp_path / "door.mmd").write_text(DIAGRAM)

    result = convert(tmp_path / "door.mmd", "--to", "json")

    assert (result.exit_code, json.loads(result.stdout)["name"]) == (0, "door")
    assert result.stderr.endswith("door.mmd:4:1: note: Direction, styles and links were left out.\n")


def test_convert_lists_changes_of_behaviour_above_notes():
    result = convert("-", "--to", "json", input=DIAGRAM + "b --> c\n")

    assert [line.split(": ")[:2] for line in result.stderr.splitlines()] == [
        ["-:5:1", "behaviour"],
        ["-:4:1", "note"],
    ]


def test_convert_to_mermaid_says_what_the_diagram_leaves_out(tmp_path):
    result = convert("-", "--to", "mermaid", "-o", tmp_path / "out.mmd", input=to_yaml(OURS))

    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr == '-:3:5: note: states.a.description: The diagram leaves out "description".\n'
    assert "[*] --> a" in (tmp_path / "out.mmd").read_text()


def test_an_invalid_result_is_written_but_fails():
    result = convert("-", "--to", "yaml", input=json.dumps(OURS | {"initialState": "b"}))

    assert result.exit_code == 1
    assert "initialState: b" in result.stdout
    assert 'error: initialState: "b" is not a state' in result.stderr


@pytest.mark.parametrize(("file", "cause"), [("-", "not valid JSON"), ("missing.json", "Cannot read")])
def test_bad_input_writes_nothing(file, cause, tmp_path):
    result = convert(file, "--to", "yaml", "-o", tmp_path / "out", input="{")

    assert result.exit_code == 1
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_manuals_example_converts_as_shown():
    page = (Path(__file__).parents[2] / "docs" / "import-export.md").read_text(encoding="utf-8")
    diagram, result = re.findall(r"^```(?:mermaid|yaml)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)

    assert to_yaml(imported(diagram, "refund.mmd")[0]) == result
