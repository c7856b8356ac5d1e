"""`statedeck test` needs only files, and says at which line a scenario is wrong."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from statedeck.cli import main

SCENARIOS = """\
definition: order.json
scenarios:
  - name: Paid <in full>
    steps:
      - send: Pay
      - advance: {days: 1}
    expect:
      state: closed
  - steps: []
"""


@pytest.fixture
def run(order, tmp_path, monkeypatch):
    """Tests that text as a file beside the definition, from the folder above."""
    monkeypatch.chdir(tmp_path)
    Path("flows").mkdir()
    Path("flows/order.json").write_text(json.dumps(order))

    def run(text, *options, exits):
        Path("flows/s.yaml").write_text(text)
        result = CliRunner().invoke(main, ["test", "flows/s.yaml", *options], catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    return run


def test_passing_scenarios_list_what_is_unmocked_and_uncovered_and_leave_no_file(run):
    assert run(SCENARIOS, exits=0).splitlines() == [
        "flows/s.yaml",
        "  passed  Paid <in full>  (unmocked: charge, isVerified, pack, receipt, ship)",
        "  passed  Scenario 2",
        "",
        'Workflow "order": 3 of 6 transitions covered. No passing scenario takes:',
        "  new -> unpaid: Pay fails",
        "  new -> paid: Waive [isSmall]",
        "  unpaid -> cancelled: Expire after 2d",
        "2 passed, 0 failed.",
    ]
    assert [path.name for path in Path().iterdir()] == ["flows"]
    assert "--require-coverage" in run(SCENARIOS, "--require-coverage", exits=1)


def test_a_wrong_expectation_exits_1_with_its_line_in_text_json_and_junit(run):
    wrong = SCENARIOS.replace("closed", "shipped") + "  - {step: []}\n"
    sentence = 'Expected state "shipped", but it is "closed".'

    text = run(wrong, "--junit", "out.xml", exits=1)
    document = json.loads(run(wrong, "--json", exits=1))

    assert f"flows/s.yaml:8:7: scenarios[0].expect.state: {sentence}" in text
    assert "0 of 6 transitions" in text
    assert text.endswith("1 passed, 1 failed, 1 could not run.\n")
    assert [each["status"] for each in document["scenarios"]] == ["failed", "passed", "error"]
    assert document["scenarios"][0]["findings"] == [
        {
            "file": "flows/s.yaml",
            "line": 8,
            "column": 7,
            "path": "scenarios[0].expect.state",
            "message": sentence,
        }
    ]
    assert (document["passed"], len(document["coverage"][0]["uncovered"])) == (False, 6)
    (suite,) = ElementTree.parse("out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [["failure"], [], ["error"]]
    assert (suite[0].get("name"), suite[0][0].get("message")) == ("Paid <in full>", sentence)


def test_coverage_adds_up_across_files_whether_they_name_or_hold_the_definition(run, order):
    waived = {"definition": order, "start": {"context": {"total": 1}}, "steps": [{"send": "Waive"}]}
    Path("one.json").write_text(json.dumps(waived))

    assert "4 of 6 transitions" in run(SCENARIOS, "one.json", exits=0)


def test_another_definition_can_be_put_to_the_same_scenarios(run, order):
    order["states"]["shipped"]["events"]["Close"]["timeout"] = {"afterDays": 30}
    Path("next.json").write_text(json.dumps(order))

    assert 'but it is "shipped"' in run(SCENARIOS, "--definition", "next.json", exits=1)


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("", "flows/s.yaml: The file is empty."),
        ("steps: [\n", "flows/s.yaml:2:1: This is not valid YAML"),
        ("- send: Pay", "flows/s.yaml:1:1: Write one scenario"),
        ("steps: []", '"definition" is required'),
        ("definition: order.json", "so nothing would be tested"),
        ("states: {}", "This is a definition."),
        ("definition: order.json\nscenarios: []", "s.yaml:2:1: scenarios: There is no scenario here"),
        ("definition: order.json\nscenarios: [1]", "s.yaml:2:13: scenarios[0]: This must be an object"),
        ("name: x\ndefinition: gone.json", 's.yaml:2:1: definition: Cannot read "flows/gone.json"'),
        ("definition: s.yaml", 'flows/s.yaml:1:1: definition: Unknown key "definition"'),
        (
            "definition:\n  name: w\n  initialState: b\n  states: {a: {}}",
            "s.yaml:3:3: definition.initialState",
        ),
        ("definition: order.json\nsteps:\n  - sned: Pay", "s.yaml:3:5: steps[0].sned: Unknown key"),
        ("definition: order.json\nexpect: {}\nexpect: {}", 's.yaml:3:1: expect: "expect" is given twice'),
    ],
)
def test_a_file_that_cannot_run_exits_1_and_says_where(run, text, finding):
    assert finding in run(text, exits=1)


def test_a_missing_file_or_folder_is_reported(run):
    assert 'Cannot read "gone.yaml"' in run(SCENARIOS, "gone.yaml", exits=1)
    assert 'Cannot write "gone/out.xml"' in run(SCENARIOS, "--junit", "gone/out.xml", exits=1)
