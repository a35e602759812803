"""Turn a law written as plain text into XML, with links between its sections."""

import re

SECTION_SIGN = "§"


def escape(text):
    # & goes first, or the & in &lt; would be escaped too.
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mark_references(text):
    return re.sub(r"\b[Ss]ection ([0-9]+[a-z]?)\b", r'<ref to="\1">\g<0></ref>', text)


def to_xml(law):
    title, *blocks = [escape(" ".join(block.split())) for block in re.split(r"\n\s*\n", law)]
    xml = f"<law><title>{title}</title>"
    section_end = ""
    for block in blocks:
        if block.startswith(SECTION_SIGN):
            _, number, name = block.split(" ", 2)
            xml += f'{section_end}<section number="{number}"><heading>{name}</heading>'
            section_end = "</section>"
        else:
            xml += f"<p>{mark_references(block)}</p>"
    return f"{xml}{section_end}</law>"
