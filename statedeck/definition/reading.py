"""Reads a definition from a file or from text, in whichever syntax it is."""

import os
from pathlib import Path

from statedeck import limits
from statedeck.definition.source import EMPTY_TEXT, TOO_LARGE, Source, Syntax, decoded, read_json, syntax_of
from statedeck.text import quote

_SYNTAX_OF_SUFFIX: dict[str, Syntax] = {".json": "json", ".yaml": "yaml", ".yml": "yaml"}


def read_file(path: str | os.PathLike[str]) -> Source:
    content = file_content(path)
    return content if isinstance(content, Source) else read_text(content, syntax_of_file(path))


def file_content(path: str | os.PathLike[str]) -> bytes | Source:
    """Enough to tell whether it is too large, or else why it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limits.DEFINITION_BYTES + 1)
    except OSError as error:
        return Source.unreadable(f"Cannot read {quote(path)}: {error.strerror}.")
    except ValueError:
        return Source.unreadable(f"Cannot read {quote(path)}: no file can have this name.")


def syntax_of_file(path: str | os.PathLike[str]) -> Syntax | None:
    return _SYNTAX_OF_SUFFIX.get(Path(path).suffix.lower())


def read_text(content: str | bytes, syntax: Syntax | None = None) -> Source:
    """Reads a definition. With no `syntax`, text that opens with a bracket is JSON and the rest is YAML."""
    encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(encoded) > limits.DEFINITION_BYTES:
        return Source.unreadable(TOO_LARGE)
    text = decoded(encoded)
    if isinstance(text, Source):
        return text
    if not text.strip():
        return Source.unreadable(EMPTY_TEXT)
    if (syntax or syntax_of(text)) == "json":
        return read_json(text)
    from statedeck.definition.yaml_source import read_yaml  # Importing PyYAML would slow every start.

    return read_yaml(text)
