"""An HTTP request as plain JSON, which a replay compares, a scenario expects and the simulator shows."""

from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import parse_qs

from statedeck.data import JsonObject, decode
from statedeck.definition import HttpCall

if TYPE_CHECKING:
    import httpx


class MadeRequest(NamedTuple):
    """One that a simulation made. `unmasked` is only ever compared."""

    instance_uuid: str
    command: str
    unmasked: JsonObject
    masked: JsonObject


def describe_request(request: "httpx.Request", call: HttpCall) -> JsonObject:
    """Of the headers, only those that the definition writes. It is yet to be masked.

    The query and a form are given by field, so that a secret among them is known by its key.
    """
    described: JsonObject = {"method": request.method, "url": str(request.url.copy_with(query=None))}
    if request.url.query:
        described["query"] = _fields(request.url.query.decode())
    if call.headers:
        described["headers"] = {name.title(): request.headers[name] for name, _ in call.headers}
    if call.has_json:
        described["body"] = decode(request.content)
    elif call.form is not None:
        described["body"] = _fields(request.content.decode())
    elif call.text is not None:
        described["body"] = request.content.decode()
    return described


def _fields(text: str) -> dict[str, Any]:
    fields = parse_qs(text, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
