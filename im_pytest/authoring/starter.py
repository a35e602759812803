"""`pytest-check --new NAME`: a small working project to edit into your own."""

import keyword
import sys

from im_pytest.options import WrongCall
from im_pytest.projects import SOLUTION_SUFFIX, absolute, file_names

FILES = {
    "README.md": """\
# NAME

Write `count_vowels(text)` in `NAME.py`. It returns how many letters of `text` are a, e, i, o or u,
in upper or lower case: `count_vowels("Banana")` is 3.

Check your work with `pytest-check NAME`.
""",
    "NAME.py": '''\
"""README.md says what to write."""

# Write count_vowels(text) here.
''',
    "NAME_solution.py": """\
def count_vowels(text):
    return len([letter for letter in text.lower() if letter in "aeiou"])
""",
    "test_NAME.py": """\
import pytest

from im_pytest import requires


@requires.count_vowels
@pytest.mark.parametrize(("text", "expected"), [("banana", 3), ("education", 5), ("sky", 0), ("", 0)])
def test_count_vowels(module, text, expected):
    assert module.count_vowels(text) == expected


@requires.count_vowels
@pytest.mark.hint("A and a are both vowels.")
def test_count_vowels_upper_case(module):
    assert module.count_vowels("AREA") == 3
""",
}


def start_project(where: str) -> str:
    """Returns what to tell the teacher."""
    folder = absolute(where)
    name = folder.name
    if not name.isidentifier() or keyword.iskeyword(name):
        raise WrongCall(
            f"Tests must be able to import {name!r}. Use letters, digits and _, starting with a letter."
        )
    if name in sys.stdlib_module_names or name in ("pytest", "im_pytest", "conftest"):
        raise WrongCall(f"Python already has a module called {name}. Try {name}project.")
    if name.startswith("test_") or name.endswith(SOLUTION_SUFFIX):
        raise WrongCall(f"A project's name cannot start with test_ or end with {SOLUTION_SUFFIX}.")
    if folder.is_file() or file_names(folder):
        raise WrongCall(f"{where} is there already. Nothing was changed.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in FILES.items():
        (folder / file.replace("NAME", name)).write_text(text.replace("NAME", name), encoding="utf-8")
    return (
        f"Made {where} with a brief, a stub, a solution and tests.\n"
        f"Try it with: pytest-check {where} --solution --strength"
    )
