"""The examples in the manual run, and say what really happens."""

import doctest
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import statedeck
from statedeck import limits
from statedeck.definition import read_text
from statedeck.definition.expressions import FUNCTIONS, Budget, Scope, parse
from statedeck.simulation import player, scenario

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def write_files_of(name):
    """A block that opens with a file's name in a comment is that file."""
    for text, file in re.findall(r"^```\w+\n(# (\S+\.\w+)\n.*?)^```", page(name), re.MULTILINE | re.DOTALL):
        Path(file).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "definitions.md",
        "durable.md",
        "embedding.md",
        "expressions.md",
        "http.md",
        "schedules.md",
        "runtime.md",
        "statecharts.md",
        "testing.md",
    ],
)
def test_the_python_examples_print_what_the_page_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files_of(name)
    assert all(block.startswith(">>> ") for block in blocks(name, "python"))
    session = doctest.DocTestParser().get_doctest(page(name), {}, name, str(DOCS / name), 0)
    report = []

    outcome = doctest.DocTestRunner(verbose=False).run(session, out=report.append)

    assert outcome.failed == 0, "".join(report)


def test_the_replay_pages_example_holds():
    for block in blocks("replay.md", "python"):
        exec(block, {})


def test_the_yaml_examples_are_valid_without_warnings():
    for block in blocks("definitions.md", "yaml"):
        result = statedeck.validate(read_text(block))
        assert result.errors + result.warnings == []


def test_every_function_is_listed_with_an_example_that_is_true():
    examples = re.findall(r"^\| `((\w+)\(.*?)` \| `(.*?)` \|", page("expressions.md"), re.MULTILINE)
    children = [{"state": "paid", "context": {"total": 5}}, {"state": "lost", "context": {}}]
    data = {"context": {"total": 120}, "subject": children, "now": "2030-01-01T00:00:00+00:00"}

    assert {name for _, name, _ in examples} == set(FUNCTIONS)
    for text, _, result in examples:
        assert json.dumps(parse(text).value(Scope(data.get, Budget()))) == result


def test_the_limits_of_expressions_are_the_real_ones():
    for limit in (
        f"{limits.EXPRESSION_LENGTH:,} characters",
        f"{limits.EXPRESSION_DIGITS} digits",
        f"{limits.EXPRESSION_STEPS:,} steps",
    ):
        assert f"| {limit} |" in page("expressions.md")


def test_the_errors_and_options_listed_exist():
    errors, options = page("runtime.md").split("## Errors")[1].split("## Options")

    def first_column(table):
        return set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE))

    assert {"WorkflowError"} < first_column(errors) <= set(statedeck.__all__)
    assert {"clock"} < first_column(options) <= set(inspect.signature(statedeck.Runtime).parameters)


def test_the_limits_listed_are_the_real_ones():
    for limit in (
        limits.in_megabytes(limits.DEFINITION_BYTES),
        f"{limits.STATES:,}",
        f"{limits.NESTING} levels",
        f"{limits.NAME_LENGTH} characters",
        f"{limits.DURATION_YEARS} years",
        f"{limits.INPUT_SCHEMA_BYTES // 1024} KB",
        f"{limits.SHARED_MOVES:,}",
        f"{limits.HTTP_SECONDS} seconds",
        f"{limits.CHILDREN:,}",
        f"{limits.GENERATIONS}",
        f"{limits.INPUT_STEPS:,} steps",
    ):
        assert f"| {limit} |" in page("definitions.md")


def test_the_testing_pages_command_and_pytest_file_do_as_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files_of("testing.md")
    (shown,) = blocks("testing.md", "console")
    command, output = shown.removeprefix("$ ").split("\n", 1)

    def run(*arguments):
        return subprocess.check_output([sys.executable, "-m", *arguments], text=True)

    assert run(*command.split()) == output
    assert "1 passed" in run("pytest", "-q")


def test_the_limits_of_scenarios_are_the_real_ones():
    for limit in (
        f"{scenario.MOST_STEPS:,} steps",
        f"{player.MOST_TIMEOUTS:,} timeouts",
        f"{player.MOST_QUEUED_TRIES:,} queued runs and joins",
        f"{player.MOST_CHILDREN:,} children",
        f"{scenario.MOST_WORKFLOWS} workflows",
        f"{player.MOST_SECONDS} seconds",
        limits.in_megabytes(player.MOST_CONTEXT_BYTES),
    ):
        assert f"| {limit} |" in page("testing.md")


def test_the_http_pages_example_is_valid_and_its_limits_are_the_real_ones():
    assert statedeck.validate(read_text(blocks("http.md", "yaml")[0])).errors == []
    sizes = map(limits.in_megabytes, (limits.HTTP_RESPONSE_BYTES, limits.REQUEST_BYTES))
    for limit in (f"{limits.HTTP_SECONDS} seconds", *sizes):
        assert f"| {limit} |" in page("http.md")
