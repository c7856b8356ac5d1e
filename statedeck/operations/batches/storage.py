"""Reads and writes batches. An item and the totals that count it always commit together."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, select

from statedeck import limits
from statedeck.data import JsonObject
from statedeck.operations import audit
from statedeck.operations.batches.model import (
    UNDER_WAY,
    WITHHELD,
    Batch,
    Forecast,
    Item,
    LogEntry,
    Migrate,
    Reason,
    Result,
    UnknownBatchError,
)
from statedeck.operations.querying.database import one_of, sql_store
from statedeck.runtime import Runtime
from statedeck.store.blocks import block
from statedeck.store.schema.batches import batches, items
from statedeck.store.sql import SqlStore
from statedeck.text import quote

PAGE_SIZE = 50
CHUNK = 500

_ITEM_COLUMNS = ("position", "uuid", "business_key", "state", "version", "forecast", "result", "detail")
_LOCK_BATCH = select(batches.c.record).where(batches.c.id == bindparam("number")).with_for_update()
_SAVE_BATCH = batches.update().where(batches.c.id == bindparam("number"))
_SAVE_ITEM = items.update().where(items.c.batch_id == bindparam("of"), items.c.position == bindparam("at"))
_decode = msgspec.json.Decoder(Batch).decode


def get_batch(runtime: Runtime, batch_id: int | str) -> Batch:
    text = str(batch_id)
    is_number = text.isascii() and text.isdigit() and len(text) <= 15
    if not (found := _batches(runtime, "id = ?", int(text)) if is_number else []):
        raise UnknownBatchError(f"There is no batch {quote(text)}.")
    return found[0]


class BatchPage(NamedTuple):
    batches: list[Batch]
    next_cursor: int | None


def list_batches(runtime: Runtime, cursor: int | None = None, limit: int = PAGE_SIZE) -> BatchPage:
    """Newest first."""
    found = _batches(runtime, "id < ? ORDER BY id DESC LIMIT ?", cursor or limits.INTEGER, limit + 1)
    return BatchPage(found[:limit], found[limit - 1].id if len(found) > limit else None)


def needing_a_worker(runtime: Runtime) -> list[int]:
    query = "SELECT id FROM statedeck_batches WHERE needs_worker = ? ORDER BY id"
    return [number for (number,) in sql_store(runtime).read(query, True)]


def awaited_handlers(store: SqlStore, batch_id: int) -> list[str]:
    """Those that a worker lacked, if nothing else is left to do meanwhile."""
    ((record,),) = store.read("SELECT record FROM statedeck_batches WHERE id = ?", batch_id)
    batch = _decode(record)
    return batch.missing_handlers if batch.status in ("previewing", *UNDER_WAY) and not batch.withheld else []


def _batches(runtime: Runtime, condition: str, *values: object) -> list[Batch]:
    rows = sql_store(runtime).read(f"SELECT record FROM statedeck_batches WHERE {condition}", *values)
    return [_decode(record) for (record,) in rows]


def find_items(
    runtime: Runtime,
    batch_id: int,
    *,
    result: Result | None = None,
    forecast: Forecast | None = None,
    after: int = 0,
    limit: int = CHUNK,
) -> list[Item]:
    """In the order of the freeze, from the position past `after`."""
    wanted = {"result = ?": result, "forecast = ?": forecast}
    if result and forecast:  # The empty string keeps the planner on the index of forecasts.
        wanted = {"result || '' = ?": result, "forecast = ?": forecast}
    given = {test: value for test, value in wanted.items() if value}
    conditions = " AND ".join(["batch_id = ?", "position > ?", *given])
    return items_where(
        runtime, f"{conditions} ORDER BY position LIMIT ?", batch_id, after, *given.values(), limit
    )


def page_of_items(
    runtime: Runtime,
    batch_id: int,
    *,
    result: Result | None,
    forecast: Forecast | None,
    cursor: int,
    limit: int = PAGE_SIZE,
) -> tuple[list[Item], int | None]:
    """With the cursor of the next page, if there is one."""
    found = find_items(runtime, batch_id, result=result, forecast=forecast, after=cursor, limit=limit + 1)
    return found[:limit], found[limit - 1].position if len(found) > limit else None


def items_where(runtime: Runtime, condition: str, *values: object) -> list[Item]:
    query = f"SELECT {', '.join(_ITEM_COLUMNS)} FROM statedeck_batch_items WHERE {condition}"
    return [Item(*row) for row in sql_store(runtime).read(query, *values)]


def iter_items(
    runtime: Runtime, batch_id: int, *, result: Result | None = None, forecast: Forecast | None = None
) -> Iterator[Item]:
    after = 0
    while chunk := find_items(runtime, batch_id, result=result, forecast=forecast, after=after):
        yield from chunk
        after = chunk[-1].position


class Edit:
    """A batch under its row's lock. It is saved when the block that gave it ends."""

    def __init__(self, runtime: Runtime, connection: Connection, batch: Batch) -> None:
        self.batch = batch
        self._runtime = runtime
        self._connection = connection

    def log(
        self,
        action: str,
        actor: str | None = None,
        reason: Reason | None = None,
        detail: JsonObject | None = None,
        expected: Collection[str] = (),
    ) -> None:
        """Notes an action on the batch's own page and in the audit log.

        `expected` stands in for the batch's workflows until it has been frozen.
        """
        batch, shown = self.batch, reason.text if reason else None
        if reason and not reason.is_checked:
            batch.withheld[batch.revision], batch.searched_up_to, shown = reason.text, 0, WITHHELD
        usual = batch.reason if action in ("try", "run", "resume") else None
        self.audit(action, actor, shown or usual, detail or {}, expected)
        batch.log.append(LogEntry(action, self._runtime.now(), actor, shown, detail or {}))

    def audit(
        self,
        action: str,
        actor: str | None,
        reason: str | None,
        detail: JsonObject,
        expected: Collection[str] = (),
    ) -> None:
        batch = self.batch
        workflows = {place.workflow_name for place in batch.places} or set(expected)
        if isinstance(batch.plan, Migrate):
            workflows = {batch.plan.workflow}
        elif named := (batch.selection.search or {}).get("workflow"):
            workflows = {named}
        audit.record(
            self._runtime,
            f"batch-{action}",
            detail,
            actor=actor,
            reason=reason,
            workflow_name=workflows.pop() if len(workflows) == 1 else None,
            batch_id=str(batch.id),
        )

    def add(self, new: Sequence[Item]) -> None:
        """Appends items, and gives them their positions."""
        batch, rows = self.batch, []
        for item in new:
            batch.total += 1
            batch.forecasts[item.forecast] += 1
            batch.results[item.result] += 1
            rows.append(dict(zip(_ITEM_COLUMNS, item, strict=True), batch_id=batch.id, position=batch.total))
        if rows:
            self._connection.execute(items.insert(), rows)

    def update(self, changed: Sequence[Item]) -> list[Item]:
        """Stores forecasts and results, and returns those stored: an item's first result is its last."""
        if not changed:
            return []
        batch, positions = self.batch, [item.position for item in changed]
        # Padded to a few lengths, because each connection keeps every statement that it has compiled.
        positions += [0] * (-len(positions) % 50)
        condition = f"batch_id = ? AND {one_of('position', positions)}"
        found = items_where(self._runtime, condition, batch.id, *positions)
        before = {item.position: item for item in found if item.result == "pending"}
        stored = [item for item in changed if item.position in before]
        rows = []
        for item in stored:
            batch.forecasts[before[item.position].forecast] -= 1
            batch.forecasts[item.forecast] += 1
            batch.results["pending"] -= 1
            batch.results[item.result] += 1
            rows.append(dict(zip(_ITEM_COLUMNS[4:], item[4:], strict=True), of=batch.id, at=item.position))
        if rows:
            self._connection.execute(_SAVE_ITEM, rows)
        return stored

    def save(self) -> None:
        record = msgspec.json.encode(self.batch).decode()
        row = {"number": self.batch.id, "needs_worker": self.batch.needs_worker, "record": record}
        self._connection.execute(_SAVE_BATCH, row)


@block
def editing(runtime: Runtime, batch_id: int) -> Iterator[Edit]:
    with sql_store(runtime).writing() as connection:
        edit = Edit(runtime, connection, _decode(connection.scalars(_LOCK_BATCH, {"number": batch_id}).one()))
        yield edit
        edit.save()


def insert(
    runtime: Runtime,
    batch: Batch,
    key: str | None,
    actor: str | None,
    reason: Reason,
    detail: JsonObject,
    workflows: Collection[str],
) -> Batch:
    """Numbers and stores a new batch or, if `key` has been used, returns the one that it made."""
    with sql_store(runtime).writing(lock="The list of batches") as connection:
        if key is not None and (earlier := _batches(runtime, "idempotency_key = ?", key)):
            return earlier[0]
        row = {"idempotency_key": key, "needs_worker": True, "record": ""}
        batch.id = connection.scalars(batches.insert().returning(batches.c.id), row).one()
        edit = Edit(runtime, connection, batch)
        batch.reason = reason.text if reason.is_checked else WITHHELD
        edit.log("create", actor, reason, detail, workflows)
        edit.save()
    return batch


def holding(runtime: Runtime, batch_id: int) -> AbstractContextManager[bool]:
    """Gives whether the caller now has the batch to itself, be it a worker, a request or a command."""
    return sql_store(runtime).holding(f"Batch {batch_id}")
