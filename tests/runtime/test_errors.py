"""The family of errors."""

import pickle
import traceback
from contextlib import nullcontext
from dataclasses import dataclass

import pytest

import statedeck
from statedeck import CommandFailureError, CommandResult, WorkflowError
from tests.runtime.support import accepts, step, workflow

STATUSES = {
    400: ["InvalidArgument", "InvalidInput"],
    404: ["UnknownWorkflow", "WorkflowInstanceNotFound"],
    409: [
        *["DefinitionConflict", "DuplicateKey", "ExecutionLeaseLost", "IdempotencyConflict"],
        *["IdempotencyInProgress", "IncompatibleDefinition", "InvalidEvent", "StaleInstance"],
        *["ChildrenOpen", "InstanceTerminated", "WorkflowInstanceBusy"],
    ],
    422: ["CommandFailure", "Expression", "WorkflowDefinition"],
    500: ["MigrationInterrupted", "OnEnterDepthExceeded", "Workflow"],
    502: ["HttpCall"],
    503: ["DatabaseUnavailable"],
}


def test_every_public_error_is_a_workflow_error_with_its_http_status():
    errors = {name: getattr(statedeck, name) for name in statedeck.__all__ if name.endswith("Error")}

    assert all(issubclass(error, WorkflowError) for error in errors.values())
    assert {name: error.http_status for name, error in errors.items()} == {
        f"{name}Error": status for status, names in STATUSES.items() for name in names
    }


def test_an_error_crosses_between_processes_whole():
    error = CommandFailureError("uuid", "Pay", "charge", CommandResult(ok=False, code="DECLINED"))

    copy = pickle.loads(pickle.dumps(error))

    assert (type(copy), str(copy), vars(copy)) == (CommandFailureError, str(error), vars(error))


def test_a_database_that_cannot_be_opened_is_reported_with_its_cause_and_tried_again(tmp_path, open_runtime):
    runtime = open_runtime(f"sqlite:///{tmp_path / 'later' / 'shop.db'}")
    runtime.register({"name": "order", "initialState": "new", "states": {"new": {}}})

    with pytest.raises(statedeck.DatabaseUnavailableError) as refusal:
        runtime.initialize()
    (tmp_path / "later").mkdir()

    assert refusal.value.cause is not None
    assert runtime.create_instance("order").current_state == "new"


@dataclass(frozen=True)
class FrozenError(Exception):
    code: str


@pytest.mark.parametrize("kind", [FrozenError, StopIteration])
@pytest.mark.parametrize("is_nested", [False, True])
def test_the_caller_gets_the_very_exception_that_a_handler_raised(runtime, kind, is_nested):
    error = kind("declined")

    @runtime.command("charge")
    def charge(subject, ctx):
        raise error

    runtime.publish(workflow({"new": accepts(Pay=step("charge", to="paid"))}))
    uuid = runtime.create_instance("order").uuid

    with pytest.raises(kind) as caught, runtime.transaction() if is_nested else nullcontext():
        runtime.trigger_event(uuid, "Pay")

    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "charge"
    assert [attempt.error_type for attempt in runtime.store.get_failed_attempts(uuid, 5)] == [kind.__name__]
