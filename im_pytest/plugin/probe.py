"""Looks for an input on which the code and a changed version of it differ."""

import copy
import dis
import inspect
import io
import random
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from itertools import islice
from types import FrameType
from typing import Any

from im_pytest.job import Variant
from im_pytest.plugin.seen import Seen, difference, plain
from im_pytest.plugin.trials import Step, Trial, constants_in, from_seed, guesses, trials, written
from im_pytest.projects import is_installed

# Counted in lines run, not in seconds, so that the same code always gives the same findings.
LINES_PER_TRIAL = 20_000
LINES_IN_ALL = 150_000
TRIALS = 1500

_CHANCE = re.compile(r"\b(random|secrets|uuid|urandom|time|datetime)\b")

Finding = tuple[Trial, str, str]  # the input, what it gives now, and what it gives with the change

Version = Callable[[], dict[str, Any]]  # gives a fresh copy of the code's names


class _TooLong(BaseException):
    pass


class Probe:
    def __init__(self, original: Version, changed: Version) -> None:
        self.versions = original, changed
        self.lines = 0
        self.stop_at = 0

    def search(self, variant: Variant) -> list[str] | None:
        """A finding, with its input as it could be typed."""
        random.seed(0)
        spaces = [version() for version in self.versions]
        seeds = [from_seed(seed) for seed in variant.seeds]
        if not seeds and inspect.isfunction(function := spaces[0].get(variant.function)):
            required = function.__code__.co_argcount - len(function.__defaults__ or ())
            seeds = guesses(variant.function, required)
        repeats = 20 if _CHANCE.search(variant.original) else 1
        for trial in islice(trials(seeds, constants_in(variant.original)), TRIALS):
            if self.lines > LINES_IN_ALL:
                break
            found = self.compare(trial, spaces)
            if found and self.holds(found, repeats):
                return [written(found[0]), *found[1:]]
        return None

    def holds(self, found: Finding, repeats: int) -> bool:
        """The change must be the cause: not chance, nor what other calls left in memory or in files."""
        original, changed = self.versions
        if any(self.compare(found[0], [original(), changed()]) != found for _ in range(repeats)):
            return False
        return self.compare(found[0], [original(), original()]) is None

    def compare(self, trial: Trial, spaces: list[dict[str, Any]]) -> Finding | None:
        runs = zip(self.observe(trial, spaces[0]), self.observe(trial, spaces[1]), strict=False)
        try:
            for steps, (now, then) in enumerate(runs, 1):
                if not now.is_fair:
                    break
                if words := difference(now, then):
                    return trial[:steps], *words
        except _TooLong:
            pass
        return None

    def observe(self, trial: Trial, space: dict[str, Any]) -> Iterator[Seen]:
        owner = space.get(trial[0].name.partition(".")[0])
        for number, step in enumerate(trial):
            step = step._replace(args=copy.deepcopy(step.args))
            screen = io.StringIO()
            self.stop_at = self.lines + LINES_PER_TRIAL
            try:
                with redirect_stdout(screen):
                    sys.settrace(self.count)
                    result = _call(owner, step, is_first=number == 0)
                    if number == 0:
                        owner = result
                    is_lazy = isinstance(result, Iterator) and (number > 0 or len(trial) == 1)
                    if is_lazy:
                        result = list(islice(result, 200))
            except (Exception, SystemExit) as error:
                sys.settrace(None)
                seen = Seen(error=type(error).__name__, is_fair=_is_deliberate(error))
            else:
                sys.settrace(None)
                seen = Seen(plain(result), "", screen.getvalue(), plain(step.args), is_lazy)
            finally:
                sys.settrace(None)
            if self.lines > self.stop_at:  # the code's own `except:` swallowed it
                raise _TooLong
            yield seen
            if seen.error:
                return

    def count(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "call" and is_installed(frame.f_code.co_filename):
            return None
        self.lines += 1
        if self.lines > self.stop_at:
            raise _TooLong
        return self.count


def _call(owner: Any, step: Step, is_first: bool) -> Any:
    """For a first step the owner is the function or class that it names, and later the object it made."""
    attributes = step.name.split(".")
    for name in attributes[1:] if is_first else attributes:
        owner = getattr(owner, name)
    if step.is_property:
        return owner
    unnamed = len(step.args) - len(step.keywords)
    return owner(*step.args[:unnamed], **dict(zip(step.keywords, step.args[unnamed:], strict=True)))


def _is_deliberate(error: BaseException) -> bool:
    level = error.__traceback__
    while level and level.tb_next:
        level = level.tb_next
    if level is None or is_installed(level.tb_frame.f_code.co_filename):
        return False
    return dis.opname[level.tb_frame.f_code.co_code[level.tb_lasti]] == "RAISE_VARARGS"
