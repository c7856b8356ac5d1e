"""What an event's guard would say now, for whoever is about to send it."""

from statedeck.definition import Definition, Transition
from statedeck.records import Instance
from statedeck.runtime import Runtime
from statedeck.runtime.preview import Verdict, guard_verdict


def preview_guard(runtime: Runtime, definition: Definition, instance: Instance, event: Transition) -> Verdict:
    return guard_verdict(runtime.services, definition, instance, event)
