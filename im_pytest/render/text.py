"""A Report as text for a terminal."""

import os
import re
import sys
from collections.abc import Iterator
from typing import TextIO

from im_pytest.gaps import Strength
from im_pytest.report import BROKEN, Blame, Excerpt, Failure, Group, Report, Status
from im_pytest.words import count

SHOWN_PER_FUNCTION = 3
SHOWN_IN_ALL = 12
SHOWN_PRINTED_LINES = 6
LINED_UP_FROM = 12  # shorter values are compared easily enough in the sentence itself

# Control characters, lone surrogates and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_NOT_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")
_PLAIN_SIGNS = str.maketrans({"✓": "+", "✗": "x", "○": "o", "–": "-", "…": "...", "│": "|", "±": "+-"})
_COLOURS = {"green": "32", "red": "31", "yellow": "33", "dim": "2", "bold": "1", "mark": "1;7"}


def printable(text: str) -> str:
    """Users' text with everything escaped that a terminal would obey or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def has_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32" and not ("WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ):
        return False  # the old console shows the codes themselves
    return stream.isatty()


def write(text: str, stream: TextIO | None = None) -> None:
    """Print, whatever the console's encoding can hold."""
    stream = stream or sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not "✓".encode(encoding, "ignore"):
        text = text.translate(_PLAIN_SIGNS)
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def show(report: Report) -> None:
    write(text(report, has_colour(sys.stdout)))


def text(report: Report, colour: bool = False) -> str:
    if report.raw:
        pieces = _NOT_COLOUR.split(report.raw.rstrip())
        return "".join(piece if index % 2 else printable(piece) for index, piece in enumerate(pieces))
    return "\n".join(Pen(colour).report(report))


class Pen:
    def __init__(self, colour: bool) -> None:
        self.colour = colour
        self.room = SHOWN_IN_ALL

    def paint(self, text: str, colour: str) -> str:
        text = printable(text)
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self.colour and text else text

    def report(self, report: Report) -> Iterator[str]:
        if report.file:
            yield self.paint(f"Checking {report.file}", "dim")
            yield ""
        if report.problem:
            first, *rest = self.failure(report.problem, blame=False)
            yield f"{self.paint('✗', 'red')} {first}"
            yield from (f"    {line}" for line in [*rest, *self.printed(report.output)])
        else:
            for group in report.groups:
                yield from self.group(group)
        if report.strength:
            yield from self.strength(report.strength)
        if report.notes:
            yield ""
            yield from map(printable, report.notes)
        yield ""
        yield self.paint(report.summary, "green" if report.ok else "bold")

    def strength(self, strength: Strength) -> Iterator[str]:
        leading = strength.leading
        for gap in leading:
            yield from ("", f"{self.paint('!', 'yellow')} {printable(gap.function)}")
            yield from (f"    {printable(line)}" for line in (gap.fact, gap.proof))
        more = len(strength.gaps) - len(leading)
        asides = [f"… and {count(more, 'more gap')}, listed in the panel and by --html."] * bool(more)
        asides += [strength.unproven_title] * bool(strength.unproven)
        if lines := [
            *map(printable, strength.remarks[:12]),
            *(self.paint(aside, "dim") for aside in asides),
            *filter(None, [printable(strength.cut_short)]),
        ]:
            yield from ("", *lines)

    def group(self, group: Group) -> Iterator[str]:
        name, status = printable(group.name), group.status
        skipped = [test for test in group.tests if test.status is Status.SKIPPED]
        reasons = "; ".join(list(dict.fromkeys(test.message for test in skipped))[:3])
        if status is Status.PASSED:
            aside = f"  ({len(skipped)} skipped: {reasons})" if skipped else ""
            yield f"{self.paint('✓', 'green')} {name}{self.paint(aside, 'dim')}"
        elif status is Status.SKIPPED:
            yield self.paint(f"– {name} was skipped: {reasons}", "dim")
        elif status is Status.NOT_RUN:
            yield self.paint(f"– {name} was not {'fully ' if group.passed else ''}checked", "dim")
        elif status is Status.UNDEFINED:
            test = next(test for test in group.tests if test.status is Status.UNDEFINED)
            said = " ".join([test.message, *(test.failure.notes if test.failure else [])])
            lead = "" if group.name in test.undefined else f"{name} has to wait: "
            yield f"{self.paint('○', 'yellow')} {lead}{printable(said)}"
        else:
            score = f"  ({group.passed} of {len(group.tests)} tests pass)" if len(group.tests) > 1 else ""
            yield f"{self.paint('✗', 'red')} {name}{self.paint(score, 'dim')}"
            yield from (f"    {line}".rstrip() for line in self.failures(group))

    def failures(self, group: Group) -> Iterator[str]:
        distinct = {test.message: test for test in reversed(group.tests) if test.status in BROKEN}
        tests = [test for test in group.broken if distinct[test.message] is test]
        shown = tests[: min(SHOWN_PER_FUNCTION, self.room)]
        self.room -= len(shown)
        said: set[str] = set()
        for test in shown:
            if test.failure:
                yield from self.failure(test.failure, said=said)
            yield from (f"  {line}" for line in self.printed(test.output))
        if shown and len(tests) > len(shown):
            yield self.paint(f"… and {count(len(tests) - len(shown), 'more failure')}", "dim")

    def failure(self, failure: Failure, blame: bool = True, said: set[str] | None = None) -> Iterator[str]:
        """`said` holds the advice that the failures above have given already, and their places."""
        said = set() if said is None else said
        yield from printable(failure.message).split("\n")
        inset = "  " if blame else ""
        lines = []
        if (
            failure.expected
            and failure.actual
            and len(failure.expected.text + failure.actual.text) > 2 * LINED_UP_FROM
        ):
            lines += self.excerpt("expected: ", failure.expected, carets=False)
            lines += self.excerpt("got:      ", failure.actual)
        is_new_place = failure.place not in said
        if failure.source and is_new_place:
            lines += self.excerpt(f"{failure.place}:  ", failure.source)
        elif failure.line:
            lines.append(printable(f"at {failure.place}"))
        if failure.variables and is_new_place:
            lines.append(
                printable(
                    "with " + ", ".join(f"{name} = {value}" for name, value in failure.variables.items())
                )
            )
        lines += printable(failure.detail).splitlines()
        advice = [*failure.notes, *(f"Hint: {hint}" for hint in failure.hints)]
        if blame and failure.blame is not Blame.CODE:
            where = "tests" if failure.blame is Blame.TESTS else "set-up"
            advice.append(f"The problem is in the {where}, not in your code.")
        lines += [line for note in advice if note not in said for line in printable(note).split("\n")]
        said.update(advice, filter(None, [failure.place]))
        yield from (inset + line for line in lines)

    def excerpt(self, label: str, excerpt: Excerpt, carets: bool = True) -> list[str]:
        before, marked, after = excerpt.parts
        lead = self.paint(label, "dim") + printable(before)
        lines = [lead + self.paint(marked, "mark") + printable(after)]
        if carets and excerpt.end > excerpt.start and not (self.colour and marked):
            lines.append(" " * len(printable(label + before)) + "^" * max(len(printable(marked)), 1))
        return lines

    def printed(self, output: str) -> list[str]:
        lines = output.splitlines()
        half = SHOWN_PRINTED_LINES // 2
        if len(lines) > SHOWN_PRINTED_LINES + 1:
            lines[half:-half] = ["…"]
        cut = [line if len(line) <= 200 else f"{line[:200]}…" for line in lines]
        return (
            [self.paint(line, "dim") for line in ["It printed:", *(f"│ {line}" for line in cut)]]
            if cut
            else []
        )
