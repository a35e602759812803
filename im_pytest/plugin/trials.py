"""Inputs to try on two versions of the code: the tests' own, varied a little at a time."""

import ast
from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import Any, NamedTuple


class Step(NamedTuple):
    """One call. After the first, each is a method of the object that the first made."""

    name: str
    args: tuple[Any, ...]
    keywords: tuple[str, ...] = ()  # the names of the last arguments
    is_property: bool = False

    def __str__(self) -> str:
        if self.is_property:
            return self.name
        labels = [""] * (len(self.args) - len(self.keywords)) + [f"{name}=" for name in self.keywords]
        arguments = (f"{label}{arg!r}" for label, arg in zip(labels, self.args, strict=True))
        return f"{self.name}({', '.join(arguments)})"


Trial = tuple[Step, ...]


def written(trial: Trial) -> str:
    """As it could be typed."""
    first, *rest = trial
    if len(rest) < 2:
        return ".".join(map(str, trial))
    return "; ".join([f"x = {first}", *(f"x.{step}" for step in rest)])


def from_seed(seed: Sequence[Any]) -> Trial:
    """From the calls as the survey noted them."""
    return tuple(
        Step(name, ast.literal_eval(args or "()"), tuple(keywords), is_property=args is None)
        for name, args, keywords in seed
    )


def constants_in(source: str) -> list[Any]:
    """The numbers and short strings in the code, those that it compares with first."""
    tree = ast.parse(source)
    compared = (part for node in ast.walk(tree) if isinstance(node, ast.Compare) for part in ast.walk(node))
    found = (node.value for node in chain(compared, ast.walk(tree)) if isinstance(node, ast.Constant))
    short = (
        value
        for value in found
        if type(value) in (int, float) or (type(value) is str and 0 < len(value) <= 12)
    )
    return list({repr(value): value for value in short}.values())[:24]


def trials(seeds: Sequence[Trial], constants: list[Any]) -> Iterator[Trial]:
    """Nearest to the tests' own first. Always in the same order."""
    seeds = sorted(seeds, key=lambda seed: len(written(seed)))[:40]
    constants = [
        *constants,
        *(arg for seed in seeds for step in seed for arg in step.args if type(arg) in (int, float)),
    ][:40]
    steps = list({str(step): step for seed in seeds for step in seed[1:]}.values())[:12]
    near = list(_in_turn([_varied(seed, constants, steps) for seed in seeds]))
    seen = set()
    for trial in chain(seeds, near, _in_turn([_varied(trial, constants, steps) for trial in near[:200]])):
        if (text := written(trial)) not in seen and len(text) < 300:
            seen.add(text)
            yield trial


def _in_turn(sources: list[Iterator[Trial]]) -> Iterator[Trial]:
    return (trial for row in zip_longest(*sources) for trial in row if trial is not None)


def _varied(trial: Trial, constants: list[Any], steps: list[Step]) -> Iterator[Trial]:
    def with_step(at: int, step: Step) -> Trial:
        return (*trial[:at], step, *trial[at + 1 :])

    def each_argument(at: int, index: int) -> Iterator[Trial]:
        step = trial[at]
        if index == len(step.args) - 1:  # the survey sees a default as if the test had passed it
            yield with_step(at, step._replace(args=step.args[:-1], keywords=step.keywords[:-1]))
        others = [arg for arg in step.args if type(arg) is type(step.args[index])]  # two equal arguments
        for value in chain(_near(step.args[index], constants), others):
            yield with_step(at, step._replace(args=(*step.args[:index], value, *step.args[index + 1 :])))

    def sequences() -> Iterator[Trial]:
        for at in range(1, len(trial)):
            yield (*trial[:at], *trial[at + 1 :])  # one call fewer
            yield (*trial[: at + 1], *trial[at:])  # one call twice
        if len(trial) > 1:
            yield from ((*trial, step) for step in steps)

    places = [(at, index) for at, step in enumerate(trial) for index in range(len(step.args))]
    return _in_turn([*(each_argument(*place) for place in places), sequences()])


def _near(value: Any, constants: list[Any]) -> Iterator[Any]:
    """Values of the same kind."""
    kind = type(value)
    if kind is bool:
        yield not value
    elif kind in (int, float):
        for number in (*(one for one in constants if type(one) in (int, kind)), value, 0):
            yield from (kind(number), kind(number + 1), kind(number - 1))
        yield from (-value, value * 2, *([value + 0.5, value / 3] if kind is float else []))
    elif kind is str:
        yield from (value.lower(), value.upper(), "", value[:-1], value[1:], value[:1])
        yield from (value + value[:1], value * 2, value[::-1])
        yield from (f" {value} ", value + "\n")
        yield from ((value * size)[:size] for size in _sizes(constants))
        for word in (one for one in constants if type(one) is str):
            yield from (word, value + word, word + value, value[: -len(word)] + word)
    elif kind in (list, tuple):
        yield from (value[:0], value[:1], value[1:], value[:-1], value[::-1])
        yield from (value + value[:1], value + value[-1:])
        yield from ((value * size)[:size] for size in _sizes(constants))
        for index in range(min(len(value), 3)):
            yield from (
                kind([*value[:index], item, *value[index + 1 :]]) for item in _near(value[index], constants)
            )
    elif kind is dict:
        yield {}
        for key in list(value)[:3]:
            yield {other: item for other, item in value.items() if other != key}
            yield from ({**value, key: item} for item in _near(value[key], constants))
    elif kind is set:
        yield from (set(items) for items in _near(sorted(value, key=repr), constants))


def _sizes(constants: list[Any]) -> list[int]:
    sizes = [size for size in constants if type(size) is int and 0 < size < 40]
    return [size + step for size in sizes[:6] for step in (0, 1, -1)]


def guesses(name: str, parameters: int) -> list[Trial]:
    """For a function that no test calls."""
    values = (2, "Ab c", [3, 1, 2])
    return [(Step(name, args),) for args in product(values, repeat=parameters)] if 0 < parameters <= 3 else []
