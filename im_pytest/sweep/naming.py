"""What a file's name says: whether it is code, and for which project."""

import re
from collections.abc import Iterable
from functools import cache

_CODE = re.compile(r"(\.(py|ipynb))+(\.txt|\.json)?$", re.IGNORECASE)  # browsers and Notepad add endings
_COPY = re.compile(r"( ?\(\d+\)|-\d+)(?=\.\w+$)")


def base(name: str) -> str:
    return name.rpartition("/")[2]


def stem(name: str) -> str:
    name = base(name)
    return _CODE.sub("", name) if is_code(name) else name.rpartition(".")[0].removesuffix(".tar") or name


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def is_for_pytest(name: str) -> bool:
    name = stem(name).lower()
    return name.startswith("test_") or name == "conftest"


def original(name: str) -> str:
    """Without the number that a browser or Canvas gives a second copy: "dna (1).py", "dna-1.py"."""
    return _COPY.sub("", name)


def projects_in(text: str, projects: Iterable[str]) -> set[str]:
    """ "Ada-DNA2" names dna and "edna" does not. Where two names start alike, the longer counts."""
    ordered, pattern = _pattern(frozenset(projects))
    return {ordered[(match.lastindex or 0) - 1] for match in pattern.finditer(text)}


def without_projects(text: str, projects: Iterable[str]) -> str:
    pattern = _pattern(frozenset(projects))[1]
    pieces = pattern.sub("/", text).split("/")
    if len(pieces) == 1:
        return text
    return "_".join(filter(None, (piece.strip(" _-.") for piece in pieces)))


@cache
def _pattern(projects: frozenset[str]) -> tuple[list[str], re.Pattern[str]]:
    ordered = sorted(projects, key=lambda project: (-len(project), project))
    spellings = [
        "("
        + "[ _-]?".join(map(re.escape, project.split("_")))
        + (r"(?!\d))" if project[-1].isdigit() else ")")
        for project in ordered
    ]
    letter = r"[^\W\d_]"
    return ordered, re.compile(f"(?<!{letter})(?:{'|'.join(spellings) or '(?!)'})(?!{letter})", re.IGNORECASE)
