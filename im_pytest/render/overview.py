"""The figures on a class's index.html, gathered one hand-in at a time."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from statistics import median

from im_pytest.marks import HandIn, Scheme, State
from im_pytest.render.grades import Mark, maximum, number, shorten
from im_pytest.render.mistakes import Mistake, Mistakes
from im_pytest.report import BROKEN, Result, Status

TOP_MISTAKES = 10
MAX_MISTAKES = 40
MAX_TESTS = 6
MAX_BARS = 13


@dataclass
class Bar:
    label: str
    size: int
    hidden: bool = False


class Overview:
    """Of one project. Rates and means leave out the hand-ins that need a person."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.maximum = maximum([scheme])
        self.totals: list[float] = []
        self.mistakes = Mistakes()
        self._done = Counter[str]()
        self._failed = Counter[str]()
        self._calls: dict[str, str] = {}

    def add(self, hand_in: HandIn, mark: Mark, place: int) -> None:
        if mark.doubt:
            return
        self.totals.append(float(mark.total))
        if hand_in.state is not State.CHECKED or hand_in.report is None:
            return
        self.mistakes.add(hand_in, place, mark.page)
        passed = set()
        for test in hand_in.report.tests:
            if test.status is Status.PASSED:
                passed.add(test.id)
            elif test.status in BROKEN and test.id in self.scheme.tests:
                self._failed[test.id] += 1
                if test.failure and test.failure.call:
                    self._calls.setdefault(test.id, shorten(test.failure.call, 120))
        unfinished = {test.function for name, test in self.scheme.tests.items() if name not in passed}
        self._done.update(self.scheme.maximum.keys() - unfinished)

    @property
    def mean(self) -> float:
        return math.fsum(self.totals) / len(self.totals)

    @property
    def median(self) -> float:
        return median(self.totals)

    @property
    def full_marks(self) -> int:
        return self.totals.count(float(self.maximum))

    @property
    def functions(self) -> list[Bar]:
        """How many hand-ins pass every test of each."""
        return [Bar(name, self._done[name]) for name in self.scheme.maximum]

    @property
    def hardest(self) -> list[Bar]:
        """How many hand-ins fail each test."""
        tests, hardest = self.scheme.tests, self._failed.most_common(MAX_TESTS)
        calls = [self._calls.get(name) for name, _ in hardest]
        return [
            Bar(call if call and calls.count(call) == 1 else tests[name].name, size, tests[name].hidden)
            for call, (name, size) in zip(calls, hardest, strict=True)
        ]

    @property
    def stumbling_blocks(self) -> list[Bar]:
        """The calls on which most hand-ins first go wrong, whatever their answer: what to teach next."""
        bars = [
            Bar(call, len(who), self.scheme.tests[name].hidden)
            for (name, call), who in self.mistakes.first_calls.items()
        ]
        common = [bar for bar in bars if bar.size >= max(2, self.mistakes.failing / 10)]
        return sorted(common, key=lambda bar: -bar.size)[:3]

    @property
    def spread(self) -> list[Bar]:
        """Each bar runs from its label up to the next. Full marks have the last to themselves."""
        top = self.maximum
        step = Fraction(math.ceil(top / (MAX_BARS - 1))) if top > 2 else (top or 1) / Fraction(4)
        floors = [step * at for at in range(math.ceil(top / step))] + [top]
        sizes = Counter(
            len(floors) - 1 if total == float(top) else int(total / step + 1e-9) for total in self.totals
        )
        return [Bar(number(floor), sizes[at]) for at, floor in enumerate(floors)]

    @cached_property
    def groups(self) -> list[Mistake]:
        return self.mistakes.largest()

    @property
    def top(self) -> list[Mistake]:
        return self.groups[:TOP_MISTAKES]

    @property
    def rest(self) -> list[Mistake]:
        return [mistake for mistake in self.groups[TOP_MISTAKES:MAX_MISTAKES] if len(mistake.who) > 1]

    @property
    def covered(self) -> int:
        return len({place for mistake in self.top for place in mistake.who})

    @property
    def left_out(self) -> list[Result]:
        """Tests that the solution skipped, and that are therefore worth nothing."""
        return [test for test in self.scheme.reference.tests if test.id not in self.scheme.tests]
