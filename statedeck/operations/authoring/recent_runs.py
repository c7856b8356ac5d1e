"""A workflow's latest instances, replayed on a definition."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, func, select

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.definition import Definition
from statedeck.errors import WorkflowInstanceNotFoundError
from statedeck.operations.querying.database import sql_store
from statedeck.operations.querying.selecting import fetch
from statedeck.operations.search.downloads import Format, csv_pieces, json_pieces
from statedeck.records import Record
from statedeck.replay import Discrepancy, Replay, Verdict, overall_verdict, replay
from statedeck.replay.records import export_record
from statedeck.runtime import Runtime
from statedeck.store.schema import core

RECENT_RUNS = 1_000
# A run past either of these is left out, so that one history cannot take the server's memory.
MOST_STEPS, MOST_BYTES = 5_000, 16 * limits.MEGABYTE
REPLAY_SECONDS, DOWNLOAD_SECONDS, SECONDS_PER_RUN = 10.0, 60.0, 2.0
TOO_LONG, NO_TIME = "Its history is too long.", "There was no time to replay it."
_EXAMPLES = 3
_COLUMNS = ("uuid", "key", "verdict", "step", "state", "event", "message")


_LATEST = (
    select(*core.instances.c["uuid", "business_key"])
    .where(core.instances.c.workflow_name == bindparam("workflow"))
    .order_by(core.instances.c.id.desc())
    .limit(bindparam("limit"))
)
_STEP_SIZES = (
    select(func.length(core.history.c.record).label("size"))
    .where(core.history.c.instance_uuid == bindparam("uuid"))
    .limit(bindparam("limit"))
    .subquery()
)
_HISTORY_SIZE = select(func.count(), func.sum(_STEP_SIZES.c.size))


class Example(Record, frozen=True):
    uuid: str
    key: str | None


class Group(Record, frozen=True):
    """The runs that have the same first discrepancy. `examples` are the first few of `instances`."""

    verdict: Verdict
    message: str
    runs: int
    examples: list[Example]
    instances: list[Example]


class Replays(Record, frozen=True):
    """Of the `recent` runs, those not `replayed` were `too_long`, or the time was up.

    `verdict` is "matched" only if every one of them was replayed and matched.
    """

    verdict: Verdict
    recent: int
    replayed: int
    too_long: int
    matched: int
    differ: int
    cannot_tell: int
    groups: list[Group]


class RecentRun(NamedTuple):
    """Without a `result`, `left_out` says why."""

    instance: Example
    result: Replay | None
    left_out: str = ""

    @property
    def verdict(self) -> Verdict | Literal["not-replayed"]:
        return self.result.verdict if self.result else "not-replayed"


def recent_instances(runtime: Runtime, workflow_name: str, limit: int) -> list[Example]:
    """Last started first."""
    rows = fetch(sql_store(runtime), _LATEST, workflow=workflow_name, limit=limit)
    return [Example(uuid, key) for uuid, key in rows]


def replay_each(
    runtime: Runtime, instances: Iterable[Example], definition: Definition | None, **options: Any
) -> Iterator[RecentRun]:
    """Holds one record at a time. `options` are those of `replay`."""
    for instance in instances:
        ((steps, size),) = fetch(sql_store(runtime), _HISTORY_SIZE, uuid=instance.uuid, limit=MOST_STEPS + 1)
        if steps > MOST_STEPS or (size or 0) > MOST_BYTES:
            yield RecentRun(instance, None, TOO_LONG)
            continue
        try:
            record = export_record(runtime, instance.uuid)
        except WorkflowInstanceNotFoundError:  # It was deleted meanwhile.
            continue
        yield RecentRun(instance, replay(record, definition, **options))


def _replay_recent(runtime: Runtime, definition: Definition, seconds: float) -> Iterator[RecentRun]:
    stop_at = time.monotonic() + seconds
    instances = iter(recent_instances(runtime, definition.name, RECENT_RUNS))
    for run in replay_each(runtime, instances, definition, seconds=SECONDS_PER_RUN):
        yield run
        if time.monotonic() > stop_at:
            break
    yield from (RecentRun(instance, None, NO_TIME) for instance in instances)


def first_discrepancy(result: Replay) -> Discrepancy:
    """The first certain one, if there is any."""
    return min(result.discrepancies, key=lambda each: each.kind == "cannot-tell")


def summarize_replays(runtime: Runtime, definition: Definition) -> Replays:
    verdicts: list[str] = []
    alike: dict[tuple[Verdict, str], list[Example]] = {}
    too_long = 0
    for run in _replay_recent(runtime, definition, REPLAY_SECONDS):
        verdicts.append(run.verdict)
        too_long += run.left_out == TOO_LONG
        if (result := run.result) and not result.matched:
            alike.setdefault((result.verdict, first_discrepancy(result).message), []).append(run.instance)
    groups = [Group(*key, len(runs), runs[:_EXAMPLES], runs) for key, runs in alike.items()]
    groups.sort(key=lambda group: (group.verdict != "differs", -group.runs))
    counts = [verdicts.count(each) for each in ("matched", "differs", "cannot-tell")]
    matched, differ, cannot_tell = counts
    verdict = overall_verdict(verdicts)
    return Replays(verdict, len(verdicts), sum(counts), too_long, matched, differ, cannot_tell, groups)


def download_unmatched(runtime: Runtime, definition: Definition, file_format: Format) -> Iterator[bytes]:
    """Every recent run that is not known to be the same, with its first discrepancy."""
    runs = _replay_recent(runtime, definition, DOWNLOAD_SECONDS)
    documents = (_document(run) for run in runs if run.verdict != "matched")
    if file_format == "json":
        return json_pieces(documents)
    return csv_pieces(_COLUMNS, (document.values() for document in documents))


def _document(run: RecentRun) -> JsonObject:
    first = run.result and first_discrepancy(run.result)
    where = (first.step, first.state, first.event, first.message) if first else (None,) * 3 + (run.left_out,)
    return dict(zip(_COLUMNS, (run.instance.uuid, run.instance.key, run.verdict, *where), strict=True))
