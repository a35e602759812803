"""The environment that a hand-in sees. Only listed names pass, since a secret can have any name."""

import os
import re
import site

_KEPT = re.compile(
    r"""
    PATH | LANG | LANGUAGE | LC_[A-Z]+ | TZ | TZDIR | USER | LOGNAME | USERNAME
    | (LD|DYLD|DYLD_FALLBACK)_LIBRARY_PATH | VIRTUAL_ENV | CONDA_(PREFIX|DEFAULT_ENV|DLL_SEARCH_\w+)
    | PYTHON(DONTWRITEBYTECODE|PATH|HOME|UTF8|IOENCODING|NOUSERSITE|PLATLIBDIR|TZPATH)
    | SYSTEMROOT | SYSTEMDRIVE | WINDIR | COMSPEC | PATHEXT | OS | NUMBER_OF_PROCESSORS
    | PROCESSOR_ARCHITE(CTURE|W6432) | PROGRAMDATA | PROGRAMFILES
    | IM_PYTEST_NO_(FORK|LANDLOCK) | PYTEST_(ADDOPTS|PLUGINS|DISABLE_PLUGIN_AUTOLOAD) | RUN_\w+_TESTS
    """,
    re.VERBOSE,
)
_ON_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
)
_AT_HOME = (
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TMPDIR",
    "TEMP",
    "TMP",
    "MPLCONFIGDIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
)


def environment(folder: str | None) -> dict[str, str]:
    """This process's environment without its secrets. Home and temporary files go in `folder`/.home."""
    variables = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    variables.update(dict.fromkeys(_ON_ONE_THREAD, "1"), PYTHONHASHSEED="0")
    variables["PYTHONUSERBASE"] = site.getuserbase()  # or `pip install --user` would move with HOME
    if folder is not None:
        # Not before, or a pytest that was installed without bytecode is compiled by every new process.
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
        variables.update(dict.fromkeys(_AT_HOME, os.path.join(folder, ".home")))
    return variables
