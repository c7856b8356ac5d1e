"""What each command did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import re2

from statedeck.definition import Definition, HandlerRef
from statedeck.engine import JOIN_TRIGGER, TIMEOUT_TRIGGER, next_timer
from statedeck.records import CommandResult
from statedeck.runtime import Runtime
from statedeck.runtime.interceptors import HandlerCall, Proceed
from statedeck.text import error_text

TraceKind = Literal["start", "retry", "complete", "fail", "skip"]


@dataclass(frozen=True)
class TraceRecord:
    """A call opens with "start", or "retry" if its timeout, join or queued run is being tried again, and
    ends with "complete" or "fail". A command that a rejection or a failure kept from running has one "skip".
    """

    kind: TraceKind
    name: str
    time: datetime
    instance_uuid: str
    attempt: int = 1
    # The result's code and message, the exception, or why it was skipped.
    detail: str = ""

    def __str__(self) -> str:
        attempt = f", attempt {self.attempt}" if self.kind == "retry" else ""
        detail = f": {self.detail}" if self.detail else ""
        return f"{self.time:%Y-%m-%d %H:%M:%S}  {self.kind:<8}  {self.name}{attempt}{detail}"


def calls_in(trace: Iterable[TraceRecord]) -> Counter[str]:
    return Counter(record.name for record in trace if record.kind in ("start", "retry"))


def executions(trace: Iterable[TraceRecord], name: str) -> int:
    return calls_in(trace)[name]


def in_times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def matches(pattern: str, text: str) -> bool:
    """Whether `text` holds `pattern`, as it is written or as a regular expression.

    RE2 takes linear time, and a scenario's pattern may come from anyone who can edit a draft.
    """
    options = re2.Options()
    options.log_errors = False
    try:
        return pattern in text or re2.search(pattern, text, options) is not None
    except re2.error:
        return False


class _Attempts(NamedTuple):
    """How often each command has been called since its timeout, join or queued run was first tried."""

    earlier: Counter[str]
    so_far: Counter[str]


class Tracer:
    """The interceptor that writes the trace."""

    def __init__(self, runtime: Runtime) -> None:
        self.records: list[TraceRecord] = []
        self._runtime = runtime
        self._attempts: dict[tuple[str, ...], Counter[str]] = {}
        self._followers: dict[int, tuple[HandlerRef, tuple[HandlerRef, ...]]] = {}

    def __call__(self, call: HandlerCall, proceed: Proceed) -> object:
        if self not in call.shared:
            call.shared[self] = self._attempts_of_run(call)
        return (
            self._trace_guard(call, proceed) if call.kind == "guard" else self._trace_command(call, proceed)
        )

    def _attempts_of_run(self, call: HandlerCall) -> _Attempts:
        uuid, cause = call.instance.uuid, call.ctx.trigger_metadata
        if cause == TIMEOUT_TRIGGER.metadata:
            timer = next_timer(self._runtime.governing_definition(call.instance), call.instance)
            if timer is not None:
                return self._count_on((uuid, timer.state, timer.event), is_retry=timer.retry is not None)
        if cause == JOIN_TRIGGER.metadata:
            internals = self._runtime.store.get_internals(uuid)
            return self._count_on(
                (uuid, "join"), is_retry=internals is not None and internals.join_retry is not None
            )
        return _Attempts(Counter(), Counter())

    def _count_on(self, key: tuple[str, ...], is_retry: bool) -> _Attempts:
        earlier = self._attempts.get(key, Counter()) if is_retry else Counter()
        so_far = self._attempts[key] = earlier.copy()
        return _Attempts(earlier, so_far)

    def _trace_guard(self, call: HandlerCall, proceed: Proceed) -> object:
        answer = None
        try:
            answer = proceed()
        finally:
            if not answer:
                self._skip_after(call, f"{call.name} did not pass")
        return answer

    def _trace_command(self, call: HandlerCall, proceed: Proceed) -> object:
        attempts: _Attempts = call.shared[self]
        if (durable := call.ctx.durable) is not None:  # Its `attempt` starts again when an operator retries.
            attempts = self._count_on((durable.execution_uuid, durable.command_id), is_retry=True)
        attempt = attempts.so_far[call.name] = attempts.earlier[call.name] + 1
        self._note("start" if attempt == 1 else "retry", call.name, call, attempt)
        try:
            answer = proceed()
        except Exception as error:
            self._end(call, attempt, False, f"{type(error).__name__}: {error_text(error)}")
            raise
        if isinstance(answer, CommandResult):
            self._end(call, attempt, answer.ok, ": ".join(str(p) for p in (answer.code, answer.message) if p))
        elif answer is None:
            self._end(call, attempt, True, "")
        else:
            self._end(call, attempt, False, f"It returned a {type(answer).__name__}")
        return answer

    def _end(self, call: HandlerCall, attempt: int, is_ok: bool, detail: str) -> None:
        self._note("complete" if is_ok else "fail", call.name, call, attempt, detail)
        if not is_ok and not call.best_effort:
            self._skip_after(call, f"{call.name} failed")

    def _skip_after(self, call: HandlerCall, why: str) -> None:
        if id(call.ref) not in self._followers:
            self._index(self._runtime.governing_definition(call.instance))
        for skipped in self._followers.get(id(call.ref), (call.ref, ()))[1]:
            self._note("skip", skipped.name, call, detail=why)

    def _index(self, definition: Definition) -> None:
        """Notes the commands that run only if each handler lets them.

        By identity, since equal references stand in many places. Keeping each keeps its id its own.
        """
        for _, transition in definition.declared_transitions():
            commands = transition.commands
            self._followers |= {id(ref): (ref, ()) for ref in transition.guards}
            for listed in (commands, *(branch.commands for branch in transition.branches)):
                self._followers |= {id(ref): (ref, listed[n:]) for n, ref in enumerate(listed, 1)}
            if transition.guard is not None:
                self._followers[id(transition.guard)] = transition.guard, commands

    def _note(
        self, kind: TraceKind, name: str, call: HandlerCall, attempt: int = 1, detail: str = ""
    ) -> None:
        self.records.append(TraceRecord(kind, name, self._runtime.now(), call.instance.uuid, attempt, detail))
