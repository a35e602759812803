"""Things about a run that must be said in every mode, such as tests left out or files written."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from im_pytest.words import count


class Notice(NamedTuple):
    """Equal notices are counted together: "3 slow tests left out. To run them, ..."."""

    noun: str
    words: str
    name: str = ""  # if given, listed after the words


def notify(item: Any, notice: Notice) -> None:
    """The test's next report carries it, also from an xdist worker."""
    vars(item).setdefault("im_notices", []).append(notice)


def sentences(notices: Iterable[Sequence[str]]) -> list[str]:
    names: dict[tuple[str, str], list[str]] = {}
    for noun, words, name in notices:
        names.setdefault((noun, words), []).append(name)
    return [
        f"{count(len(found), noun)} {words} {', '.join(filter(None, found))}".rstrip()
        for (noun, words), found in names.items()
    ]
