"""Everything that a search matches, as CSV or JSON, written a piece at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from statedeck.data import JsonObject, encode
from statedeck.operations.reporting.documents import format_time, instance_documents, to_json
from statedeck.operations.search import Filters, iter_instances
from statedeck.records import Instance
from statedeck.runtime import Runtime

Format = Literal["csv", "json"]

MEDIA_TYPES: dict[Format, str] = {"csv": "text/csv", "json": "application/json"}
CSV_COLUMNS = (
    "uuid",
    "key",
    "workflowName",
    "definitionVersion",
    "currentState",
    "version",
    "createdAt",
    "lastTransitionAt",
    "updatedAt",
    "expiresAt",
    "timeoutRetry",
    "metadata",
    "context",
    "activeStates",
    "timers",
    "terminated",
)

_PIECE_LENGTH = 64 * 1024
# A spreadsheet may skip leading space, and some read the full-width signs as the plain ones.
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Without this mark, Excel reads the file in the machine's own encoding.
_BYTE_ORDER_MARK = "\ufeff"


def download_instances(
    runtime: Runtime, filters: Filters, file_format: Format, *, reveal: bool = False
) -> Iterator[bytes]:
    """A mistake in the filters is refused by this call, before anything has been sent."""
    instances = iter_instances(runtime, filters, with_data=True)
    documents = (
        each for some in _groups(instances) for each in instance_documents(runtime, some, reveal=reveal)
    )
    if file_format == "json":
        return json_pieces(documents)
    return csv_pieces(CSV_COLUMNS, (map(document.get, CSV_COLUMNS) for document in documents))


def _groups(instances: Iterable[Instance]) -> Iterator[list[Instance]]:
    """Small ones share a look-up of their secrets, and large ones are not held together in memory."""
    group, size = [], 0
    for instance in instances:
        group.append(instance)
        size += len(encode(instance))
        if size >= _PIECE_LENGTH:
            yield group
            group, size = [], 0
    yield group


def csv_pieces(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Every cell is quoted, so that none is split where the separator is a semicolon."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    buffer.write(_BYTE_ORDER_MARK)
    writer.writerow(header)
    for row in rows:
        writer.writerow(map(_cell, row))
        if buffer.tell() >= _PIECE_LENGTH:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA_START.match(value) else value
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, dict | list | bool):
        return to_json(value)
    return "" if value is None else str(value)


def json_pieces(documents: Iterable[JsonObject]) -> Iterator[bytes]:
    return _in_pieces(_json_lines(documents))


def _json_lines(documents: Iterable[JsonObject]) -> Iterator[str]:
    """One array, so that a download that broke off is not valid JSON."""
    yield "["
    for number, document in enumerate(documents):
        yield f"{',' if number else ''}\n{to_json(document)}"
    yield "\n]\n"


def _in_pieces(lines: Iterable[str]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        piece += line.encode()
        if len(piece) >= _PIECE_LENGTH:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
