"""Definitions in other notations: import, export, and what each of them loses."""

from statedeck.formats.importing import Imported, import_definition
from statedeck.formats.mermaid_export import mermaid_losses, to_mermaid
from statedeck.formats.report import changes_behaviour
from statedeck.formats.scxml_export import scxml_losses, to_scxml
from statedeck.formats.writing import to_json, to_yaml
from statedeck.formats.xstate_export import to_xstate, xstate_losses
from statedeck.formats.yaml_rewrite import merge_yaml, rewrite_yaml

__all__ = [
    "Imported",
    "changes_behaviour",
    "import_definition",
    "merge_yaml",
    "mermaid_losses",
    "rewrite_yaml",
    "scxml_losses",
    "to_json",
    "to_mermaid",
    "to_scxml",
    "to_xstate",
    "to_yaml",
    "xstate_losses",
]
