"""Durable state machines. Start with `Runtime`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from statedeck.definition import Definition, Finding, ValidationResult, load_definition, validate
    from statedeck.engine import Context, Durable, RetryPolicy
    from statedeck.errors import (
        ChildrenOpenError,
        CommandFailureError,
        DatabaseUnavailableError,
        DefinitionConflictError,
        DuplicateKeyError,
        ExecutionLeaseLostError,
        ExpressionError,
        HttpCallError,
        IdempotencyConflictError,
        IdempotencyInProgressError,
        IncompatibleDefinitionError,
        InstanceTerminatedError,
        InvalidArgumentError,
        InvalidEventError,
        InvalidInputError,
        MigrationInterruptedError,
        OnEnterDepthExceededError,
        StaleInstanceError,
        UnknownWorkflowError,
        WorkflowDefinitionError,
        WorkflowError,
        WorkflowInstanceBusyError,
        WorkflowInstanceNotFoundError,
    )
    from statedeck.jobs.worker import Worker
    from statedeck.masking import SECRET_WORDS
    from statedeck.records import (
        AvailableEvent,
        CommandResult,
        DefinitionVersion,
        Execution,
        FailedAttempt,
        HistoryRecord,
        Instance,
        JournalEntry,
        MigrationResult,
        ObserverEvent,
        PollResult,
        SweepResult,
        TimeoutRetry,
        TriggerResult,
    )
    from statedeck.runtime import Clock, Handle, HandlerCall, Interceptor, Observer, Runtime
    from statedeck.store import MemoryStore, Store
else:
    # On first use, because every pytest run on the machine imports this package for its plugin.
    def __getattr__(name):
        homes = ("errors", "records", "masking", "definition", "engine", "store", "runtime", "jobs.worker")
        for home in homes if name in __all__ else ():
            if name in (found := vars(import_module(f"{__name__}.{home}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "SECRET_WORDS",
    "AvailableEvent",
    "ChildrenOpenError",
    "Clock",
    "CommandFailureError",
    "CommandResult",
    "Context",
    "DatabaseUnavailableError",
    "Definition",
    "DefinitionConflictError",
    "DefinitionVersion",
    "DuplicateKeyError",
    "Durable",
    "Execution",
    "ExecutionLeaseLostError",
    "ExpressionError",
    "FailedAttempt",
    "Finding",
    "Handle",
    "HandlerCall",
    "HistoryRecord",
    "HttpCallError",
    "IdempotencyConflictError",
    "IdempotencyInProgressError",
    "IncompatibleDefinitionError",
    "Instance",
    "InstanceTerminatedError",
    "Interceptor",
    "InvalidArgumentError",
    "InvalidEventError",
    "InvalidInputError",
    "JournalEntry",
    "MemoryStore",
    "MigrationInterruptedError",
    "MigrationResult",
    "Observer",
    "ObserverEvent",
    "OnEnterDepthExceededError",
    "PollResult",
    "RetryPolicy",
    "Runtime",
    "StaleInstanceError",
    "Store",
    "SweepResult",
    "TimeoutRetry",
    "TriggerResult",
    "UnknownWorkflowError",
    "ValidationResult",
    "Worker",
    "WorkflowDefinitionError",
    "WorkflowError",
    "WorkflowInstanceBusyError",
    "WorkflowInstanceNotFoundError",
    "load_definition",
    "validate",
]
