"""Explains code that Python cannot read."""

import keyword
import re
from difflib import get_close_matches
from pathlib import Path

from im_pytest.explain.places import excerpt, source_lines
from im_pytest.explain.syntax_fixes import EMPTY_BLOCK, FENCE, FIXES, OPEN_DOCSTRING, TABS, Fix
from im_pytest.report import Failure

_NOT_UTF8 = re.compile(
    "'utf-8' codec|Non-UTF-8|null bytes|unknown encoding|encoding problem|encoding declaration"
)
_OPENERS = (
    "assert",
    "class",
    "def",
    "elif",
    "else",
    "except",
    "for",
    "if",
    "import",
    "return",
    "try",
    "while",
)
_STRING_OR_COMMENT = re.compile(r"""("(\\.|[^"\\])*"|'(\\.|[^'\\])*')|#.*""")


def explain_syntax(error: SyntaxError | ValueError, file: str, label: str) -> Failure:
    said = str(getattr(error, "msg", error))
    if not isinstance(error, SyntaxError) or _NOT_UTF8.search(said):
        return _not_utf8(file, label)
    lines, number = source_lines(file), error.lineno or 1
    if elsewhere := _cause_elsewhere(said, number, lines):
        number, fix = elsewhere
        text = lines[number - 1].rstrip()
        start, end = len(text) - len(text.lstrip()), len(text)
    else:
        text = (lines[number - 1] if number <= len(lines) else error.text or "").rstrip("\r\n")
        start, end = _marked_spot(error, text)
        fix = _misspelled_keyword(said, text, start) or _fix_for(said, text, start)
        if isinstance(error, IndentationError) and "expected an" not in said and _mixes_tabs(lines[:number]):
            fix = TABS
    fact = fix.fact.replace("{said}", said)
    failure = Failure(f"Python cannot read line {number} of {label}: {fact}.", notes=[fix.step])
    failure.file, failure.line = label, number
    failure.source = excerpt(text, start, end) if text.strip() else None
    return failure


def _cause_elsewhere(said: str, number: int, lines: list[str]) -> tuple[int, Fix] | None:
    """The line to look at and its fix, where that is not the line that Python stopped at."""
    fences = [at for at, line in enumerate(lines, 1) if re.fullmatch(r"```\w*\s*", line)]
    if (
        fences
        and number < fences[0]
        and not any(re.match(r"def |class |import ", line) for line in lines[: fences[0]])
    ):
        return fences[0], FENCE  # an assistant's whole answer, with its words before the code
    quotes = [at for at, line in enumerate(lines, 1) for _ in range(line.count('"""'))]
    for opening, closing in zip(quotes[::2], quotes[1::2], strict=False) if len(quotes) % 2 else ():
        if opening < number and any(line.startswith("def ") for line in lines[opening:closing]):
            return opening, OPEN_DOCSTRING  # it has swallowed the next function, up to that one's docstring
    following = "".join(lines[number - 1 : number])
    header = re.search(r"expected an indented block after .* on line (\d+)", said)
    if header and int(header[1]) <= len(lines):
        is_next_thing = re.match(r"\s*(def |class |@|#|$)", following) and "class" not in said
        if is_next_thing or number == int(header[1]) or not following.strip():
            return int(header[1]), EMPTY_BLOCK
    return None


def _marked_spot(error: SyntaxError, text: str) -> tuple[int, int]:
    if isinstance(error, IndentationError):
        start = len(text) - len(text.lstrip())
        return start, start + 1
    start = max((error.offset or 1) - 1, 0)
    end = (error.end_offset or 0) - 1 if error.end_lineno == error.lineno else 0
    return start, max(end, start + 1)


def _misspelled_keyword(said: str, text: str, start: int) -> Fix | None:
    """Python stops at what follows the line's first word, or at the colon that ends the line."""
    first = re.match(r"\s*([A-Za-z]+)\b *", text)
    if not first or keyword.iskeyword(first[1]) or not re.match("invalid syntax|illegal target", said):
        return None
    if not (first.end() == start or text.partition("#")[0].rstrip().endswith(":")):
        return None
    word = {"define": "def", "function": "def", "elseif": "elif", "esle": "else"}.get(
        first[1], first[1].lower()
    )
    near = get_close_matches(word, _OPENERS, n=1, cutoff=0.8)
    return Fix(f"Python does not know the word {first[1]}", f"Did you mean {near[0]}?") if near else None


def _fix_for(said: str, text: str, start: int) -> Fix:
    code = _STRING_OR_COMMENT.sub(lambda found: "''" if found[1] else "", text[:1000])
    return next(
        fix
        for fix in FIXES
        if re.search(fix.said, said) and re.search(fix.line, code) and re.search(fix.spot, text[start:])
    )


def _mixes_tabs(lines: list[str]) -> bool:
    """Whether the last two lines of code are indented one with tabs and one with spaces."""
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    return {line[0] for line in code[-2:]} == {" ", "\t"}


def _not_utf8(file: str, label: str) -> Failure:
    failure = Failure(f"{label} is not saved as UTF-8 text, so Python cannot read it.")
    failure.notes.append("In your editor, use Save As, and choose the encoding UTF-8.")
    try:
        Path(file).read_bytes().decode()
    except UnicodeDecodeError as error:
        failure.file, failure.line = label, error.object.count(b"\n", 0, error.start) + 1
    except OSError:
        pass
    return failure
