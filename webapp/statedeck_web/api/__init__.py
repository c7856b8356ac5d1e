"""The JSON API. Importing a module of routes adds them to `routes`, and to the OpenAPI document."""

from statedeck_web.api import definitions, drafts, instances, openapi
from statedeck_web.api.routing import routes

__all__ = ["definitions", "drafts", "instances", "openapi", "routes"]
