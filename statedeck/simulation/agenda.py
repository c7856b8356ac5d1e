"""Does what workers would, one thing at a time and always in the same order.

Work goes by its time. At one instant queued commands come first, then joins, timeouts and schedules, and
within each the oldest instance's.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from statedeck.definition.occurrences import first_after
from statedeck.errors import InvalidArgumentError, WorkflowError
from statedeck.jobs.stepping import DueJob, due_jobs, run_job
from statedeck.records import Outcome
from statedeck.runtime.scheduled import key_and_metadata, start_scheduled
from statedeck.simulation.clock import FakeClock
from statedeck.simulation.sandbox import Sandbox
from statedeck.text import quote

Work = Literal["queued", "join", "timeout", "schedule"]

ALL_WORK: tuple[Work, ...] = ("queued", "join", "timeout", "schedule")
# What a call sets off by itself, as against what the clock does.
FOLLOW_UPS: tuple[Work, ...] = ("queued", "join")

# Deadlines in the past, or children that end at once, can keep an instance going with the clock stopped.
_MOST_AT_ONCE = 100
_LOOPS: dict[Work, tuple[str, str]] = {
    "queued": ("queued events ran", "Look for a handler that queues another each time."),
    "join": ("joins fired", "Look for a loop of joins with no children to wait for."),
    "timeout": ("timeouts fired", 'Look for a loop of timeouts whose "at" is in the past.'),
}


class Done(NamedTuple):
    """One piece of work on the instance `uuid`."""

    work: Work
    uuid: str
    outcome: Outcome | None = None
    error: str | None = None


class Agenda:
    def __init__(self, sandbox: Sandbox, clock: FakeClock) -> None:
        self._sandbox = sandbox
        self._clock = clock
        # The next occurrence of each schedule that is followed, and who is told of its instances.
        self._occurrences: dict[str, datetime] = {}
        self._listeners: dict[str, Callable[[str], None]] = {}

    def follow_schedule(self, workflow: str, on_start: Callable[[str], None]) -> None:
        if self._sandbox.get_definition(workflow).schedule is None:
            raise InvalidArgumentError(f"{quote(workflow)} has no schedule.")
        self._listeners[workflow] = on_start
        self._plan(workflow, self._clock.now())

    def work_until(self, moment: datetime, kinds: tuple[Work, ...] = ALL_WORK) -> Iterator[Done]:
        at_once: Counter[tuple[Work, str]] = Counter()
        while waiting := [(work, found) for work in kinds if (found := self._find(work, moment))]:
            now = self._clock.now()
            work, found = min(waiting, key=lambda each: max(each[1][0].due_at, now))
            if (earliest := found[0].due_at) > now:
                self._clock.set(earliest)
                at_once.clear()
            together = [due for due in found if due.due_at == earliest]
            if work == "schedule":
                yield from (self._start(due.key, earliest) for due in together)
                continue
            owners = {due.instance_uuid or due.key: due for due in together}
            order = self._sandbox.birth_order() if len(owners) > 1 else {}
            for owner in sorted(owners, key=lambda uuid: order.get(uuid, 0)):
                at_once[work, owner] += 1
                if at_once[work, owner] > _MOST_AT_ONCE:
                    raise self._endless(work, owner)
                yield from self._do(work, owners[owner])
        self._clock.set(max(moment, self._clock.now()))

    def _find(self, work: Work, moment: datetime) -> list[DueJob]:
        if work == "schedule":
            return sorted(
                DueJob(at, work, name, None) for name, at in self._occurrences.items() if at <= moment
            )
        return sorted(due_jobs(self._sandbox, moment, ["timer" if work == "timeout" else work]))

    def _do(self, work: Work, job: DueJob) -> list[Done]:
        result = run_job(self._sandbox, job)
        if work != "queued" and not (result.run or result.error):
            return []
        outcome = result.run.outcome if result.run and result.run.history else None
        return [Done(work, job.instance_uuid or job.key, outcome, result.error)]

    def _start(self, workflow: str, occurrence: datetime) -> Done:
        self._plan(workflow, occurrence)
        definition = self._sandbox.get_definition(workflow)
        instance = start_scheduled(self._sandbox, definition, *key_and_metadata(occurrence))
        self._listeners[workflow](instance.uuid)
        return Done("schedule", instance.uuid)

    def _plan(self, workflow: str, after: datetime) -> None:
        schedule = self._sandbox.get_definition(workflow).schedule
        self._occurrences.pop(workflow, None)
        if schedule is not None and (coming := first_after(schedule, after)) is not None:
            self._occurrences[workflow] = coming

    def _endless(self, work: Work, uuid: str) -> WorkflowError:
        instance, (what, advice) = self._sandbox.get_instance(uuid), _LOOPS[work]
        assert instance is not None
        return WorkflowError(
            f"An instance's {what} {_MOST_AT_ONCE} times with no time passing, "
            f"and it is due again in state {quote(instance.current_state)}. {advice}"
        )
