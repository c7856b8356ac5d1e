"""Probes for a load balancer or an orchestrator."""

from flask import Blueprint, Response

from statedeck import WorkflowError
from statedeck.operations.monitor.health import check_database
from statedeck_web.access import requires
from statedeck_web.errors import log_if_fault
from statedeck_web.mount import current_runtime
from statedeck_web.rendering import json_response

pages = Blueprint("health", __name__)


@pages.get("/healthz")
@requires("public")
def alive() -> Response:
    return json_response({"status": "ok"})


@pages.get("/readyz")
@requires("public")
def ready() -> Response:
    try:
        check_database(current_runtime())
    except WorkflowError as error:
        log_if_fault(error)
        return json_response({"status": "unavailable"}, 503)
    return json_response({"status": "ok"})
