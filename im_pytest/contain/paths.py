"""What a hand-in may read. Landlock and the audit hooks work from this one list."""

import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import NamedTuple

from im_pytest.job import Sandbox
from im_pytest.projects import is_installed

SHARED_MEMORY = "/dev/shm"
ABOUT_THE_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat")

# Of /etc only what libraries read: passwords and tokens can be anywhere in the rest.
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /opt/homebrew /opt/local /opt/X11
    /System/Library /Library/Fonts /var/db/timezone /var/cache/fontconfig
    /dev/zero /dev/random /dev/urandom /sys/devices/system /sys/fs/cgroup /sys/kernel/mm
    /etc/ld.so.* /etc/ld-musl-* /etc/localtime /etc/timezone /etc/locale.alias /etc/fonts /etc/terminfo
    /etc/passwd /etc/group /etc/nsswitch.conf /etc/os-release /etc/python3* /etc/matplotlibrc
    /etc/mime.types /etc/apache*/mime.types /etc/httpd/mime.types /etc/httpd/conf/mime.types
    /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf /etc/pki/ca-trust /etc/crypto-policies
"""
_PYTEST_NEEDS = "im_pytest im_pytest.templates pytest _pytest py pluggy iniconfig packaging pygments colorama"


class Paths(NamedTuple):
    """All of them exist, and have no symbolic link in them."""

    folder: str  # to read and write, with all that is in it
    readable: list[str]  # with all that is in them
    listable: list[str]  # folders that `import` must look through, though not all in them is readable
    has_shared_memory: bool


def allowed_paths(sandbox: Sandbox) -> Paths:
    """The innermost rule wins: a virtual environment in a private folder is readable, and the reverse."""
    folder = os.path.realpath(sandbox.folder, strict=True)
    private = [os.path.realpath(path) for path in sandbox.private]
    # Other hand-ins are in the scratch folders beside this one.
    hidden = [*private, os.path.dirname(folder)]
    installed = [entry for entry in sys.path if is_installed(os.path.join(entry, ""))]
    packages = dict(_packages())
    wanted = _existing([*_system(), *_python(), *installed, *packages, *_metadata()])
    readable = [part for path in wanted for part in _without(path, hidden)]
    searched = [os.path.dirname(path) for path, name in packages.items() if name not in sys.modules]
    listable = [
        path
        for path in _existing([*installed, *(entry for entry in sys.path if entry in searched)])
        if not any(is_within(path, other) for other in readable)
    ]
    shared = os.path.realpath(SHARED_MEMORY)
    has_shared_memory = os.path.isdir(shared) and not any(is_within(path, shared) for path in hidden)
    return Paths(folder, readable, listable, has_shared_memory)


def spelling(path: str) -> str:
    """One spelling for the names that the disk takes to be the same, with a separator at its end."""
    if sys.platform == "darwin":
        path = unicodedata.normalize("NFD", path).casefold()
    return os.path.normcase(path).rstrip(os.sep) + os.sep


def is_within(path: str, folder: str) -> bool:
    return spelling(path).startswith(spelling(folder))


def _existing(paths: list[str]) -> list[str]:
    return sorted({os.path.realpath(path) for path in paths if os.path.isabs(path) and os.path.exists(path)})


def _without(path: str, hidden: list[str]) -> Iterator[str]:
    """The path itself, or else the largest parts of it that have nothing hidden in them."""
    inside = [other for other in hidden if is_within(other, path)]
    if not inside:
        yield path
    elif spelling(path) not in map(spelling, inside):
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if os.path.realpath(entry) == entry.path:  # a link could lead anywhere
                    yield from _without(entry.path, inside)


def _system() -> list[str]:
    if sys.platform == "win32":
        return [os.path.join(os.environ.get("SYSTEMROOT", ""), name) for name in ("Fonts", "System32")]
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return [*libraries, *(path for pattern in _SYSTEM.split() for path in glob(pattern))]


def _python() -> list[str]:
    prefixes = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix]
    # Named on their own for `python -m venv .`, which makes the private folder itself the prefix.
    return [*prefixes, sys.executable, os.path.join(sys.prefix, "pyvenv.cfg")]


def _packages() -> Iterator[tuple[str, str]]:
    """Where pytest and its plugins are, each with its name. An editable install can be anywhere."""
    plugins = [plugin.module for plugin in entry_points(group="pytest11")]
    plugins += os.environ.get("PYTEST_PLUGINS", "").split(",")
    for name in [*_PYTEST_NEEDS.split(), *(plugin.strip().partition(".")[0] for plugin in plugins)]:
        with suppress(ImportError, ValueError):
            if spec := find_spec(name):
                for path in spec.submodule_search_locations or [spec.origin or ""]:
                    yield path, name


def _metadata() -> Iterator[str]:
    """pytest finds its plugins through these."""
    for entry in sys.path:
        if not is_installed(os.path.join(entry, "")):
            for pattern in ("*.dist-info", "*.egg-info"):
                yield from (os.path.join(entry, name) for name in glob(pattern, root_dir=entry))
