"""Landlock: Linux itself refuses other files and processes, whichever program or library asks.

The numbers are those of <linux/landlock.h>. See landlock(7).
"""

import os
import stat
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from im_pytest.contain.kernel import call
from im_pytest.contain.paths import ABOUT_THE_MACHINE, SHARED_MEMORY, Paths

assert sys.platform == "linux"

_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_REMOVE_FILE = 1 << 5
_MAKE_CHAR = 1 << 6
_MAKE_REG = 1 << 8
_MAKE_BLOCK = 1 << 11
_REFER = 1 << 13  # move or link to another folder
_TRUNCATE = 1 << 14
_IOCTL_DEV = 1 << 15
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_BIND_AND_CONNECT_TCP = 0b11
_SCOPE_SOCKETS_AND_SIGNALS = 0b11


@cache
def version() -> int:
    """Landlock's ABI version, or 0 where it is missing or switched off."""
    try:
        return call("landlock_create_ruleset", 444, None, 0, 1)
    except OSError:
        return 0


def stops_truncation() -> bool:
    return version() >= 3


@cache
def stops_signals() -> bool:
    # Tried as well, since some Red Hat kernels claim version 6 without it.
    with suppress(OSError):
        os.close(_new_rules(_READ_FILE, 0, _SCOPE_SOCKETS_AND_SIGNALS))
        return version() >= 6
    return False


def confine(paths: Paths) -> Callable[[], None]:
    """Returns what each worker must call in its turn."""
    known = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version(), 16)) - 1
    scopes = _SCOPE_SOCKETS_AND_SIGNALS if stops_signals() else 0
    grants = [(path, _READ_FILE | _READ_DIR | _EXECUTE) for path in paths.readable]
    grants += [(path, _READ_DIR) for path in paths.listable]
    grants += [
        (paths.folder, ~(_MAKE_CHAR | _MAKE_BLOCK)),
        (os.devnull, _FOR_FILES),
        ("/proc", _READ_FILE | _READ_DIR),  # narrowed in seal(): a worker's part of it does not exist yet
    ]
    if paths.has_shared_memory:  # multiprocessing's locks can be nowhere else
        grants.append((SHARED_MEMORY, _MAKE_REG | _READ_FILE | _WRITE_FILE | _TRUNCATE | _REMOVE_FILE))
    rules = _new_rules(known, _BIND_AND_CONNECT_TCP if version() >= 4 else 0, scopes)
    for path, rights in grants:
        with suppress(FileNotFoundError, PermissionError):  # then it stays out of reach
            place = os.open(path, os.O_PATH)
            is_folder = stat.S_ISDIR(os.fstat(place).st_mode)
            _allow(rules, place, rights & known & (known if is_folder else _FOR_FILES))
            os.close(place)

    # A second layer can only take away. This one takes /proc, and is ready ahead so as to be quick.
    tops = {"/" + path.split("/")[1] for path, _ in grants} - {"/proc"}
    kept = [os.open(path, os.O_PATH) for path in [*tops, *ABOUT_THE_MACHINE] if os.path.exists(path)]
    folder = os.open(paths.folder, os.O_PATH)
    _enforce(rules)

    def seal() -> None:
        """Landlock lets no process trace or signal one that is outside its own newest layer."""
        rights = _READ_FILE | (_REFER & known)  # every layer refuses REFER unless it grants it
        rules = _new_rules(rights, 0, scopes)
        _allow(rules, folder, rights)
        own = os.open("/proc/self", os.O_PATH)  # left open, or /proc could give it a new inode
        for place in (own, *kept):
            _allow(rules, place, _READ_FILE)
        _enforce(rules)

    return seal


def _new_rules(files: int, network: int, scopes: int) -> int:
    """What is named here is refused unless allowed. Older kernels accept newer fields that are zero."""
    return call("landlock_create_ruleset", 444, struct.pack("3Q", files, network, scopes), 24, 0)


def _allow(rules: int, place: int, rights: int) -> None:
    if rights:
        call("landlock_add_rule", 445, rules, 1, struct.pack("=Qi", rights, place), 0)


def _enforce(rules: int) -> None:
    call("landlock_restrict_self", 446, rules, 0)
    os.close(rules)
