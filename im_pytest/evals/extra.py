"""What to say when Inspect is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

# Names the extra's contents: "im-pytest[inspect]" would fetch another package of that name from PyPI.
INSTALL = "python -m pip install inspect-ai pytest-rerunfailures"


@contextmanager
def needs_inspect() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "inspect_ai":
            raise
        message = f"This needs Inspect AI, from the inspect extra. Install it with: {INSTALL}"
        raise ModuleNotFoundError(message, name=error.name) from None
