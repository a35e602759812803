"""Spends a waiting worker's idle time on the page faults that would otherwise be a third of its run."""

import select
import sys
from contextlib import suppress

_MADV_POPULATE_WRITE = 23  # Linux 5.14 and later; an older kernel just refuses
_IN_ALL = 64 << 20


def copy_shared_pages(until_readable: int) -> None:
    """A forked process shares its memory until it writes there, and Python writes to all that it reads."""
    if sys.platform != "linux":
        return
    job = select.poll()
    job.register(until_readable, select.POLLIN)
    with suppress(ImportError, OSError), open("/proc/self/maps", "rb") as maps:
        import ctypes

        advise, room = ctypes.CDLL(None).madvise, _IN_ALL
        for span, access, *_ in map(bytes.split, maps):
            start, end = (int(edge, 16) for edge in span.split(b"-"))
            if access != b"rw-p":
                continue
            for piece in range(start, end, 1 << 20):
                if room <= 0 or job.poll(0):
                    return
                size = min(1 << 20, end - piece)
                advise(ctypes.c_void_p(piece), ctypes.c_size_t(size), _MADV_POPULATE_WRITE)
                room -= size
