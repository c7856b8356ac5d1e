"""The interceptor that answers for mocked handlers, and for those that nobody gave."""

import dataclasses
from contextlib import suppress

from statedeck import limits
from statedeck.commands import Values, WorkflowName
from statedeck.commands.base import CommandType, runnable
from statedeck.commands.http_client import HttpResponse
from statedeck.definition import Definition, HandlerRef
from statedeck.engine import BuiltIns
from statedeck.errors import WorkflowError
from statedeck.masking import Secrets
from statedeck.runtime import Runtime
from statedeck.runtime.catalog import REGISTERED_IN_CODE
from statedeck.runtime.handlers import Handlers
from statedeck.runtime.interceptors import HandlerCall, Proceed
from statedeck.simulation.mocks import Kind, Mock
from statedeck.simulation.requests import MadeRequest
from statedeck.simulation.stand_ins import StandIns, stand_in_for
from statedeck.text import quote

# Where in a call's `shared` a spy finds the request that an HttpResponse answered.
FAKED_REQUEST = "statedeck.faked_request"


class Mocks:
    """If `is_strict`, a handler that is neither registered nor mocked is an error. Otherwise it succeeds."""

    def __init__(self, runtime: Runtime, is_strict: bool) -> None:
        self.given: dict[tuple[Kind, str], Mock] = {}
        self.is_strict = is_strict
        self.unmocked: set[str] = set()
        # Below zero, every `start` raises. A simulation lowers it, to bound its work.
        self.room_for_children = limits.INTEGER
        # A simulation makes this a list, to be told what each mocked call to a service would send.
        self.requests: list[MadeRequest] | None = None
        self._runtime = runtime

    def __call__(self, call: HandlerCall, proceed: Proceed) -> object:
        ref = call.ref
        if (mock := self._mock_for(call)) is not None:
            return self._answer(call, mock)
        if ref.calls_out and not self._may_call(ref):
            host = runnable(ref).allow_listed_host  # Raises for a type that is missing.
            target, otherwise = (host, ", or give the harness http_hosts") if host else ("a service", "")
            raise WorkflowError(
                f"A test does not let {quote(ref.name)} call {target}. "
                f"Mock it with an HttpResponse{otherwise}."
            )
        return proceed() if ref.child_workflow is None else self._counted(call, proceed())

    def _may_call(self, ref: HandlerRef) -> bool:
        """A test can name hosts to call. It has no way to let any other type out."""
        has_host = isinstance(ref.config, CommandType) and ref.config.allow_listed_host is not None
        return has_host and bool(self._runtime.options.http.hosts)

    def _mock_for(self, call: HandlerCall) -> Mock | None:
        mock, ref = self.given.get((call.kind, call.name)), call.ref
        if mock is not None or self.is_strict or self._is_real(call):
            return mock
        self.unmocked.add(ref.name)
        default = HttpResponse() if ref.calls_out else StandIns() if ref.child_workflow else None
        return Mock(call.kind, ref.name, True if call.kind == "guard" else default)

    def _is_real(self, call: HandlerCall) -> bool:
        ref, runtime = call.ref, self._runtime
        if ref.calls_out:
            return self._may_call(ref)
        if ref.child_workflow is not None:
            return runtime.store.current_version(ref.child_workflow) is not None
        registered = runtime.handlers.commands if call.kind == "command" else runtime.handlers.guards
        return ref.is_built_in or ref.name in registered

    def _answer(self, call: HandlerCall, mock: Mock) -> object:
        ref, effects = call.ref, call.effects
        if ref.calls_out and self.requests is not None:
            with suppress(WorkflowError):  # If its answer needs the request, that raises this again.
                self.requests.append(self._made_request(call))
        answer = call.answer_with(mock)
        if isinstance(answer, HttpResponse) and ref.calls_out:
            invocation = effects.invocation(ref, call.ctx)
            try:
                return effects.result_of(runnable(ref).fake(invocation, answer))
            finally:
                call.shared[FAKED_REQUEST] = invocation.sent
        if isinstance(answer, StandIns) and ref.child_workflow is not None:
            definition = stand_in_for(ref.child_workflow)
            self._runtime.catalog.publish(definition, REGISTERED_IN_CODE, note=None)
            start = _starting(runnable(ref), definition.name)
            return self._counted(call, effects.run_command(dataclasses.replace(ref, config=start), call.ctx))
        return answer

    def _made_request(self, call: HandlerCall) -> MadeRequest:
        ctx, masker = call.ctx, self._runtime.options.masker
        request = runnable(call.ref).request(Values(call.name, ctx, BuiltIns(lambda: call.subject)))
        # Children's ids are new in each run, so a scenario cannot expect them.
        children = self._runtime.store.list_children(ctx.instance_uuid, limits.CHILDREN)
        hidden = masker.secrets_in(ctx.context, ctx.metadata, call.subject)
        hidden |= Secrets.of(child.uuid for child in children)
        return MadeRequest(ctx.instance_uuid, call.name, request, masker.mask(request, hidden))

    def _counted(self, call: HandlerCall, started: object) -> object:
        if (output := call.effects.output) is not None:
            self.room_for_children -= sum(len(each.contexts) for each in output.children)
        if self.room_for_children < 0:
            raise WorkflowError("There is no room for more children.")
        return started


def _starting(config: CommandType, workflow: str) -> CommandType:
    """The same command, with children of another workflow."""
    fields = [each.name for each in config.config_fields() if each.kind == "workflow"]
    return dataclasses.replace(config, **dict.fromkeys(fields, WorkflowName(workflow)))


class MockedHandlers(Handlers):
    """Counts what `mocks` will answer for as registered."""

    def __init__(self, mocks: Mocks) -> None:
        super().__init__()
        self._mocks = mocks

    def missing_commands(self, definition: Definition) -> frozenset[str]:
        return self._unanswered("command", super().missing_commands(definition))

    def missing_guards(self, definition: Definition) -> frozenset[str]:
        return self._unanswered("guard", super().missing_guards(definition))

    def _unanswered(self, kind: Kind, names: frozenset[str]) -> frozenset[str]:
        mocks = self._mocks
        return frozenset(name for name in names if mocks.is_strict and (kind, name) not in mocks.given)

    def is_best_effort(self, name: str) -> bool:
        mock = self._mocks.given.get(("command", name))
        return super().is_best_effort(name) if mock is None or mock.best_effort is None else mock.best_effort

    def tolerates_failure_of(self, command: HandlerRef) -> bool:
        mock = self._mocks.given.get(("command", command.name))
        return bool(mock and mock.best_effort) or super().tolerates_failure_of(command)
