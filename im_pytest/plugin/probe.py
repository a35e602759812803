"""Looks for an input on which the code and a changed version of it differ."""

import dis
import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

from im_pytest.job import Send, Variant
from im_pytest.plugin.loading import WatchedCode
from im_pytest.plugin.seen import Seen, difference, plain
from im_pytest.plugin.trials import Step, Trial, constants_in, files_in, from_seed, guesses, trials, written
from im_pytest.projects import is_installed

# Counted in lines run, not in seconds, so that the same code always gives the same findings.
LINES_PER_TRIAL = 20_000
LINES_IN_ALL = 150_000
TRIALS = 1500
REPEATS = 20  # of a finding, before it is believed

Finding = tuple[Trial, str, str]  # the input, what it gives now, and what it gives with the change

Version = Callable[[], dict[str, Any]]  # gives a fresh copy of the code's names


def look_for_input(code: WatchedCode, variant: Variant, send: Send) -> None:
    send("found", "unnoticed", None)
    send("probing")
    with suppress(Exception):  # then no input was found, which is held against no one
        probe = Probe(lambda: code.version(variant, False), lambda: code.version(variant, True))
        send("found", "unnoticed", probe.search(variant))


class _TooLong(BaseException):
    pass


class Disk:
    """Notes the files that a trial writes, and puts them back, so that no trial meets another's."""

    def __init__(self) -> None:
        self.before: dict[Path, bytes | None] | None = None
        sys.addaudithook(self.on_event)

    def on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and self.before is not None and isinstance(args[0], str | Path):
            path = Path(args[0]).absolute()
            if args[2] & (os.O_WRONLY | os.O_RDWR) and path not in self.before:
                self.before[path] = path.read_bytes() if path.is_file() else None

    @contextmanager
    def holding(self, files: dict[str, str]) -> Iterator[None]:
        before: dict[Path, bytes | None] = {}
        self.before = before
        try:
            for name, text in files.items():
                Path(name).write_text(text, encoding="utf-8")
            yield
        finally:
            self.before = None
            for path, data in before.items():
                with suppress(OSError):
                    if data is not None:
                        path.write_bytes(data)
                    elif path.is_file():
                        path.unlink()

    def written(self) -> tuple[tuple[str, str], ...]:
        paths = sorted(filter(os.path.isfile, self.before or ()))
        return tuple((path.name, path.read_text("utf-8", "replace")) for path in paths)


class Probe:
    def __init__(self, original: Version, changed: Version) -> None:
        self.versions = original, changed
        self.disk = Disk()
        self.endless: list[Step] = []  # methods such as a game's main loop, which would use up the lines
        self.lines = 0
        self.stop_at = 0

    def search(self, variant: Variant) -> list[str] | None:
        """A finding, with its input as it could be typed."""
        spaces = [version() for version in self.versions]
        seeds = [from_seed(seed) for seed in variant.seeds]
        if not seeds and inspect.isfunction(function := spaces[0].get(variant.function)):
            required = function.__code__.co_argcount - len(function.__defaults__ or ())
            seeds = guesses(variant.function, required)
        pairs = zip(variant.original.splitlines(), variant.source.splitlines(), strict=False)
        line = next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)
        for trial in islice(trials(seeds, constants_in(variant.original, line)), TRIALS):
            if self.lines > LINES_IN_ALL:
                break
            found = None if any(step in self.endless for step in trial) else self.compare(trial, spaces)
            if found and self.holds(found := self.shortened(found, spaces)):
                return [written(found[0]), *found[1:]]
        return None

    def shortened(self, found: Finding, spaces: list[dict[str, Any]]) -> Finding:
        """Without the calls in the middle that make no difference."""
        for at in reversed(range(1, len(found[0]) - 1)):
            found = self.compare((*found[0][:at], *found[0][at + 1 :]), spaces) or found
        return found

    def holds(self, found: Finding) -> bool:
        """The change must be the cause: not chance, nor what other calls left in memory."""
        original, changed = self.versions
        spaces = [original(), changed()]
        if self.compare(found[0], spaces) != found:
            return False
        # Loading may be slow, so it is repeated only for code that remembers its calls.
        is_steady = all(self.compare(found[0], spaces) == found for _ in range(REPEATS)) or all(
            self.compare(found[0], [original(), changed()]) == found for _ in range(REPEATS)
        )
        return is_steady and self.compare(found[0], [original(), original()]) is None

    def compare(self, trial: Trial, spaces: list[dict[str, Any]]) -> Finding | None:
        runs = []
        for space in spaces:
            with self.disk.holding(files_in(trial)):
                runs.append(list(self.observe(trial, space)))
            if not runs[0]:
                return None
        for steps, (now, then) in enumerate(zip(*runs, strict=False), 1):
            if not now.is_fair:
                break
            if words := difference(now, then):
                return trial[:steps], *words
        return None

    def observe(self, trial: Trial, space: dict[str, Any]) -> Iterator[Seen]:
        """What each step shows, up to the first that raises or takes too long."""
        owner = space.get(trial[0].name.partition(".")[0])
        for number, step in enumerate(trial):
            screen = io.StringIO()
            self.stop_at = self.lines + LINES_PER_TRIAL
            try:
                with redirect_stdout(screen):
                    sys.settrace(self.count)
                    # From the text, so that what is shown is what was run.
                    step = step._replace(args=eval(repr(step.args), space, {"Path": Path}))
                    result = _call(owner, step, is_first=number == 0)
                    if number == 0:
                        owner = result
                    is_lazy = isinstance(result, Iterator) and (number > 0 or len(trial) == 1)
                    if is_lazy:
                        result = list(islice(result, 200))
            except (Exception, SystemExit, _TooLong) as error:
                sys.settrace(None)
                seen = Seen(error=type(error).__name__, is_fair=_is_deliberate(error))
            else:
                sys.settrace(None)
                seen = Seen(
                    plain(result), "", screen.getvalue(), plain(step.args), self.disk.written(), is_lazy
                )
            if self.lines > self.stop_at:  # also if the code's own `except:` swallowed it
                self.endless += [step] if number and not step.args else []
                return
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
    if step.is_attribute:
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
