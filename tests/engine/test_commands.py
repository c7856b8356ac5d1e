"""Whatever a command does becomes a result that can be stored, or an error that names the command."""

import pytest

from statedeck import CommandResult, WorkflowError, engine
from statedeck.definition import HandlerRef
from tests.engine.support import NOW, Script, go
from tests.runtime.support import step


def record_of(command, best_effort=False):
    return go(step("charge", error="failed"), Script(best_effort, charge=command)).history[0]


def perform_queued(command):
    script, durable = Script(best_effort=True, charge=command), engine.Durable("id", "0", 1, print)
    ctx = engine.Context({}, {}, {}, {}, NOW, "new", "new", "step", "uuid", None, "order", script, durable)
    return engine.perform(script, HandlerRef("charge", {}), ctx).result


def crash(ctx):
    raise ConnectionError("gateway down")


@pytest.mark.parametrize("best_effort", [True, False])
def test_a_command_is_recorded_with_its_milliseconds_and_whether_it_had_to_succeed(best_effort):
    (run,) = record_of(lambda ctx: None, best_effort).details.commands

    assert (run.name, run.duration_ms, run.best_effort) == ("charge", 1234.568, best_effort)


def test_a_command_reaches_the_connection_of_its_run():
    record = record_of(lambda ctx: CommandResult(ok=True, code=ctx.connection))

    assert record.command_results[0].code == "the connection"


def test_a_result_is_a_copy_that_its_command_cannot_change_later():
    answer = CommandResult(ok=True, metadata={"lines": [1]}, error={"lines": [2]})

    (result,) = record_of(lambda ctx: answer).command_results
    answer.metadata["lines"].clear()
    answer.error["lines"].clear()

    assert (result.metadata, result.error) == ({"lines": [1]}, {"lines": [2]})


def test_an_exception_in_a_result_is_stored_as_text():
    error = ValueError("no card")
    error.add_note("Ask again.")

    (result,) = record_of(lambda ctx: CommandResult(ok=False, error=error)).command_results

    stack = "ValueError: no card\nAsk again.\n"
    assert result.error == {"name": "ValueError", "message": "no card", "stack": stack}


@pytest.mark.parametrize(
    ("code", "message", "shown"),
    [("DECLINED", "No funds", "No funds"), ("DECLINED", None, "DECLINED"), (None, None, "Command failed")],
)
def test_a_failure_is_explained_by_its_message_or_else_its_code(code, message, shown):
    assert record_of(lambda ctx: CommandResult(ok=False, code=code, message=message)).error_message == shown


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (lambda ctx: 1.5, "returned a float"),
        (lambda ctx: CommandResult(ok=True, metadata={"at": NOW}), r"returned .*: result\.metadata\.at "),
        (lambda ctx: ctx.context.update(at=NOW), r"wrote .*: context\.at "),
        (lambda ctx: setattr(ctx, "context", []), "wrote .*: context must stay an object, but is a list"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_command_and_place(command, words):
    with pytest.raises((WorkflowError, TypeError), match=f'Command "charge" {words}'):
        record_of(command)


def test_a_queued_best_effort_command_may_raise_but_not_answer_nonsense():
    assert perform_queued(crash) == CommandResult(ok=False, code="BEST_EFFORT_THROWN", message="gateway down")
    with pytest.raises(TypeError, match="returned a float"):
        perform_queued(lambda ctx: 1.5)
