"""Everything Statedeck raises. Each class carries the HTTP status that reports it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Protocol

from statedeck.findings import Finding
from statedeck.text import Location, did_you_mean, format_path, printable, quote, quote_all, shorten


class WorkflowError(Exception):
    """The base class, and by itself a fault in the application: a missing handler, a misused transaction."""

    http_status = 500

    @property
    def cause(self) -> BaseException | None:
        return self.__cause__

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses build their message from their arguments, so unpickling must skip __init__.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class InvalidArgumentError(WorkflowError):
    http_status = 400


class InvalidInputError(InvalidArgumentError):
    """The subject does not fit the event's `input`. `faults` says what is wrong, by place in the subject."""

    def __init__(self, event_name: str, faults: Sequence[tuple[Location, str]]) -> None:
        listing = "; ".join(f"{format_path(('subject', *at))} {fault}" for at, fault in faults)
        super().__init__(f"Event {quote(event_name)} was not sent: {listing}.")
        self.event_name = event_name
        self.faults = dict(faults)


class DatabaseUnavailableError(WorkflowError):
    """The database cannot be reached, opened or written to."""

    http_status = 503


class WorkflowDefinitionError(WorkflowError):
    http_status = 422

    def __init__(self, workflow_name: str | None, message: str, findings: "Sequence[Finding]" = ()) -> None:
        super().__init__(message)
        self.workflow_name = workflow_name
        self.findings = list(findings)


class UnknownWorkflowError(WorkflowDefinitionError):
    http_status = 404


class DefinitionConflictError(WorkflowDefinitionError):
    """That version is already stored, with other content."""

    http_status = 409


class InstanceError(WorkflowError):
    """An error about one instance."""

    http_status = 409

    def __init__(self, workflow_instance_uuid: str, message: str) -> None:
        super().__init__(message)
        self.workflow_instance_uuid = workflow_instance_uuid


class WorkflowInstanceNotFoundError(InstanceError):
    http_status = 404

    def __init__(self, workflow_instance_uuid: str, message: str | None = None) -> None:
        default = f"There is no instance {quote(workflow_instance_uuid)}."
        super().__init__(workflow_instance_uuid, message or default)


class DuplicateKeyError(InstanceError):
    """The business key is taken; `workflow_instance_uuid` is the instance that has it."""

    def __init__(self, workflow_instance_uuid: str, workflow_name: str, key: str) -> None:
        super().__init__(
            workflow_instance_uuid,
            f"Workflow {quote(workflow_name)} already has an instance with key {quote(key)}: "
            f"{workflow_instance_uuid}.",
        )
        self.workflow_name = workflow_name
        self.key = key


def _in_states(names: Sequence[str]) -> str:
    return f"{'state' if len(names) == 1 else 'states'} {quote_all(names)}"


class InvalidEventError(InstanceError):
    def __init__(
        self,
        workflow_instance_uuid: str,
        current_state: str,
        event_name: str,
        accepted: Sequence[str],
        active_states: Sequence[str] = (),
    ) -> None:
        if len(active_states) > 1:
            refusal = f"The instance is in {_in_states(active_states)}, and none accepts {quote(event_name)}."
        else:
            refusal = f"State {quote(current_state)} does not accept {quote(event_name)}."
        offer = f" It accepts {quote_all(accepted)}." if accepted else " The instance has finished."
        super().__init__(workflow_instance_uuid, refusal + (did_you_mean(event_name, accepted) or offer))
        self.current_state = current_state
        self.event_name = event_name


class InstanceTerminatedError(InstanceError):
    def __init__(self, workflow_instance_uuid: str) -> None:
        super().__init__(
            workflow_instance_uuid,
            f"Instance {workflow_instance_uuid} was terminated, so it takes no more events or changes.",
        )


class ChildrenOpenError(InstanceError):
    """A join was sent while it still waits for children."""

    def __init__(self, workflow_instance_uuid: str, event_name: str, open_children: int) -> None:
        left = "1 child has" if open_children == 1 else f"{open_children:,} children have"
        super().__init__(
            workflow_instance_uuid,
            f"{quote(event_name)} is a join, and {left} not ended. "
            "To give up waiting, send it as an override.",
        )
        self.event_name = event_name
        self.open_children = open_children


class IncompatibleDefinitionError(InstanceError):
    """The version lacks some of the instance's states or, if none is `lacking`, arranges them otherwise."""

    def __init__(
        self,
        workflow_instance_uuid: str,
        workflow_name: str,
        current_state: str,
        version: int,
        active_states: Sequence[str],
        lacking: Sequence[str],
    ) -> None:
        rules, policy = f"version {version} of {quote(workflow_name)}", 'the version policy is "latest"'
        if lacking:
            message = (
                f"The instance is in {_in_states(lacking)}, which {rules} lacks, and {policy}. "
                f"Publish a version that has {'this state' if len(lacking) == 1 else 'these states'}."
            )
        else:
            message = (
                f"The instance is in {_in_states(active_states)}, which {rules} nests differently, and "
                f"{policy}. Migrate it, or publish a version with the shape that it had."
            )
        super().__init__(workflow_instance_uuid, message)
        self.workflow_name = workflow_name
        self.current_state = current_state
        self.version = version


class FailedResult(Protocol):
    """A `CommandResult`, whose module raises errors of this one."""

    @property
    def ok(self) -> bool: ...

    @property
    def code(self) -> str | None: ...

    @property
    def message(self) -> str | None: ...

    @property
    def metadata(self) -> dict[str, Any] | None: ...

    @property
    def error(self) -> Any: ...


class CommandFailureError(InstanceError):
    """A mandatory command answered "not ok" where there is no error state to go to."""

    http_status = 422

    def __init__(
        self, workflow_instance_uuid: str, event_name: str, command_name: str, result: FailedResult
    ) -> None:
        detail = "".join(f": {part}" for part in (result.code, result.message) if part)
        super().__init__(
            workflow_instance_uuid,
            f"Command {quote(command_name)} failed on {quote(event_name)}, which has no error state{detail}",
        )
        self.event_name = event_name
        self.command_name = command_name
        self.result = result


class ExpressionError(InstanceError):
    """An expression could not be worked out. `name` is that of its guard, command or timeout event."""

    http_status = 422

    def __init__(self, workflow_instance_uuid: str, kind: str, name: str, expression: str, why: str) -> None:
        shown = printable(shorten(" ".join(expression.split()), 500))
        super().__init__(workflow_instance_uuid, f"{kind} {quote(name)} cannot work out `{shown}`: {why}")
        self.name = name
        self.expression = expression


class HttpCallError(InstanceError):
    """An `http` command was refused, or met a fault. `status` is the server's, if it gave one."""

    http_status = 502

    def __init__(
        self,
        workflow_instance_uuid: str,
        command_name: str,
        what: str,
        status: int | None,
        retry_after: timedelta | None = None,
    ) -> None:
        super().__init__(workflow_instance_uuid, f"Command {quote(command_name)} {what}")
        self.command_name = command_name
        self.status = status
        # How long the server asked to be left alone.
        self.retry_after = retry_after


class OnEnterDepthExceededError(InstanceError):
    http_status = 500

    def __init__(
        self, workflow_instance_uuid: str, state_name: str, depth: int, step_name: str = "onEnter"
    ) -> None:
        if step_name == "onEnter":
            message = (
                f"The onEnter chain reached {quote(state_name)} after {depth} states, which is the limit. "
                "Shorten the chain or raise max_on_enter_depth."
            )
        else:
            message = (
                f"The {quote(step_name)} of {quote(state_name)} would go on after {depth} automatic steps in "
                "a row, which is the limit. If it is a loop, give it a guard that comes to reject; if not, "
                "raise max_on_enter_depth."
            )
        super().__init__(workflow_instance_uuid, message)
        self.state_name = state_name
        self.depth = depth


class IdempotencyConflictError(InstanceError):
    """The idempotency key was used with another event or fingerprint."""


class IdempotencyInProgressError(InstanceError):
    """The idempotency key was reused from inside the event that holds it."""


class WorkflowInstanceBusyError(InstanceError):
    """A lock was not free in time. The UUID is empty if the wait was not for one instance."""


class StaleInstanceError(InstanceError):
    def __init__(
        self,
        workflow_instance_uuid: str,
        current_state: str,
        version: int,
        expected: int,
        active_states: Sequence[str] = (),
    ) -> None:
        super().__init__(
            workflow_instance_uuid,
            f"The instance has changed: it is at version {version}, not {expected}, and in "
            f"{_in_states(active_states or [current_state])}. Read it again before sending.",
        )
        self.current_state = current_state


class ExecutionLeaseLostError(WorkflowError):
    """A worker's lease on a queued execution ran out or was taken over."""

    http_status = 409


class MigrationInterruptedError(WorkflowError):
    """A migration stopped early; `result` holds what it had done."""

    def __init__(self, message: str, result: object) -> None:
        super().__init__(message)
        self.result = result
