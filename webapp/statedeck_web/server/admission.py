"""When a request may run, and in which lane.

Requests that run commands, pages and probes each have threads of their own. Requests that change one instance
run one at a time, as its lock would have them do, but they queue here, where they hold no thread.
"""

import asyncio
import functools
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, unquote
from wsgiref.types import WSGIEnvironment

import msgspec
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map

from statedeck import Runtime, WorkflowError, WorkflowInstanceBusyError, limits
from statedeck.text import quote
from statedeck_web.server.lanes import Kind, Lane, Overloaded, within

T = TypeVar("T")

PAGE_THREADS = 32
PROBE_THREADS = 8
WAITERS_PER_INSTANCE = 100
# A larger body is not searched for its instance, which would hold up the event loop.
_SEARCHED_BYTES = limits.MEGABYTE // 4

PROBES = {"health.alive", "health.ready", "static"}
# These run commands or wait for instances, as does every route that changes the instance <uuid>.
NAME_THEIR_INSTANCE_ELSEWHERE = {
    "api.create_instance",
    "api.trigger_event_by_key",
    "expiring.act",
    "start.form",
}
RUN_MANY_INSTANCES = {
    "api.migrate_instances",
    "api.process_executions",
    "api.process_joins",
    "api.process_timeouts",
    "api.try_batch",
}


class _Start(msgspec.Struct, rename="camel"):
    workflow_name: str
    key: str | None = None


class _Place(NamedTuple):
    lane: Lane
    kind: Kind
    instance: Hashable = None


@dataclass
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Admission:
    def __init__(self, routes: Map, runtime: Runtime, threads: int) -> None:
        self._routes = routes.bind("")
        self._runtime = runtime
        self._commands = Lane("commands", threads)
        self._pages = Lane("pages", PAGE_THREADS)
        self._probes = Lane("probes", PROBE_THREADS)
        self._queues: defaultdict[Hashable, _Queue] = defaultdict(_Queue)

    async def run(self, function: Callable[[], T], environ: WSGIEnvironment) -> T:
        """Raises Overloaded or WorkflowInstanceBusyError if the function's turn does not come."""
        lane, kind, instance = self._place_of(environ)
        if instance is None:
            return await lane.run(function, kind)
        queue = await self._wait_for_turn(instance)
        try:
            return await lane.run(function, kind)
        finally:
            queue.lock.release()
            self._leave(instance)

    async def resume(self, function: Callable[[], T]) -> T:
        """For the next piece of an answer that has begun, and so can no longer be refused."""
        return await self._pages.run(function, "downloads", patience=None)

    def close(self) -> None:
        for lane in (self._commands, self._pages, self._probes):
            lane.close()

    def _place_of(self, environ: WSGIEnvironment) -> _Place:
        method = environ["REQUEST_METHOD"]
        try:
            # The path as it was sent, in which a name's slash is still escaped.
            endpoint, arguments = self._routes.match(environ["REQUEST_URI"], method)
        except HTTPException:
            return _Place(self._pages, "unknown paths")
        endpoint = endpoint.removeprefix("statedeck.")
        route = f"the route {endpoint}"
        if endpoint in PROBES:
            return _Place(self._probes, route)
        if method == "POST" and ("uuid" in arguments or endpoint in NAME_THEIR_INSTANCE_ELSEWHERE):
            names = _names_in_body(endpoint, environ) | {k: unquote(v) for k, v in arguments.items()}
            return self._place_by_instance(names, environ.get("HTTP_IDEMPOTENCY_KEY"), route)
        return _Place(self._commands if endpoint in RUN_MANY_INSTANCES else self._pages, route)

    def _place_by_instance(self, names: dict[str, Any], idempotency_key: str | None, route: str) -> _Place:
        if uuid := names.get("uuid"):
            return _Place(self._commands, functools.partial(self._kind_of, uuid), uuid.lower())
        if workflow := names.get("workflow") or names.get("name"):
            # An instance that is being started is known only by what its retries have in common.
            key = names.get("key") or names.get("form_key") or idempotency_key
            return _Place(self._commands, _workflow_kind(workflow), (workflow, key) if key else None)
        return _Place(self._commands, route)

    def _kind_of(self, uuid: str) -> str:
        with suppress(WorkflowError):  # The request will meet the same error, and report it.
            if instance := self._runtime.get_instance(uuid):
                return _workflow_kind(instance.workflow_name)
        return "unknown instances"

    async def _wait_for_turn(self, instance: Hashable) -> _Queue:
        queue, seconds = self._queues[instance], self._runtime.options.lock_seconds
        if queue.length > WAITERS_PER_INSTANCE:
            raise Overloaded(f"The instance is busy, and {WAITERS_PER_INSTANCE} requests already wait for it")
        queue.length += 1
        # The first in line never waits, and is spared the cost of a timer.
        if not await (queue.lock.acquire() if queue.length == 1 else within(seconds, queue.lock.acquire())):
            self._leave(instance)
            message = f"The instance is busy: another caller still held it after {seconds:g} s. Try again."
            raise WorkflowInstanceBusyError("", message)
        return queue

    def _leave(self, instance: Hashable) -> None:
        self._queues[instance].length -= 1
        if not self._queues[instance].length:
            del self._queues[instance]


def _workflow_kind(name: str) -> str:
    return f"the workflow {quote(name)}"


def _names_in_body(endpoint: str, environ: WSGIEnvironment) -> dict[str, Any]:
    """Nothing, if the body is faulty. The app says what is wrong with it."""
    if endpoint not in NAME_THEIR_INSTANCE_ELSEWHERE or int(environ["CONTENT_LENGTH"]) > _SEARCHED_BYTES:
        return {}
    body = environ["wsgi.input"].read()
    environ["wsgi.input"].seek(0)
    with suppress(ValueError, RecursionError):
        if endpoint == "api.create_instance":
            start = msgspec.json.decode(body, type=_Start)
            return {"workflow": start.workflow_name, "key": start.key}
        if not endpoint.startswith("api."):
            return dict(parse_qsl(body.decode(), max_num_fields=100))
    return {}
