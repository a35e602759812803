"""Exceptions that the checker itself raises in a test or in the student's code."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from im_pytest.report import Failure


class AskedForInput(OSError):
    """An OSError, as under raw pytest, so that code which catches it gets the same verdict in both."""


class HitBreakpoint(BaseException):
    pass


class Explained(AssertionError):
    """A failure that comes with its own explanation."""

    def __init__(self, failure: "Failure") -> None:
        super().__init__("\n".join(filter(None, [failure.message, failure.detail, *failure.notes])))
        self.failure = failure
