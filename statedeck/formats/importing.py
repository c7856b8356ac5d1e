"""Tells which format a text is in, and reads it."""

import json
import re
from pathlib import PureWindowsPath
from typing import NamedTuple, NoReturn

from statedeck import limits
from statedeck.data import JsonObject, NotJsonError, snapshot
from statedeck.definition import Finding, Source, read_text
from statedeck.definition.source import TOO_LARGE
from statedeck.formats.building import build
from statedeck.formats.chart import Chart, check_size, refuse, refuse_for
from statedeck.formats.mermaid import read_mermaid
from statedeck.formats.mermaid_syntax import is_mermaid, other_diagram
from statedeck.formats.xstate import is_xstate, read_xstate
from statedeck.text import describe_type, quote

_FORMATS = "JSON, YAML, a Mermaid state diagram, XState (as JSON, JavaScript or TypeScript) or SCXML"
_MERMAID_SUFFIXES = (".mmd", ".mermaid", ".md", ".markdown")
_CODE_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_STATES_KEY = re.compile(r"""^["']?states["']? *:""", re.MULTILINE)
# As text is copied from a chat or a page. The line breaks stay, so that line numbers still match.
_ALL_IN_A_FENCE = re.compile(
    r"(\s*+)```(?:json|ya?ml|xml|scxml|[jt]sx?|javascript|typescript)? *+(\r?\n(?:(?!```).)*+)```", re.DOTALL
)
_STATEMENT = re.compile(
    r"^(?:(?:import|export|const|let|var|function) +[^\s:]|module\.exports\b)", re.MULTILINE
)
_MACHINE_CALL = re.compile(r"\b(?:create)?Machine *[(<]")
_UNQUOTED_STATES = re.compile(r"""(?<![\w"])'?states'? *:""")
_BPMN = re.compile(r"""xmlns(?::[\w.-]{1,40})? *= *["']https?://www\.omg\.org/spec/BPMN/""")


class Imported(NamedTuple):
    """`document` may be invalid. `report` says what was left out or changed, by the source's lines.

    Changes of behaviour come first in it.
    """

    document: JsonObject
    format_name: str
    report: list[Finding]


def import_definition(content: str | bytes, filename: str | None = None) -> Imported:
    """Reads any supported format, or raises WorkflowDefinitionError with the place and the cause."""
    encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(encoded) > limits.DEFINITION_BYTES:
        refuse(TOO_LARGE)
    path = PureWindowsPath(filename or "")  # This kind splits at either slash.
    suffix, name = path.suffix.lower(), path.stem or "imported"
    # Good enough to tell the format by. Each reader is stricter.
    text = encoded.decode(json.detect_encoding(encoded), errors="replace")
    if _ALL_IN_A_FENCE.fullmatch(text.rstrip()):
        content = text = _ALL_IN_A_FENCE.sub(r"\1\2", _utf8(encoded).rstrip())
        encoded = text.encode()
    opening = text.lstrip()[:1]

    if suffix in _CODE_SUFFIXES and not _is_json(text):
        return _from_code(_utf8(encoded), name)
    if opening not in ("{", "[") and is_mermaid(text) and not _is_data(text, suffix) and "<scxml" not in text:
        return _built(read_mermaid(_utf8(encoded)), "Mermaid", name)
    if opening == "<" and _BPMN.search(text) and "<scxml" not in text:
        refuse(f"This is a BPMN process, which cannot be imported. Import {_FORMATS}.", (1, 1))
    if opening == "<" and suffix not in _MERMAID_SUFFIXES:
        from statedeck.formats.scxml import read_scxml  # Importing the XML parser would slow every start.

        return _built(read_scxml(content), "SCXML", name)

    if suffix not in (".yaml", ".yml") and _is_code(text):
        return _from_code(_utf8(encoded), name)

    is_yaml = suffix in (".yaml", ".yml") or opening not in ("{", "[", "/")
    source = read_text(content, "yaml" if is_yaml else "json")
    if not isinstance(source.data, dict):
        _refuse_other(text, suffix, source)
    if source.errors:
        refuse_for(source.errors)
    document = _checked(source.data, source)
    if is_xstate(document):
        return _built(read_xstate(source), "XState", name)
    return Imported(document, "YAML" if is_yaml else "JSON", [])


def _is_data(text: str, suffix: str) -> bool:
    """A YAML definition may quote a diagram in a description."""
    return suffix not in _MERMAID_SUFFIXES and bool(_STATES_KEY.search(text))


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[")) and read_text(text, "json").readable


def _is_code(text: str) -> bool:
    """A description in a definition may quote code, and faulty JSON is better told that it is."""
    if text.lstrip().startswith("{") or (text.lstrip().startswith("/") and not _MACHINE_CALL.search(text)):
        return bool(_UNQUOTED_STATES.search(text)) and "initialState" not in text and not _is_json(text)
    return bool(_STATEMENT.search(text) or (_MACHINE_CALL.search(text) and not _STATES_KEY.search(text)))


def _from_code(text: str, name: str) -> Imported:
    from statedeck.formats.xstate_source import read_xstate_source  # Its parser would slow every start.

    return _built(read_xstate_source(text), "XState", name)


def _utf8(encoded: bytes) -> str:
    try:
        return encoded.decode("utf-8-sig")
    except UnicodeDecodeError:
        refuse_for(read_text(encoded).errors)


def _refuse_other(text: str, suffix: str, source: Source) -> NoReturn:
    if kind := other_diagram(text):
        refuse(f"This is a Mermaid {quote(kind)}. Only a state diagram can be imported.")
    if text.strip() and (suffix in _MERMAID_SUFFIXES or (source.readable and "-->" in text)):
        refuse('A Mermaid state diagram starts with "stateDiagram-v2", and this has no such line.')
    if source.errors:
        refuse_for(source.errors)
    refuse(f"This is {describe_type(source.data)}, not a workflow. Import {_FORMATS}.", (1, 1))


def _built(chart: Chart, format_name: str, fallback_name: str) -> Imported:
    return Imported(_checked(build(chart, fallback_name), Source()), format_name, chart.report())


def _checked(data: JsonObject, source: Source) -> JsonObject:
    """A copy in which no two places share a value, as they do after a YAML alias or a repeated transition."""
    try:
        encoded, document = snapshot(data)
    except NotJsonError as error:
        refuse_for([source.locate(Finding(error.location, f"This {error.fault}."))])
    if len(encoded) > limits.DEFINITION_BYTES:
        refuse(TOO_LARGE)
    if isinstance(states := document.get("states"), dict):
        check_size(len(states), 0, None)
    return document
