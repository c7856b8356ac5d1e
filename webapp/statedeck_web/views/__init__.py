"""The pages, one module each."""

from statedeck_web.views import (
    designer,
    draft_changes,
    expiring,
    health,
    home,
    importing,
    instance,
    instances,
    start,
    versions,
    workflow,
)

_MODULES = (
    home,
    workflow,
    versions,
    designer,
    draft_changes,
    importing,
    start,
    instances,
    instance,
    expiring,
    health,
)
BLUEPRINTS = tuple(module.pages for module in _MODULES)
