"""Windows calls that stand in for process groups and signals. Python has no functions for them."""

import ctypes
import signal
import struct
import sys
from collections.abc import Callable
from ctypes import wintypes

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
for _name in ("CreateJobObjectW", "CreateEventW", "OpenProcess", "OpenThread"):
    getattr(_kernel, _name).restype = wintypes.HANDLE

_EXTENDED_LIMITS, _SIZE_OF_EXTENDED_LIMITS = 9, 144 if sys.maxsize > 2**32 else 112
_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400  # the second: no dialog after a crash
_PROCESS_SET_QUOTA_AND_TERMINATE = 0x101
_THREAD_QUERY_INFORMATION = 0x40
_FOR_EVER, _ONLY_ONCE = wintypes.DWORD(-1), 8


class _Handle(wintypes.HANDLE):
    """Closed when it is dropped, if not before."""

    def close(self) -> None:
        value, self.value = self.value, None
        if value:
            _kernel.CloseHandle(wintypes.HANDLE(value))

    __del__ = close


def tie_to_this_process(pid: int) -> Callable[[], object]:
    """Put it in a job object. Windows ends all in the job when our handle closes, as it does if we die."""
    job = _Handle(_kernel.CreateJobObjectW(None, None))
    flags = struct.pack("16xI", _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION)
    limits = ctypes.create_string_buffer(flags, _SIZE_OF_EXTENDED_LIMITS)
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
    # If this is refused, the worker can still be killed, only not its children.
    _kernel.AssignProcessToJobObject(
        job, _Handle(_kernel.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid))
    )
    return job.close


def thread_timer(thread_id: int) -> Callable[[], float]:
    """A function that gives the CPU seconds that a thread of any process has used."""
    thread = _Handle(_kernel.OpenThread(_THREAD_QUERY_INFORMATION, False, thread_id))

    def seconds() -> float:
        _, _, system, user = times = [ctypes.c_uint64() for _ in range(4)]
        _kernel.GetThreadTimes(thread, *map(ctypes.byref, times))
        return (system.value + user.value) / 1e7

    return seconds


class Tripwire:
    """Lets the supervisor abort a worker that is stuck in C code, so that faulthandler says where."""

    def __init__(self, pid: int) -> None:
        self.event = _Handle(_kernel.CreateEventW(None, False, False, f"im-pytest-stop-{pid}"))
        self.wait = wintypes.HANDLE()

    def arm(self) -> None:
        """In the worker. A thread of Windows' own will call C's raise(SIGABRT), which needs no GIL."""
        send_signal, abort = ctypes.CDLL("ucrtbase")["raise"], ctypes.c_void_p(signal.SIGABRT)
        _kernel.RegisterWaitForSingleObject(
            ctypes.byref(self.wait), self.event, send_signal, abort, _FOR_EVER, _ONLY_ONCE
        )

    def disarm(self) -> None:
        _kernel.UnregisterWait(self.wait)

    def trip(self) -> None:
        _kernel.SetEvent(self.event)
