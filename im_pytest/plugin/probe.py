"""Looks for an input on which the code and a changed version of it differ."""

import ast
import copy
import dis
import inspect
import io
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

from im_pytest.explain.values import show
from im_pytest.job import Variant
from im_pytest.plugin.trials import Step, Trial, constants_in, guesses, trials, written
from im_pytest.projects import is_installed

# Counted in lines run, not in seconds, so that the same code always gives the same findings.
LINES_PER_TRIAL = 20_000
LINES_IN_ALL = 150_000
TRIALS = 1500

Version = Callable[[], dict[str, Any]]  # gives a fresh copy of the code's names


class _TooLong(BaseException):
    pass


class Seen(NamedTuple):
    """What a caller can observe."""

    result: Any = None
    error: str = ""
    printed: str = ""
    args: Any = ()
    is_fair: bool = True  # false if the input is one that the code was plainly not written for


class Probe:
    def __init__(self, original: Version, changed: Version) -> None:
        self.versions = original, changed
        self.lines = 0
        self.stop_at = 0

    def search(self, variant: Variant) -> list[str] | None:
        """The input, what it gives now, and what it gives with the change."""
        spaces = [version() for version in self.versions]
        seeds = [
            tuple(Step(name, ast.literal_eval(args), tuple(named)) for name, args, named in seed)
            for seed in variant.seeds
        ]
        if not seeds and inspect.isfunction(function := spaces[0].get(variant.function)):
            seeds = guesses(
                variant.function, function.__code__.co_argcount - len(function.__defaults__ or ())
            )
        for trial in islice(trials(seeds, constants_in(variant.original)), TRIALS):
            if self.lines > LINES_IN_ALL:
                break
            found = self.compare(trial, spaces)
            # Again on fresh copies, twice: what earlier trials left behind, or chance, must not be the cause.
            if found and all(
                self.compare(found[0], [version() for version in self.versions]) == found for _ in "12"
            ):
                return [written(found[0]), *found[1:]]
        return None

    def compare(self, trial: Trial, spaces: list[dict[str, Any]]) -> tuple[Trial, str, str] | None:
        runs = zip(self.observe(trial, spaces[0]), self.observe(trial, spaces[1]), strict=False)
        try:
            for steps, (now, then) in enumerate(runs, 1):
                if not now.is_fair:
                    break
                if words := _difference(now, then):
                    return trial[:steps], *words
        except _TooLong:
            pass
        return None

    def observe(self, trial: Trial, space: dict[str, Any]) -> Iterator[Seen]:
        thing = None
        for number, step in enumerate(trial):
            args, screen = copy.deepcopy(step.args), io.StringIO()
            plain = len(args) - len(step.keywords)
            self.stop_at = self.lines + LINES_PER_TRIAL
            try:
                with redirect_stdout(screen):
                    sys.settrace(self.count)
                    function = getattr(thing, step.name) if number else space[step.name]
                    result = function(*args[:plain], **dict(zip(step.keywords, args[plain:], strict=True)))
                    thing = thing if number else result
                    result = list(islice(result, 200)) if isinstance(result, Iterator) else result
                sys.settrace(None)
                yield Seen(_plain(result), "", screen.getvalue(), args)
            except (Exception, SystemExit) as error:
                sys.settrace(None)
                yield Seen(error=type(error).__name__, is_fair=_is_deliberate(error))
                return
            finally:
                sys.settrace(None)

    def count(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "call" and is_installed(frame.f_code.co_filename):
            return None
        self.lines += 1
        if self.lines > self.stop_at:
            raise _TooLong
        return self.count


def _is_deliberate(error: BaseException) -> bool:
    level = error.__traceback__
    while level and level.tb_next:
        level = level.tb_next
    if level is None or is_installed(level.tb_frame.f_code.co_filename):
        return False
    return dis.opname[level.tb_frame.f_code.co_code[level.tb_lasti]] == "RAISE_VARARGS"


class _Instance(NamedTuple):
    """The two versions have a class each, so their objects are told apart only by what their methods do."""

    kind: str

    def __repr__(self) -> str:
        return f"<{self.kind}>"


def _plain(value: Any, depth: int = 0) -> Any:
    if type(value) in (int, float, complex, str, bytes, bool, type(None), range, set, frozenset):
        return value
    if depth < 6 and type(value) in (list, tuple):
        return type(value)(_plain(item, depth + 1) for item in value)
    if depth < 6 and isinstance(value, dict):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    return (
        _Instance(type(value).__name__) if not hasattr(value, "tolist") else _plain(value.tolist(), depth + 1)
    )


def _same(one: Any, other: Any) -> bool:
    """As a reasonable test would see it: 2 equals 2.0, and a rounding error is no difference."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        both_whole = isinstance(one, int) and isinstance(other, int)
        return one == other or (
            not both_whole
            and (one != one and other != other or math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12))
        )
    if type(one) is type(other) and type(one) in (list, tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(item, other[key]) for key, item in one.items())
    return bool(one == other)


def _difference(now: Seen, then: Seen) -> tuple[str, str] | None:
    def result(seen: Seen) -> str:
        return f"raises {seen.error}" if seen.error else show(seen.result, 200)

    if now.error != then.error or not _same(now.result, then.result):
        words = result(now), result(then)
    elif now.printed != then.printed:
        words = f"prints {show(now.printed, 200)}", f"prints {show(then.printed, 200)}"
    elif not _same(now.args, then.args):
        one, other = next(pair for pair in zip(now.args, then.args, strict=True) if not _same(*pair))
        words = f"leaves its argument as {show(one, 200)}", f"as {show(other, 200)}"
    else:
        return None
    return words if words[0] != words[1] else None
