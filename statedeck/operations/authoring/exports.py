"""A definition as a file to take away."""

from typing import NamedTuple

from statedeck import diagram, formats
from statedeck.definition import Definition, Finding


class FileFormat(NamedTuple):
    label: str
    suffix: str
    media_type: str


WRITERS = {"json": formats.to_json, "yaml": formats.to_yaml}
# Those of other tools, which cannot say all that a definition can.
NOTATIONS = {
    "mermaid": FileFormat("Mermaid", "mmd", "text/plain"),
    "xstate": FileFormat("XState JSON", "xstate.json", "application/json"),
    "scxml": FileFormat("SCXML", "scxml", "application/scxml+xml"),
}
FORMATS = {
    "json": FileFormat("JSON", "json", "application/json"),
    "yaml": FileFormat("YAML", "yaml", "application/yaml"),
    **NOTATIONS,
    **{name: FileFormat(name.upper(), name, media_type) for name, media_type in diagram.FORMATS.items()},
}


def export(definition: Definition, file_format: str, view: diagram.View) -> bytes:
    if file_format == "yaml" and definition.yaml_text:
        return formats.rewrite_yaml(definition.yaml_text, definition.to_dict()).encode()
    if file_format in WRITERS:
        return WRITERS[file_format](definition.to_dict()).encode()
    if file_format == "mermaid":
        return formats.to_mermaid(definition, view.direction, view.show_commands).encode()
    if file_format in NOTATIONS:
        return (formats.to_xstate if file_format == "xstate" else formats.to_scxml)(definition).encode()
    return diagram.export(definition, file_format, view)


def losses(definition: Definition, notation: str, show_commands: bool = False) -> list[Finding]:
    """What an export in one of NOTATIONS leaves out or changes."""
    if notation == "mermaid":
        return formats.mermaid_losses(definition, show_commands)
    return (formats.xstate_losses if notation == "xstate" else formats.scxml_losses)(definition)
