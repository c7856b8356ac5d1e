"""Warnings about what a definition needs from this deployment, which may still come before it is run."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from statedeck.definition import (
    Definition,
    Finding,
    HttpCall,
    Source,
    Start,
    ValidationResult,
    inspect_source,
)
from statedeck.definition.durable_warnings import placed_commands
from statedeck.runtime import Runtime
from statedeck.runtime.http import HttpSettings
from statedeck.runtime.http.secrets import CallFault
from statedeck.text import Location, name_fault, nearest, quote

# Each suggestion compares against every workflow's name.
_MOST_WARNINGS = 50


def workflow_names(runtime: Runtime) -> list[str]:
    return sorted({*runtime.store.list_versions(), *(each.name for each in runtime.catalog.registered)})


def validate_here(runtime: Runtime, source: Source) -> ValidationResult:
    """What `Runtime.validate` finds, and the warnings that take this deployment's database and settings."""
    result, sound_part = inspect_source(source, runtime.handlers.commands, runtime.handlers.guards)
    needs = unmet_needs(runtime, sound_part, result.errors) if sound_part else []
    return ValidationResult(result.errors, [*result.warnings, *map(source.locate, needs)])


def unmet_needs(runtime: Runtime, definition: Definition, errors: Sequence[Finding]) -> list[Finding]:
    commands = list(placed_commands(definition, errors))
    faulty = {error.location for error in errors}
    workflows = (
        {definition.name, *workflow_names(runtime)} if any(ref.start for _, ref in commands) else set()
    )

    def findings() -> Iterator[Finding]:
        yield from _of_version(runtime, definition)
        for at, command in commands:
            if command.start is not None:
                yield from _of_start(command.start, (*at, "start"), workflows)
            if command.http is not None:
                yield from _of_call(command.http, (*at, "http"), runtime.options.http)

    return list(islice((each for each in findings() if each.location not in faulty), _MOST_WARNINGS))


def _of_version(runtime: Runtime, definition: Definition) -> Iterator[Finding]:
    """An export carries its version, so an older one cannot be published as it is."""
    latest = None if name_fault(definition.name) else runtime.store.current_version(definition.name)
    if latest is None or definition.version >= latest or "version" not in definition.to_dict():
        return
    if not runtime.catalog.version(definition.name, latest).same_rules_as(definition):
        message = (
            f"This is version {definition.version}, but version {latest} is the current one. "
            f'To make these rules current, remove "version": they are then published as version {latest + 1}.'
        )
        yield Finding(("version",), message, code="older-version")


def _of_call(call: HttpCall, at: Location, settings: HttpSettings) -> Iterator[Finding]:
    if not call.host:  # Its URL has an error.
        return
    place = (*at, "url")
    try:
        origin, _ = settings.allowed(str(call.url.parts[0]))
        for name, value in call.headers:
            place = (*at, "headers", name)
            for secret in value.secrets:
                settings.secrets.value_for(secret.name, origin)
    except CallFault as fault:
        yield Finding(place, f"This call would be refused: {fault}", code="refused-call")


def _of_start(start: Start, at: Location, workflows: Collection[str]) -> Iterator[Finding]:
    if start.workflow not in workflows:
        meant = nearest(start.workflow, workflows)
        advice = f"Did you mean {quote(meant)}?" if meant else "Publish it before this command runs."
        message = f"No workflow named {quote(start.workflow)} is published. {advice}"
        yield Finding((*at, "workflow"), message, code="unknown-workflow", suggestion=meant)
