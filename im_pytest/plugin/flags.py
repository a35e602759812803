"""Command-line flags that give way to a project or plugin with a flag of the same name.

Registering `--solution` outright would crash every suite whose conftest.py does too. So each flag
is registered as `--im-solution`, and the public spelling is rewritten when nobody else has claimed it.
"""

from collections.abc import Iterable
from typing import Any

import pytest

from im_pytest.gates import GATES


def private(flag: str) -> str:
    return f"--im-{flag.removeprefix('--')}"


def add(parser: pytest.Parser, flag: str, help: str, **how: Any) -> None:
    parser.getgroup("im-pytest").addoption(private(flag), help=f"Or just {flag}: {help}", **how)


def claim(parser: pytest.Parser, args: list[str], flags: list[str]) -> list[str]:
    """`args`, with those of our `flags` that nobody else knows in their private spelling."""
    given = {arg for arg in args if arg.partition("=")[0] in flags}
    # A check opens a gate by its private spelling, which a conftest.py with that flag must hear of too.
    meant = [gate.flag for gate in GATES if private(gate.flag) in args and gate.flag not in args]
    if not given and not meant:
        return args
    unknown = parser.parse_known_and_unknown_args([*args, *meant])[1]
    ours = given.intersection(unknown)
    return [flag for flag in meant if flag not in unknown] + [
        private(arg) if arg in ours else arg for arg in args
    ]


def publish(config: pytest.Config, switches: Iterable[str]) -> None:
    """Make `config.getoption("--runslow")` work, whoever has registered that flag."""
    for flag in switches:
        name = flag.removeprefix("--").replace("-", "_")
        is_on = bool(config.getoption(private(flag), False))
        setattr(config.option, flag, is_on)  # getoption() falls back on this if no option is spelled so
        if is_on:
            setattr(config.option, name, True)
