"""The likely fix for each kind of syntax error. The first that fits is used."""

import keyword
from typing import NamedTuple


class Fix(NamedTuple):
    fact: str  # "{said}" stands for Python's own words
    step: str
    said: str = ""  # a pattern for Python's words
    line: str = ""  # one for the line, with its strings and its comment blanked out
    spot: str = ""  # one for the line from the marked spot on


_KEYWORD = rf"({'|'.join(keyword.kwlist)})\b"
_CONDITION = r"^\s*(if|elif|while|assert|return)\b"
_COMPARE = "= sets a name, and cannot compare", "To compare, write == in place of =."
_STRAIGHTEN = "it has curly quotes", "Replace them with straight quotes: \" or '."

FENCE = Fix(
    "it is a Markdown code fence, not Python",
    "Remove this line, any other like it, and the text around the code.",
    line=r"^\s*(```|~~~)",
)
TABS = Fix(
    "its indentation mixes tabs and spaces",
    "Indent every line with spaces only, four to a level.",
    said="inconsistent use of tabs",
)
EMPTY_BLOCK = Fix(
    "nothing is indented under it", "Indent the lines that belong to it. If there are none yet, write pass."
)
OPEN_DOCSTRING = Fix('its """ is never closed', 'End the text with another """.')

FIXES = (
    # Pasted from elsewhere
    FENCE,
    Fix(
        "it starts with a prompt, copied along with the code",
        "Remove the prompt, and any ... or output lines that came with it.",
        line=r"^\s*(>>>|\.\.\.:? +\w|In \[\d*\]:)",
    ),
    Fix(
        "it is a notebook command, not Python",
        "Remove it from this file.",
        line=r"^\s*(!|%%?)[a-z]",
        spot="^[%!]",
    ),
    Fix(
        "it is a command for the terminal, not Python",
        "Remove it from this file.",
        line=r"^\s*(pip|conda) install",
    ),
    Fix("the file is saved as rich text", "Save it again as plain text.", line=r"^\{\\rtf"),
    Fix(
        "it starts with a line number, copied along with the code",
        "Remove the numbers.",
        line=r"^\d+\s+(def|import|from) ",
    ),
    Fix(*_STRAIGHTEN, said="invalid character '[“”‘’„´]"),
    Fix(*_STRAIGHTEN, said="unterminated", spot=r"""^("[^"]*[“”]|'[^']*[‘’])[\s)\]:,]*$"""),
    Fix("it has a long dash", "Replace it with a plain minus sign: -.", said="invalid character '[–—−]"),
    Fix(
        "it holds an invisible character, probably pasted in",
        "Delete the marked spot, and type it again.",
        said="invalid non-printable character",
    ),
    Fix(
        "it holds a character that Python does not use",
        "Delete the marked character, and type what you meant.",
        said="invalid character",
    ),
    # Indentation
    TABS,
    Fix(
        "Python expected an indented line here",
        "Indent the lines under the one that ends in a colon. If there are none yet, write pass.",
        said="expected an indented block",
    ),
    Fix(
        "it is indented further than the line above",
        "Line it up with the line above, or with the left edge if it starts a new function.",
        said="unexpected indent",
    ),
    Fix(
        "its indentation matches no line above",
        "Line it up exactly with the block that it belongs to.",
        said="unindent does not match",
    ),
    Fix("{said}", "Indent it, so that it is inside the def.", said="outside function"),
    Fix(
        "{said}", "It must be indented inside a for or while loop.", said="outside loop|not properly in loop"
    ),
    # Brackets and quotes
    Fix("{said}", "Add its closing bracket.", said="was never closed"),
    Fix(
        "a quote inside the f-string ends it too early",
        "Use the other kind of quote inside its { }.",
        said="f-string: unmatched",
    ),
    Fix(
        "its brackets do not pair up",
        "Count the opening and closing brackets.",
        said="unmatched|does not match opening",
    ),
    Fix(
        "a string is never closed",
        "End it with the same quote that it starts with. To have ' inside it, put \" around it.",
        said="unterminated (triple-quoted )?(f-)?string",
    ),
    Fix(
        "a name cannot have a space or a - in it", "Join its words with _.", line=r"^\s*def \w+( +|-)\w+.*\("
    ),
    Fix(
        "the brackets of a def hold names, not values",
        "Put a name here. The value is given when the function is called.",
        line=r"^\s*def \w+\([^=]*$",
        spot=r"""^['"\d\[]""",
    ),
    Fix("a def needs brackets after its name", "Write it as: def name(parameters):", said=r"expected '\('"),
    Fix("print needs brackets", "Write print(...).", said="Missing parentheses in call to 'print'"),
    Fix(
        "a backslash in a string starts a special code",
        "In a file's path, write / in place of each backslash.",
        said="unicodeescape",
    ),
    # Operators
    Fix("the signs are in the wrong order", "Write <= or >=.", line=_CONDITION + ".*(=<|=>)"),
    Fix("the signs are in the wrong order", "Write !=.", spot="^=!"),
    Fix(
        "an operator has a space in it",
        "Write its two signs together.",
        said="syntax",
        line=r"[-+*/=!<>] += ",
    ),
    Fix(
        "a comparison has nothing on its left",
        "Write each one in full, as in: x > 1 and x < 4",
        line=r"\b(and|or)\s+([=!]=|[<>])",
    ),
    Fix("Python has no // for comments", "Start a comment with #.", line=r"^\s*//"),
    Fix("Python has no ===", "Write ==.", line="==="),
    Fix("Python has no <>", "Write !=.", spot="^<>"),
    Fix("Python has no && or ||", "Write and, or or.", line=r"&&|\|\|"),
    Fix("Python has no ! for not", "Write not.", said="invalid syntax", spot=r"^![\w(]"),
    Fix("Python has no ++ or --", "Write += 1 or -= 1.", said="invalid syntax", line=r"\w(\+\+|--)\s*;?\s*$"),
    Fix("return takes no =", "Write return, and then the value.", line=r"^\s*return\s*="),
    Fix(
        "a dictionary has : between a key and its value",
        "Write : in place of =.",
        line=r"\{\s*''\s*=[^=]|^\s*''\s*=[^=].*[,}]\s*$",
    ),
    Fix("a for loop needs the word in", "Write it as: for item in items:", line=r"^\s*for\b(?!.*\bin\b)"),
    Fix(*_COMPARE, said="Maybe you meant '=='", line=_CONDITION),
    Fix(*_COMPARE, said="Maybe you meant '==' or ':='"),
    Fix(*_COMPARE, said="syntax|assign", line=_CONDITION + r"\s*[^=\s]", spot="^=[^=]"),
    Fix(
        "what is left of = cannot be given a value",
        "Put a name on the left of =, made of letters, digits and _. To compare, write ==.",
        said="cannot assign to",
    ),
    # Statements
    Fix("Python has no else if", "Write elif.", line=r"^\s*else\s+if\b"),
    Fix("else cannot have a condition", "Write elif, or remove the condition.", line=r"^\s*else\s+[^:\s].*:"),
    Fix("elif needs a condition", "Add one, or write else.", line=r"^\s*elif\s*:"),
    Fix("a colon is missing", "Put : at the marked spot.", said="expected ':'"),
    Fix(
        "a word that Python keeps for itself is used as a name",
        "Pick another name.",
        line=rf"^\s*({_KEYWORD}\s*=[^=]|for {_KEYWORD} in )",
    ),
    Fix(
        "it has no if or try to belong to",
        "Line it up with its if or try, with only indented lines between them.",
        said="invalid syntax|'else' block",
        spot=r"^(elif|else|except|finally)\b.*:",
    ),
    Fix("the try above it has no except", "Add an except, lined up with the try.", said="expected 'except'"),
    Fix(
        "a bracket is still open at the colon",
        "Add its closing bracket.",
        said="invalid syntax",
        line=r"^[^()]*(\([^()]*\)[^()]*)*\([^()]*(\([^()]*\)[^()]*)*:\s*$|\[[^\]]*:\s*$",
        spot=r"^:\s*(#.*)?$",
    ),
    Fix(
        "it ends in a colon, but starts no block",
        "Remove the colon. If this line should define a function, start it with def.",
        said="invalid syntax",
        line=r"^\s*(?!(def|class|if|elif|else|for|while|try|except|finally|with)\b)\w[^:]*:\s*$",
        spot=r"^:?\s*(#.*)?$",
    ),
    Fix(
        "a comma seems to be missing",
        "Put one after each value of the dictionary. Look at the end of the line above too.",
        said="invalid syntax",
        line=r"^\s*''\s*:|:\s*''\s*''\s*:",
        spot="^:",
    ),
    Fix(
        "a colon seems to be missing",
        "End the line with a colon.",
        said="invalid syntax",
        line=r"^\s*(def|class|if|elif|else|for|while|try|except|finally|with)\b[^:]*$",
        spot=r"^[;{]?\s*(#.*)?$",
    ),
    Fix(
        "two things stand side by side",
        "Is a comma, an operator or a closing bracket missing between them?",
        said="forgot a comma",
    ),
    Fix(
        "a name cannot start with a digit",
        "Start it with a letter. To multiply, write *.",
        said="invalid decimal",
    ),
    Fix(
        "two words stand side by side",
        "A name cannot have a space in it. If this line is a note and not code, put # in front of it.",
        said="^invalid syntax$",
        line=rf"^\s*(?!{_KEYWORD})[^\W\d]\w*:?( +[^\W\d]\w*)+\s*([=.,!].*)?$",
    ),
    Fix("{said}", "Look at the marked spot, and at the end of the line above.", said="^invalid syntax"),
    Fix("{said}", "Look at the marked spot."),
)
