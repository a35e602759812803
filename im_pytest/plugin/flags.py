"""Command-line flags that give way to a project or plugin with a flag of the same name.

Registering `--solution` outright would crash every suite whose conftest.py does too. So each flag
is registered as `--im-solution`, and the public spelling is rewritten when nobody else has claimed it.
"""

from collections.abc import Iterable
from typing import Any

import pytest


def private(flag: str) -> str:
    return f"--im-{flag.removeprefix('--')}"


def add(parser: pytest.Parser, flag: str, help: str, **how: Any) -> None:
    parser.getgroup("im-pytest").addoption(private(flag), help=f"Or just {flag}: {help}", **how)


def claim(parser: pytest.Parser, args: list[str], flags: list[str]) -> list[str]:
    """`args`, with those of our `flags` that nobody else knows in their private spelling."""
    given = {arg for arg in args if arg.partition("=")[0] in flags}
    if not given:
        return args
    ours = given.intersection(parser.parse_known_and_unknown_args(args)[1])
    return [private(arg) if arg in ours else arg for arg in args]


def publish(config: pytest.Config, switches: Iterable[str]) -> None:
    """Make `config.getoption("--runslow")` work, whoever has registered that flag."""
    for flag in switches:
        name = flag.removeprefix("--").replace("-", "_")
        is_on = bool(config.getoption(private(flag), False))
        setattr(config.option, flag, is_on)  # getoption() falls back on this if no option is spelled so
        if is_on:
            setattr(config.option, name, True)
