"""Definitions in other notations."""

from statedeck.formats.mermaid_export import to_mermaid

__all__ = ["to_mermaid"]
