"""Python code as coloured, numbered lines.

One pattern does it, since a lexer library takes longer over a hand-in than its tests do,
and `tokenize` gives up on the broken code that most needs reading.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Container
from html import escape

from markupsafe import Markup

from im_pytest.render.text import printable

MAX_CHARACTERS = 200_000

# Each group's name is its class in listing.css.
_TOKEN = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?P<string>"{3}(?:[^\\]|\\[\s\S]?)*?(?:"{3}|\Z)|'{3}(?:[^\\]|\\[\s\S]?)*?(?:'{3}|\Z)"""
    r"""|"(?:[^"\\\n]|\\[\s\S])*+"?|'(?:[^'\\\n]|\\[\s\S])*+'?)"""
    rf"|\b(?:(?P<keyword>{'|'.join(keyword.kwlist)})|(?P<number>\d[\w.]*)"
    r"|(?P<defined>(?:(?<=\bdef )|(?<=\bclass ))\w+))\b"
)


def lines_of(source: str) -> list[str]:
    """As Python counts them: `splitlines` would also break at a form feed."""
    return source.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")


def listing(source: str, marked: Container[int] = (), first: int = 1, anchor: str = "") -> Markup:
    """The lines, numbered from `first`. With an `anchor` of "L", a marked line 7 is found at #L7."""
    text = escape(printable("\n".join(lines_of(source[:MAX_CHARACTERS]))), quote=False)
    html = []
    for number, line in enumerate(_TOKEN.sub(_coloured, text).split("\n"), first):
        target = f' id="{anchor}{number}"' if anchor else ""
        mark = f' class="failing"{target}' if number in marked else ""
        html.append(f'<span data-line="{number}"{mark}>{line}\n</span>')
    if len(source) > MAX_CHARACTERS:
        html.append("<span>The rest is too long to show.</span>")
    return Markup(f'<pre class="listing">{"".join(html)}</pre>')


def _coloured(token: re.Match[str]) -> str:
    start = f'<i class="{token.lastgroup}">'
    return start + token[0].replace("\n", f"</i>\n{start}") + "</i>"
