"""The pages, one module each."""

from importlib import import_module

_MODULES = (
    *("home", "workflow", "versions", "designer", "draft_changes", "importing", "simulator", "impact"),
    *("start", "instances", "instance", "expiring", "attention", "batches", "migration", "audit"),
    *("termination", "tokens", "schedule", "health", "metrics"),
)
BLUEPRINTS = tuple(import_module(f"{__name__}.{name}").pages for name in _MODULES)
