"""Explains code that Python cannot read."""

import re
from pathlib import Path

from im_pytest.explain.places import excerpt, source_lines
from im_pytest.report import Failure

_BLOCK = r"^\s*(def|class|if|elif|else|for|while|try|except|finally|with)\b"

# What Python says, what the line looks like, the fact, and the fix. The first that fits is used.
_FIXES = (
    (
        "",
        r"^\s*(```|~~~)",
        "it is a Markdown code fence, not Python",
        "Remove this line, and the one like it at the end.",
    ),
    (
        "",
        r"^\s*(>>>|In \[\d*\]:)",
        "it starts with a prompt, copied along with the code",
        "Remove the prompt, and any ... or output lines that came with it.",
    ),
    ("", r"^\s*[%!]\w|^\s*%%\w", "it is a notebook command, not Python", "Remove it from this file."),
    (
        "",
        r"^\s*(pip|conda) install",
        "it is a command for the terminal, not Python",
        "Remove it from this file.",
    ),
    ("", r"^\{\\rtf", "the file is saved as rich text", "Save it again as plain text."),
    ("invalid character '[“”‘’„´]", "", "it has curly quotes", "Replace them with straight quotes: \" or '."),
    ("invalid character '[–—−]", "", "it has a long dash", "Replace it with a plain minus sign: -."),
    (
        "invalid non-printable character",
        "",
        "it holds an invisible character, probably pasted in",
        "Delete the marked spot, and type it again.",
    ),
    (
        "invalid character",
        "",
        "it holds a character that Python does not use",
        "Delete the marked character, and type what you meant.",
    ),
    (
        "inconsistent use of tabs",
        "",
        "its indentation mixes tabs and spaces",
        "Indent every line with spaces only, four to a level.",
    ),
    (
        "expected an indented block",
        "",
        "Python expected an indented line here",
        "Indent the lines under the one that ends in a colon. If there are none yet, write pass.",
    ),
    (
        "unexpected indent",
        "",
        "it is indented further than the line above",
        "Line it up with the line above.",
    ),
    (
        "unindent does not match",
        "",
        "its indentation matches no line above",
        "Line it up exactly with the block that it belongs to.",
    ),
    ("", r"^\s*else\s+if\b", "Python has no else if", "Write elif."),
    ("", r"^\s*else\s+[^:\s#].*:", "else cannot have a condition", "Write elif, or remove the condition."),
    ("Maybe you meant '=='", "", "= sets a name, and cannot compare", "To compare, write == in place of =."),
    (
        "",
        r"^\s*(if|elif|while|assert|return)\b[^#]*(=<|=>)",
        "the signs are in the wrong order",
        "Write <= or >=.",
    ),
    (
        "syntax|assign",
        r"^\s*(if|elif|while|assert)\b[^#:(]*[^=!<>:]=[^=]",
        "= sets a name, and cannot compare",
        "To compare, write == in place of =.",
    ),
    (
        "expected ':'",
        r"^\s*for\b(?!.*\bin\b)",
        "a for loop needs the word in",
        "Write it as: for item in items:",
    ),
    ("expected ':'", "", "a colon is missing", "Put : at the marked spot."),
    (r"expected '\('", "", "a def needs brackets after its name", "Write it as: def name(parameters):"),
    ("was never closed", "", "{said}", "Add its closing bracket."),
    (
        "unmatched|does not match opening",
        "",
        "its brackets do not pair up",
        "Count the opening and closing brackets.",
    ),
    (
        "unterminated (triple-quoted )?(f-)?string",
        "",
        "a string is never closed",
        "End it with the same quote that it starts with.",
    ),
    ("Missing parentheses in call to 'print'", "", "print needs brackets", "Write print(...)."),
    (
        "forgot a comma",
        "",
        "two things stand side by side",
        "Is a comma, an operator or a closing bracket missing between them?",
    ),
    ("outside function", "", "{said}", "Indent it, so that it is inside the def."),
    ("outside loop|not properly in loop", "", "{said}", "It must be indented inside a for or while loop."),
    (
        "unicodeescape",
        "",
        "a backslash in a string starts a special code",
        "In a file's path, write / in place of each backslash.",
    ),
    ("invalid syntax", r"&&|\|\|", "Python has no && or ||", "Write and, or or."),
    ("invalid syntax", r"\w(\+\+|--)\s*;?\s*$", "Python has no ++ or --", "Write += 1 or -= 1."),
    (
        "invalid syntax",
        r"^\s*(elif|else|except|finally)\b.*:\s*(#.*)?$",
        "it has no if or try to belong to",
        "Line it up with its if or try, with only indented lines between them.",
    ),
    ("invalid syntax", _BLOCK + r"[^:]*$", "a colon seems to be missing", "End the line with a colon."),
    ("", "", "{said}", "Look at the marked spot, and at the end of the line above."),
)


def explain_syntax(error: SyntaxError | ValueError, file: str, label: str) -> Failure:
    said = str(getattr(error, "msg", error))
    if re.search("'utf-8' codec|Non-UTF-8|null bytes|encoding", said):
        return _not_utf8(file, label)
    number = getattr(error, "lineno", None) or 1
    lines = source_lines(file)
    text = (lines[number - 1] if number <= len(lines) else getattr(error, "text", None) or "").rstrip("\r\n")
    fact, fix = next(
        (fact, fix) for words, shape, fact, fix in _FIXES if re.search(words, said) and re.search(shape, text)
    )
    start = max((getattr(error, "offset", None) or 1) - 1, 0)
    end = (getattr(error, "end_offset", None) or 0) - 1 if getattr(error, "end_lineno", None) == number else 0
    if isinstance(error, IndentationError):
        start = end = len(text) - len(text.lstrip())
    failure = Failure(
        f"Python cannot read line {number} of {label}: {fact.replace('{said}', said)}.", notes=[fix]
    )
    failure.file, failure.line = label, number
    failure.source = excerpt(text, start, max(end, start + 1)) if text.strip() else None
    return failure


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
