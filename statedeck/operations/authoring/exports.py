"""A definition as a file to take away."""

from typing import NamedTuple

from statedeck import diagram
from statedeck.definition import Definition
from statedeck.formats import rewrite_yaml, to_json, to_mermaid, to_yaml


class FileFormat(NamedTuple):
    label: str
    suffix: str
    media_type: str


WRITERS = {"json": to_json, "yaml": to_yaml}
FORMATS = {
    "json": FileFormat("JSON", "json", "application/json"),
    "yaml": FileFormat("YAML", "yaml", "application/yaml"),
    "mermaid": FileFormat("Mermaid", "mmd", "text/plain"),
    **{name: FileFormat(name.upper(), name, media_type) for name, media_type in diagram.FORMATS.items()},
}


def export(definition: Definition, file_format: str, view: diagram.View) -> bytes:
    if file_format == "yaml" and definition.yaml_text:
        return rewrite_yaml(definition.yaml_text, definition.to_dict()).encode()
    if file_format in WRITERS:
        return WRITERS[file_format](definition.to_dict()).encode()
    if file_format == "mermaid":
        return to_mermaid(definition, view.direction, view.show_commands).encode()
    return diagram.export(definition, file_format, view)
