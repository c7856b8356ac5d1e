"""Validates and loads a definition, whichever form it arrives in."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from statedeck import limits
from statedeck.data import NotJsonError, encode, json_faults, snapshot
from statedeck.definition.data_flow import with_better_advice
from statedeck.definition.durable_warnings import durable_warnings
from statedeck.definition.graph_warnings import graph_warnings
from statedeck.definition.loops import loop_errors
from statedeck.definition.model import Definition
from statedeck.definition.publishing import publishing_findings
from statedeck.definition.reading import read_file
from statedeck.definition.shape import ShapeCheck
from statedeck.definition.source import TOO_LARGE, Source
from statedeck.errors import WorkflowDefinitionError
from statedeck.findings import Finding, ValidationResult
from statedeck.text import quote

DefinitionInput = Mapping[str, Any] | Definition | Source | str | os.PathLike[str]
"""A document, a loaded definition, text that has been read, or the path of a JSON or YAML file."""

_MOST_JSON_FAULTS = 100


class Inspection(NamedTuple):
    """The findings, and as much of the definition as is sound. Only a valid one may run."""

    result: ValidationResult
    sound_part: Definition | None


def validate(
    definition: DefinitionInput,
    known_commands: Collection[str] | None = None,
    known_guards: Collection[str] | None = None,
) -> ValidationResult:
    """Reports every warning, and every error that would keep it from being published as a new version.

    Handler names are checked only against the sets given.
    """
    return inspect_source(_as_source(definition), known_commands, known_guards).result


def load_definition(
    definition: DefinitionInput,
    known_commands: Collection[str] | None = None,
    known_guards: Collection[str] | None = None,
) -> Definition:
    """An independent Definition that can run, or WorkflowDefinitionError listing every error.

    It loads whatever any release has stored. A new version must also pass `check_publishable`.
    """
    source = _as_source(definition)
    errors, sound_part = _check(source, known_commands, known_guards)
    if errors or source.errors:
        name = sound_part.name if sound_part and sound_part.name else None
        raise _refusal(name, source.errors + [source.locate(error) for error in errors])
    if sound_part and sound_part.to_dict() == source.data:  # As it nearly always is. It is slow to build.
        return replace(sound_part, source=encode(source.data).decode(), yaml_text=source.yaml_text)
    return Definition.from_valid(source.data, source.yaml_text)


def check_publishable(definition: Definition) -> None:
    """Raises WorkflowDefinitionError if a definition that can run must still not become a new version."""
    if errors := publishing_findings(definition).errors:
        raise _refusal(definition.name, errors)


def _refusal(name: str | None, errors: list[Finding]) -> WorkflowDefinitionError:
    subject = f"Workflow {quote(name)}" if name else "The definition"
    listing = "".join(f"\n- {error}" for error in errors)
    return WorkflowDefinitionError(name, f"{subject} is not valid:{listing}", errors)


def inspect_source(
    source: Source, known_commands: Collection[str] | None = None, known_guards: Collection[str] | None = None
) -> Inspection:
    errors, sound_part = _check(source, known_commands, known_guards)
    warnings = []
    if sound_part is not None:
        stricter = publishing_findings(sound_part, errors)
        warnings = (
            graph_warnings(sound_part, errors) + durable_warnings(sound_part, errors) + stricter.warnings
        )
        errors += stricter.errors
    errors = source.errors + [source.locate(error) for error in errors]
    return Inspection(ValidationResult(errors, [source.locate(warning) for warning in warnings]), sound_part)


def _check(
    source: Source, known_commands: Collection[str] | None, known_guards: Collection[str] | None
) -> tuple[list[Finding], Definition | None]:
    """What keeps the source's data from running, and its sound part."""
    if not source.readable:
        return [], None
    not_json: list[NotJsonError] = []
    try:
        if len(snapshot(source.data)[0]) > limits.DEFINITION_BYTES:
            return [Finding((), TOO_LARGE)], None
    except NotJsonError as error:
        not_json = json_faults(source.data, _MOST_JSON_FAULTS) or [error]

    shape = ShapeCheck(known_commands, known_guards, is_json=not not_json)
    sound = shape.root(source.data)
    errors, sound_part = shape.errors, None
    reported = {error.location for error in errors}
    faults = {each.location: each.fault for each in not_json if each.location not in reported}
    errors += [Finding(location, f"This {fault}.") for location, fault in faults.items()]
    if "states" in sound:
        sound_part = Definition.from_valid({"name": "", "initialState": "", **sound})
        errors = errors if not_json else with_better_advice(errors, sound_part, source.data)
        errors += loop_errors(sound_part)
    return errors, sound_part


def _as_source(definition: DefinitionInput) -> Source:
    if isinstance(definition, Source):
        return definition
    if isinstance(definition, Definition):
        return Source(definition.to_dict(), yaml_text=definition.yaml_text)
    if isinstance(definition, str | os.PathLike):
        return read_file(definition)
    return Source(dict(definition) if isinstance(definition, Mapping) else definition)
