"""XML by meaning: sorted attributes, namespaces by their URI, and our own indentation."""

from typing import NamedTuple, NoReturn
from xml.parsers import expat

_SPACE = " \t\r\n"  # to XML, a no-break space is text
_XML = "http://www.w3.org/XML/1998/namespace}"
_XML_SPACE = _XML + "space"
_DEEPEST_INDENT = 41  # or a deep document would take room by the square of its depth


class NotXML(ValueError):
    """With a place, under the names that json's error uses."""

    def __init__(self, reason: str, lineno: int, colno: int) -> None:
        super().__init__(f"{reason}, at line {lineno}, column {colno}")
        self.lineno, self.colno = lineno, colno


class Branch(NamedTuple):
    """An element with others inside. A string among them is a whole element if it starts with <, or text."""

    start: str
    end: str
    keeps_space: bool
    children: list["str | Branch"]


def canonical(text: str) -> str:
    """Raises ValueError for anything but one well-formed document that needs no other file."""
    return _written(_Reader(text).document()).strip()


class _Reader:
    """Turns an element into text as soon as it can: a tree of objects is too slow for a large document."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.parser = expat.ParserCreate("utf-8", "}")
        # Of each open element: its name, namespace, attributes, whether it keeps space, and children.
        self.open: list[tuple[str, str, str, bool, list[str | Branch]]] = [("", "", "", False, [])]
        self.pieces: list[str] = []  # of one run of text, which comments and CDATA cut up
        self.room = 100_000 + 10 * len(text)  # only entities can make a document outgrow its text

    def document(self) -> list[str | Branch]:
        parser = self.parser
        parser.buffer_text = True
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.pieces.append
        parser.ProcessingInstructionHandler = self.instruction
        parser.EntityDeclHandler = self.watch_size
        parser.ExternalEntityRefHandler = parser.SkippedEntityHandler = self.outside
        try:
            parser.Parse(self.text, True)
        except expat.ExpatError as error:
            reason, name = expat.ErrorString(error.code), self.open[-1][0]
            if reason == expat.errors.XML_ERROR_NO_ELEMENTS and name:
                reason = f"<{name}> is never closed"
            elif reason == expat.errors.XML_ERROR_TAG_MISMATCH:
                reason = f"</{name}> has to come first"
            raise NotXML(reason, error.lineno, error.offset + 1) from None
        return self.open[0][-1]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        _, outer_namespace, _, keeps_space, siblings = self.open[-1]
        if self.pieces:
            siblings.append(self.take_text())
        namespace, _, name = tag.rpartition("}")
        shown = "" if namespace == outer_namespace else _attribute("xmlns", namespace)
        for key in sorted(attributes):
            shown += _attribute(key, attributes[key])
        if _XML_SPACE in attributes:
            keeps_space = attributes[_XML_SPACE] == "preserve"
        self.open.append((name, namespace, shown, keeps_space, []))

    def end(self, tag: str) -> None:
        name, _, shown, keeps_space, children = self.open.pop()
        text = self.take_text()
        node: str | Branch
        if children:
            node = Branch(f"<{name}{shown}>", f"</{name}>", keeps_space, children + [text] * bool(text))
        elif text and (keeps_space or "\n" not in text or text.strip(_SPACE)):
            node = f"<{name}{shown}>{text}</{name}>"
        else:
            node = f"<{name}{shown}/>"
        self.open[-1][-1].append(node)

    def instruction(self, target: str, data: str) -> None:
        self.spend(4 + len(data))
        self.open[-1][-1].extend(filter(None, [self.take_text(), f"<?{target} {data}?>"]))

    def take_text(self) -> str:
        text = "".join(self.pieces).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        self.pieces.clear()
        return text

    def watch_size(self, *_: object) -> None:
        def start(tag: str, attributes: dict[str, str]) -> None:
            self.spend(4 + sum(map(len, attributes.values())))
            self.start(tag, attributes)

        def characters(text: str) -> None:
            self.spend(len(text))
            self.pieces.append(text)

        self.parser.StartElementHandler, self.parser.CharacterDataHandler = start, characters

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise ValueError("its entities expand to too much text")

    def outside(self, *_: object) -> NoReturn:
        raise ValueError("it uses an entity from another file, and those are never read")


def _attribute(name: str, value: str) -> str:
    if "}" in name:
        name = name.replace(_XML, "xml:") if name.startswith(_XML) else "{" + name
    value = value.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;").replace("\n", "&#10;")
    return f' {name}="{value}"'


def _content(element: Branch, in_text: bool) -> tuple[list[str | Branch], bool]:
    """Its children without the white space that is only layout, and whether they are running text."""
    children = element.children
    texts = {child for child in children if isinstance(child, str) and child[0] != "<"}
    if (element.keeps_space and texts) or any(text.strip(_SPACE) for text in texts):
        return children, True
    # A space with no line break parts two words, unless it merely pads the inside of a tag.
    if not in_text:
        first, last = (isinstance(child, str) and child in texts for child in (children[0], children[-1]))
        children = children[first : len(children) - last]
    indents = {text for text in texts if "\n" in text}
    kept = [child for child in children if not (isinstance(child, str) and child in indents)]
    has_space = texts != indents and any(isinstance(child, str) and child[0] != "<" for child in kept)
    return kept, in_text or has_space or element.keeps_space


def _written(document: list[str | Branch]) -> str:
    """Running text as it is, and every other element on a line of its own."""
    parts = []
    # A stack, since a document can be deeper than Python lets a function recurse.
    waiting = [(iter(document), "\n", "")]
    while waiting:
        nodes, lead, end = waiting[-1]
        for node in nodes:
            if isinstance(node, str):
                parts.append(lead + node)
                continue
            parts.append(lead + node.start)
            content, in_text = _content(node, in_text=not lead)
            inner = "" if in_text else (lead + "  ")[:_DEEPEST_INDENT]
            waiting.append((iter(content), inner, node.end if in_text else lead + node.end))
            break
        else:
            parts.append(end)
            waiting.pop()
    return "".join(parts)
