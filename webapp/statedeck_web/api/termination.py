"""The route that terminates an instance."""

from statedeck.data import JsonObject
from statedeck.operations.instances.terminating import terminate_instance as terminate
from statedeck.operations.reporting.documents import InstanceDocument, to_document
from statedeck_web.access import caller
from statedeck_web.api.routing import route
from statedeck_web.api.shapes import Count, Why
from statedeck_web.mount import current_runtime


class Terminating(Why):
    expected_version: Count | None = None


@route("POST", "/workflows/{uuid}/terminate", "operator", InstanceDocument, 201)
def terminate_instance(uuid: str, body: Terminating) -> JsonObject:
    """End an instance for good, in the state that it is in"""
    runtime = current_runtime()
    instance = terminate(
        runtime, uuid, principal=caller(), reason=body.reason, expected_version=body.expected_version
    )
    return to_document(runtime, instance)
