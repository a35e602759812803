"""Exceptions that the checker raises inside the student's code."""


class AskedForInput(OSError):
    """An OSError, as under raw pytest, so that code which catches it gets the same verdict in both."""


class HitBreakpoint(BaseException):
    pass
