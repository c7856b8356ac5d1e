"""Batches as they leave the server. The subject is masked here; an item's text was masked before storing."""

from collections.abc import Iterator
from datetime import datetime

import msgspec

from statedeck.data import JsonObject
from statedeck.operations.batches.model import Batch, Forecast, Item, Result, Send
from statedeck.operations.batches.storage import iter_items
from statedeck.operations.search.downloads import Format, csv_pieces, json_pieces
from statedeck.runtime import Runtime

_SHOWN = (
    *("id", "plan", "selection", "reason", "status", "total", "forecasts", "results"),
    *("rate", "stopAfter", "missingHandlers", "retriedAs", "log"),
)


def batch_document(runtime: Runtime, batch: Batch) -> JsonObject:
    whole = msgspec.to_builtins(batch, builtin_types=[datetime])
    document: JsonObject = {name: whole[name] for name in _SHOWN} | {"revision": batch.revision}
    if isinstance(batch.plan, Send):
        document["plan"]["subject"] = runtime.options.masker.mask(batch.plan.subject)
    return document


def item_document(item: Item) -> JsonObject:
    return item._asdict()


def download_items(
    runtime: Runtime, batch: Batch, file_format: Format, result: Result | None, forecast: Forecast | None
) -> Iterator[bytes]:
    items = iter_items(runtime, batch.id, result=result, forecast=forecast)
    return (
        json_pieces(map(item_document, items)) if file_format == "json" else csv_pieces(Item._fields, items)
    )
