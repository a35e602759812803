"""Inputs to try on two versions of the code: the tests' own, varied a little at a time."""

import ast
import pickle
from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import Any, NamedTuple

LONGEST_TEXT = 300


class Step(NamedTuple):
    """One call. After the first, each is a method of the object that the first made.

    As an argument, a step stands for the object that it makes.
    """

    name: str
    args: tuple[Any, ...] = ()
    keywords: tuple[str, ...] = ()  # the names of the last arguments
    is_attribute: bool = False

    def __repr__(self) -> str:
        if self.is_attribute:
            return self.name
        labels = [""] * (len(self.args) - len(self.keywords)) + [f"{name}=" for name in self.keywords]
        arguments = (f"{label}{arg!r}" for label, arg in zip(labels, self.args, strict=True))
        return f"{self.name}({', '.join(arguments)})"


class File(NamedTuple):
    """An argument that names a file. What is varied is the text in it."""

    name: str
    text: str | None  # None if the code is to make the file
    is_path: bool

    def __repr__(self) -> str:
        return f"Path({self.name!r})" if self.is_path else repr(self.name)


Trial = tuple[Step, ...]


def files_in(trial: Trial) -> dict[str, str]:
    files = (arg for step in trial for arg in step.args if isinstance(arg, File))
    return {file.name: file.text for file in files if file.text is not None}


def written(trial: Trial) -> str:
    """As it could be typed."""
    first, *rest = trial
    calls = ".".join(map(repr, trial))
    if len(rest) > 1:
        calls = "; ".join([f"x = {first}", *(f"x.{step}" for step in rest)])
    files = " and ".join(f"{name} holds {text!r}" for name, text in files_in(trial).items())
    return f"{calls} when {files}" if files else calls


def to_seed(trial: Trial) -> tuple[str, str]:
    """For the way from one worker to the next. The supervisor reads only the name."""
    return trial[0].name, pickle.dumps(trial).hex()


def from_seed(seed: Sequence[str]) -> Trial:
    return tuple(pickle.loads(bytes.fromhex(seed[1])))


def constants_in(source: str, line: int) -> list[Any]:
    """The numbers and short strings in the code: first those it compares with, and those near `line`."""
    tree = ast.parse(source)
    named = {
        ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
    }
    compared = {part for node in ast.walk(tree) if isinstance(node, ast.Compare) for part in ast.walk(node)}
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Constant | ast.Name)]
    uses.sort(key=lambda use: abs(use.lineno - line) + 3 * (use not in compared))
    values = (
        node.value
        for use in uses
        for node in ast.walk(named.get(use.id, use) if isinstance(use, ast.Name) else use)
        # A fraction that is only a factor would be a strange value for a count.
        if isinstance(node, ast.Constant) and (use in compared or type(node.value) is not float)
        if node not in docstrings
    )
    short = (one for one in values if type(one) in (int, float) or (type(one) is str and 0 < len(one) <= 12))
    return list({repr(value): value for value in short}.values())[:24]


def trials(seeds: Sequence[Trial], constants: list[Any]) -> Iterator[Trial]:
    """Nearest to the tests' own first. Always in the same order."""
    by_text = {written(seed): seed for seed in seeds}
    seeds = [by_text[text] for text in sorted(by_text, key=len)[:40]]
    numbers = (arg for seed in seeds for step in seed for arg in step.args if type(arg) is int)
    constants = [*constants, *dict.fromkeys(numbers)][:40]
    steps = list({repr(step): step for seed in seeds for step in seed[1:]}.values())[:12]

    def around(some: Sequence[Trial]) -> Iterator[Trial]:
        return _in_turn([_varied(trial, constants, steps) for trial in some])

    def in_order() -> Iterator[Trial]:
        yield from seeds
        near = []
        for trial in around(seeds):
            near.append(trial)
            yield trial
        yield from around(near[:200])

    seen = set()
    for trial in in_order():
        if (text := written(trial)) not in seen and len(text) < LONGEST_TEXT + 100:
            seen.add(text)
            yield trial


def _in_turn(sources: list[Iterator[Any]]) -> Iterator[Any]:
    return (one for row in zip_longest(*sources) for one in row if one is not None)


def _varied(trial: Trial, constants: list[Any], steps: list[Step]) -> Iterator[Trial]:
    def sequences() -> Iterator[Trial]:
        for at in range(1, len(trial)):
            yield (*trial[:at], *trial[at + 1 :])  # one call fewer
            yield (*trial[: at + 1], *trial[at:])  # one call twice
        if len(trial) > 1:
            yield from ((*trial, step) for step in steps)

    return _in_turn([*(_with_one_varied(trial, at, constants) for at in range(len(trial))), sequences()])


def _with_one_varied(items: Any, at: int, constants: list[Any]) -> Iterator[Any]:
    return (type(items)([*items[:at], item, *items[at + 1 :]]) for item in _near(items[at], constants))


def _near(value: Any, constants: list[Any]) -> Iterator[Any]:
    """Values of the same kind."""
    kind = type(value)
    if kind is bool:
        yield not value
    elif kind in (int, float):
        for number in (*(one for one in constants if type(one) is not str), value, 0):
            like = float if kind is float else type(number)
            yield from (like(round(number + step, 10)) for step in (0, 1, -1))
        yield from (-value, value * 2, *([value + 0.5, value / 3] if kind is float else []))
    elif kind is str:
        lines = _near(value.split("\n"), constants) if "\n" in value else iter(())
        yield from _in_turn([_near_text(value, constants), map("\n".join, lines)])
    elif kind in (list, tuple):
        yield from (value[:0], value[:1], value[1:], value[:-1], value[::-1])
        yield from (value + value[:1], value + value[-1:])
        resized = ((value * size)[:size] for size in _sizes(constants))
        yield from _in_turn(
            [resized, *(_with_one_varied(value, at, constants) for at in range(len(value))[:3])]
        )
    elif kind is dict:
        yield {}
        for key in list(value)[:3]:
            yield {other: item for other, item in value.items() if other != key}
            yield from ({**value, key: item} for item in _near(value[key], constants))
    elif kind is set:
        yield from (set(items) for items in _near(sorted(value, key=repr), constants))
    elif kind is File and value.text is not None:
        yield from (value._replace(text=text) for text in _near(value.text, constants))
    elif kind is Step and value.args:
        args = value.args
        # The survey sees a default as if the test had passed it.
        yield value._replace(args=args[:-1], keywords=value.keywords[:-1])
        equal = (
            (*args[:at], other, *args[at + 1 :])
            for at, other in product(range(len(args)), args)
            if type(other) is type(args[at])
        )
        each = [_with_one_varied(args, at, constants) for at in range(len(args))]
        yield from (value._replace(args=varied) for varied in _in_turn([*each, equal]))


def _near_text(text: str, constants: list[Any]) -> Iterator[str]:
    yield from (text.lower(), text.upper(), "", text[:-1], text[1:], text[:1])
    yield from (text + text[:1], text * 2, text[::-1], f" {text} ", text + "\n")
    yield from (text.capitalize(), text + "!", text + "1", text + " .")
    words = (one for one in constants if type(one) is str)
    with_words = chain.from_iterable((one, text + one, one + text, text[: -len(one)] + one) for one in words)
    yield from _in_turn([((text * size)[:size] for size in _sizes(constants)), with_words])


def _sizes(constants: list[Any]) -> list[int]:
    sizes = [size for size in constants if type(size) is int and 0 < size < LONGEST_TEXT]
    return [size + step for size in sizes[:6] for step in (0, 1, -1)]


def guesses(name: str, parameters: int) -> list[Trial]:
    """For a function that no test calls."""
    values = (2, "Ab c", [3, 1, 2])
    return [(Step(name, args),) for args in product(values, repeat=parameters)] if 0 < parameters <= 3 else []
