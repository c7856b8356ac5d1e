"""Warnings about what a definition needs from this deployment, which may still come before it is run."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

from statedeck.commands import CommandType, Deployment
from statedeck.definition import CommandConfig, Definition, Finding, Source, ValidationResult, inspect_source
from statedeck.definition.durable_warnings import config_findings
from statedeck.runtime import Runtime
from statedeck.text import name_fault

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
    deployment = Deployment(runtime.options.http, cache(lambda: {definition.name, *workflow_names(runtime)}))

    def of_command(config: CommandConfig) -> Iterator[Finding]:
        yield from config.unmet_needs(deployment) if isinstance(config, CommandType) else ()

    faulty = {error.location for error in errors}
    findings = chain(_of_version(runtime, definition), config_findings(definition, errors, of_command))
    return list(islice((each for each in findings if each.location not in faulty), _MOST_WARNINGS))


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
