"""`publish` says all that is wrong with a file, and never reports success while other rules stay current."""

import json
from pathlib import Path

import pytest

DOUBTFUL = """name: order
initialState: new
states:
  new:
    events:
      Go:
        commands:
          - {name: split, start: {workflow: shipment}}
          - {name: call, http: {method: POST, url: "https://pay.example/charges"}}
        targetState: done
  done: {}
  forgotten: {}
"""


def write(target, **more):
    states = {"new": {"events": {"Go": {"targetState": target}}}, target: {}}
    Path("order.json").write_text(
        json.dumps({"name": "order", "initialState": "new", "states": states, **more})
    )
    return "order.json"


def test_publish_gives_the_warnings_of_validate_and_what_this_deployment_lacks(statedeck):
    Path("order.yaml").write_text(DOUBTFUL)
    *of_validate, _valid = statedeck("validate", "order.yaml").stdout.splitlines()

    first, again = statedeck("publish", "order.yaml"), statedeck("publish", "order.yaml", "--json")

    assert first.stdout == 'Published "order" as version 1.\n'
    *same, child, host = first.stderr.splitlines()
    assert same == of_validate
    assert any("forgotten" in line for line in same)
    assert child.startswith("order.yaml:8:") and 'No workflow named "shipment" is published' in child
    assert host.startswith("order.yaml:9:") and "This call would be refused" in host
    assert [each["line"] for each in json.loads(again.stdout)["warnings"]][-2:] == [8, 9]


@pytest.mark.parametrize("version", [1, 2], ids=["an older export", "a number that was skipped"])
def test_a_version_below_the_current_one_is_refused_with_the_way_to_go_back(statedeck, version):
    statedeck("publish", write("old", version=1))
    statedeck("publish", write("newer", version=3))

    refusal = statedeck("publish", write("old", version=version), exits=1)

    assert "version 3 is the current one" in refusal.stderr and 'remove "version"' in refusal.stderr
    assert statedeck("publish", write("old")).stdout == 'Published "order" as version 4.\n'
    again = statedeck("publish", write("old", version=version))
    assert (again.stdout, again.stderr) == (
        'Version 4 of "order" already has these rules. Nothing changed.\n',
        "",
    )
