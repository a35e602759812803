"""XML by meaning: sorted attributes, namespaces by their URI, and our own indentation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import NoReturn
from xml.parsers import expat

_SPACE = " \t\r\n"  # to XML, a no-break space is text
_XML = "http://www.w3.org/XML/1998/namespace}"
_DEEPEST_INDENT = 20  # or a deep document would take room by the square of its depth


class NotXML(ValueError):
    """With a place, under the names that json's error uses."""

    def __init__(self, reason: str, lineno: int, colno: int) -> None:
        super().__init__(f"{reason}, at line {lineno}, column {colno}")
        self.lineno, self.colno = lineno, colno


@dataclass(slots=True)
class Element:
    name: str
    namespace: str = ""
    attributes: str = ""
    keeps_space: bool = False
    children: list["Element | str"] = field(default_factory=list)


def canonical(text: str) -> str:
    """Raises ValueError for anything but one well-formed document that needs no other file."""
    return "".join(_written(_Reader(text).document())).strip()


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.open = [Element("")]
        self.pieces: list[str] = []  # of one run of text, which comments and CDATA cut up
        self.room = 100_000 + 10 * len(text)  # only entities can make a document outgrow its text

    def document(self) -> Element:
        parser = expat.ParserCreate("utf-8", "}")
        parser.buffer_text = True
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.characters
        parser.ProcessingInstructionHandler = self.instruction
        parser.ExternalEntityRefHandler = parser.SkippedEntityHandler = self.outside
        try:
            parser.Parse(self.text, True)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            if reason == expat.errors.XML_ERROR_NO_ELEMENTS and len(self.open) > 1:
                reason = f"<{self.open[-1].name}> is never closed"
            elif reason == expat.errors.XML_ERROR_TAG_MISMATCH:
                reason = f"</{self.open[-1].name}> has to come first"
            raise NotXML(reason, error.lineno, error.offset + 1) from None
        return self.open[0]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.spend(4 + sum(map(len, attributes.values())))
        parent = self.open[-1]
        namespace, _, name = tag.rpartition("}")
        shown = "".join([_attribute(*pair) for pair in sorted(attributes.items())]) if attributes else ""
        if namespace != parent.namespace:
            shown = _attribute("xmlns", namespace) + shown
        space = attributes.get(_XML + "space")
        element = Element(name, namespace, shown, space == "preserve" if space else parent.keeps_space)
        self.end_text()
        parent.children.append(element)
        self.open.append(element)

    def end(self, tag: str) -> None:
        self.end_text()
        self.open.pop()

    def characters(self, text: str) -> None:
        self.spend(len(text))
        self.pieces.append(text)

    def instruction(self, target: str, data: str) -> None:
        self.spend(4 + len(data))
        self.end_text()
        self.open[-1].children.append(Element(f"?{target}", attributes=f" {data}?"))

    def end_text(self) -> None:
        if self.pieces:
            self.open[-1].children.append("".join(self.pieces))
            self.pieces.clear()

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise ValueError("its entities expand to too much text")

    def outside(self, *_: object) -> NoReturn:
        raise ValueError("it uses an entity from another file, and those are never read")


def _attribute(name: str, value: str) -> str:
    if "}" in name:
        name = name.replace(_XML, "xml:") if name.startswith(_XML) else "{" + name
    value = escape(value, quote=False).replace('"', "&quot;").replace("\n", "&#10;")
    return f' {name}="{value}"'


def _content(element: Element, in_text: bool) -> list[Element | str]:
    """Its children, without the white space that is only layout."""
    children = element.children
    if element.keeps_space or any(isinstance(child, str) and child.strip(_SPACE) for child in children):
        return children
    # A space with no line break parts two words, unless it merely pads the inside of a tag.
    padding = () if in_text or len(children) == 1 else (0, len(children) - 1)
    return [
        child
        for index, child in enumerate(children)
        if isinstance(child, Element) or not ("\n" in child or index in padding)
    ]


def _written(document: Element) -> Iterator[str]:
    """Running text as it is, and every other element on a line of its own."""
    # A stack, since a document can be deeper than Python lets a function recurse.
    waiting = [(child, 0, False) for child in reversed(document.children)]
    while waiting:
        node, depth, in_text = waiting.pop()
        if isinstance(node, str):
            yield node
            continue
        lead = "" if in_text else "\n" + "  " * min(depth, _DEEPEST_INDENT)
        if not (content := _content(node, in_text)):
            yield f"{lead}<{node.name}{node.attributes}{'>' if node.name.startswith('?') else '/>'}"
            continue
        yield f"{lead}<{node.name}{node.attributes}>"
        in_text = in_text or str in map(type, content)
        waiting.append((f"{'' if in_text else lead}</{node.name}>", depth, in_text))
        for child in reversed(content):
            shown = escape(child, quote=False) if isinstance(child, str) else child
            waiting.append((shown, depth + 1, in_text))
