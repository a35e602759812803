"""The one parser behind `pytest-check` and `%%test`."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from im_pytest.gates import GATES


class WrongCall(ValueError):
    """The message says what to change."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WrongCall(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")

    def read(self, args: Sequence[str]) -> argparse.Namespace:
        options, unknown = self.parse_known_args(args)
        if flag := next((arg for arg in unknown if arg.startswith("-")), None):
            from difflib import get_close_matches

            flag = flag.partition("=")[0]
            known = re.findall(r"--[a-z][\w-]*", self.format_usage())
            bare = {name.lstrip("-"): name for name in known}
            starts = [name for name in bare if len(flag) > 3 and name.startswith(flag.lstrip("-"))]
            near = [
                bare[name] for name in starts or get_close_matches(flag.lstrip("-"), bare, n=1, cutoff=0.65)
            ]
            advice = f"Did you mean {near[0]}?" if near else f"See {self.prog} --help."
            raise WrongCall(f"There is no option {flag}. {advice}")
        if unknown:
            raise WrongCall(
                f"Did not expect {unknown[0]}. Check one project at a time, and quote a path with spaces."
            )
        return options


def seconds(given: str | float) -> float:
    try:
        if 0 < float(given) < float("inf"):
            return float(given)
    except (TypeError, ValueError):
        pass
    raise argparse.ArgumentTypeError(f"the time limit must be a number of seconds above zero, not {given!r}")


def python_options(
    target: object, *, timeout: float | None, accept_cases: bool, rewrite_cases: bool, **given: object
) -> argparse.Namespace:
    """The arguments of check() or checking(), as the parser would have given them."""
    try:
        limit = None if timeout is None else seconds(timeout)
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"timeout: {error}") from None
    flags = ["--accept-cases"] * accept_cases + ["--rewrite-cases"] * rewrite_cases
    return argparse.Namespace(target=target, timeout=limit, json=False, html=None, flags=flags, **given)


def _positive(given: str) -> int:
    if not given.isdecimal() or not int(given):
        raise argparse.ArgumentTypeError(f"must be a whole number above zero, not {given!r}")
    return int(given)


def check_parser(name: str, target: str) -> Parser:
    parser = Parser(name, description="Run a project's tests and explain the result.", allow_abbrev=False)
    add = parser.add_argument
    add("target", nargs="?", metavar="PROJECT", help=target)
    add("--tests", metavar="PATH", help="the test file, or the folder that holds it")
    add("--solution", action="store_true", help="check <project>_solution.py in place of <project>.py")
    add("--nice", action="store_true", default=True, help="explain failures in plain words (the default)")
    add("--no-nice", action="store_false", dest="nice", help="show pytest's explanation of a failed assert")
    add("--raw", action="store_true", help="show what pytest -v prints")
    add("--all", action="store_false", dest="failfast", default=False, help="run every test (the default)")
    add("-x", "--failfast", action="store_true", help="stop at the first failure")
    add("--timeout", type=seconds, metavar="S", help="the limit for loading the code and for unmarked tests")
    add("--strength", action="store_true", help="also show the bugs that the tests would miss")
    add("--json", action="store_true", help="print the report as JSON, and nothing else")
    add("--html", metavar="FILE", help="also write the report as a web page")
    passed_on = {
        "--accept-cases": "write the output of cases that have no expectation yet",
        "--rewrite-cases": "also replace the expectations that differ",
        **{gate.flag: f"also run the {gate.what}" for gate in GATES},
    }
    for flag, help in passed_on.items():
        add(flag, action="append_const", dest="flags", const=flag, default=[], help=help)
    return parser


def command_parser() -> Parser:
    parser = check_parser("pytest-check", "a project's name, its .py file or its folder")
    parser.add_argument("--version", action="store_true", help="print the version")
    add = parser.add_argument_group("for teachers").add_argument
    add("--sweep", metavar="DIR", help="check the solution of every project in DIR and below")
    add("--handins", metavar="DIR|ZIP", help="mark these hand-ins: a folder, or a course platform's download")
    add("--gradebook", metavar="CSV", help="also fill in a copy of this sheet, exported from the platform")
    add("--gradebook-column", metavar="NAME", help="the column to fill in, where that is not clear")
    add("--new", metavar="NAME", help="start a project: a brief, a stub, a solution and tests")
    add("--release", metavar="DIR", help="write the students' copies of the projects in DIR to --out")
    add("--out", metavar="DIR", help="where to write (for a sweep, the default is sweep-report)")
    add(
        "--jobs",
        type=_positive,
        metavar="N",
        help="how many to run at once (default: by the number of processors)",
    )
    return parser
