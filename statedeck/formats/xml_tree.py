"""Reads XML into elements that know their line. Nothing is fetched and no entity is expanded."""

import io
from dataclasses import dataclass, field
from typing import Any
from xml.sax import ContentHandler, InputSource, SAXParseException
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from statedeck import limits
from statedeck.definition.json_positions import Position
from statedeck.formats.chart import refuse


@dataclass(eq=False)
class Element:
    """`tag` is as written, except that the root's own prefix is taken off."""

    tag: str
    attributes: dict[str, str]
    at: Position
    content: list["Element | str"] = field(default_factory=list)

    @property
    def children(self) -> list["Element"]:
        return [part for part in self.content if isinstance(part, Element)]

    def inside(self) -> str:
        """The content as text, or as markup if it holds elements."""
        if self.children:
            return self._markup().strip()
        return "".join(map(str, self.content)).strip()

    def _markup(self) -> str:
        return "".join(escape(part) if isinstance(part, str) else str(part) for part in self.content)

    def __str__(self) -> str:
        attributes = "".join(f" {name}={quoteattr(value)}" for name, value in self.attributes.items())
        return f"<{self.tag}{attributes}" + (f">{self._markup()}</{self.tag}>" if self.content else "/>")


class _Builder(ContentHandler):
    def __init__(self, parser: Any, skipped_lines: int) -> None:
        super().__init__()
        self._parser = parser
        self._skipped_lines = skipped_lines
        self._prefix = ""
        self.open = [Element("", {}, (1, 1))]

    def position(self) -> Position:
        return self._parser.getLineNumber() + self._skipped_lines, (self._parser.getColumnNumber() or 0) + 1

    def startElement(self, name: str, attrs: Any) -> None:
        if len(self.open) > limits.NESTING:
            refuse(f"This is nested deeper than the limit of {limits.NESTING} levels.", self.position())
        if len(self.open) == 1:
            self._prefix = name[: name.find(":") + 1]
        attributes = {key: value for key, value in attrs.items() if key.partition(":")[0] != "xmlns"}
        element = Element(name.removeprefix(self._prefix), attributes, self.position())
        self.open[-1].content.append(element)
        self.open.append(element)

    def endElement(self, name: str) -> None:
        self.open.pop()

    def characters(self, content: str) -> None:
        self.open[-1].content.append(content)


def read_xml(content: str | bytes) -> Element:
    """Bytes are decoded as their XML declaration says."""
    source = InputSource()
    # XML allows nothing before its declaration, but pasted text often starts with a blank line.
    if isinstance(content, str):
        trimmed = content.lstrip("\ufeff \t\r\n")
        skipped_lines = content.count("\n") - trimmed.count("\n")
        source.setCharacterStream(io.StringIO(trimmed))
    else:
        skipped_lines = content.count(b"\n") - content.lstrip().count(b"\n")
        source.setByteStream(io.BytesIO(content.lstrip()))
    parser = create_parser(forbid_dtd=True)
    builder = _Builder(parser, skipped_lines)
    parser.setContentHandler(builder)
    try:
        parser.parse(source)
    except SAXParseException as error:
        at = (error.getLineNumber() or 1) + skipped_lines, (error.getColumnNumber() or 0) + 1
        refuse(f"This is not valid XML: {error.getMessage()}.", at)
    except DefusedXmlException:
        refuse("A DOCTYPE is not allowed, as it can define entities. Remove it.", builder.position())
    except (LookupError, ValueError):
        refuse("The encoding of this XML cannot be read. Save it as UTF-8 and try again.", (1, 1))
    return builder.open[0].children[0]
