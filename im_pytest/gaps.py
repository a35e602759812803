"""The part of a report that says how strong the tests are."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from im_pytest.words import count


class Gap(NamedTuple):
    """A change to the code that no test notices, and an input that shows it, if one was found."""

    function: str
    line: int
    before: str
    after: str  # empty if the statement is left out
    call: str = ""
    now: str = ""
    changed: str = ""

    @property
    def fact(self) -> str:
        change = (
            f"says  {self.after}  in place of  {self.before}" if self.after else f"leaves out  {self.before}"
        )
        return f"Your tests still pass if line {self.line} {change}."

    @property
    def proof(self) -> str:
        both = f"{self.now} now, {self.changed} with the change"
        return f"They would differ on {self.call}: {both}. Which is right? Add a test for it."


@dataclass(repr=False, eq=False)
class Strength:
    tried: int = 0
    gaps: list[Gap] = field(default_factory=list)
    unproven: list[Gap] = field(
        default_factory=list
    )  # these may be harmless, and are not held against the tests
    remarks: list[str] = field(default_factory=list)
    cut_short: str = ""  # why not every change was tried

    @property
    def leading(self) -> list[Gap]:
        """A few per function, each with a line and an input of its own."""
        chosen: list[Gap] = []
        for gap in self.gaps:
            same = [other for other in chosen if other.function == gap.function]
            if (
                len(same) < 3
                and len(chosen) < 12
                and all(gap.line != one.line and gap.call != one.call for one in same)
            ):
                chosen.append(gap)
        return chosen

    @property
    def unproven_title(self) -> str:
        return (
            f"{count(len(self.unproven), 'other change')} went unnoticed, "
            "but may be harmless: no input showed a difference."
        )

    @property
    def summary(self) -> str:
        if self.gaps:
            return f"The tests miss {len(self.gaps):,} of {count(self.tried, 'change')} tried."
        if self.cut_short:
            return "Their strength was not fully measured."
        return (
            f"No gap was found in {count(self.tried, 'change')}."
            if self.tried
            else "There was nothing to change."
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            name: [gap._asdict() for gap in getattr(self, name)] for name in ("gaps", "unproven")
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Strength:
        gaps, unproven = ([Gap(**gap) for gap in data[name]] for name in ("gaps", "unproven"))
        return cls(data["tried"], gaps, unproven, data["remarks"], data["cut_short"])
