"""Which of a student's other files go with the code into its scratch folder."""

import re
import sys
from collections.abc import Collection, Iterable

from im_pytest.sweep import naming

_UNSAFE = re.compile(
    r"|.*[\x00-\x1f\x7f<>:\"\\|?*].*|.*[. ]|(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\..*)?"
    r"|.*~\d+(\.\w{1,3})?",  # on Windows, CONFTE~1.PY is another name for conftest.py
    re.IGNORECASE | re.DOTALL,
)
_LONGEST = 150  # bytes; Windows allows 260 characters, the scratch folder's path included
_SETTINGS = re.compile(
    r"\..*|pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg"
    r"|.*\.(pyc|pyo|pyd|so|pth|egg|egg-link|egg-info|dist-info|ipynb)"
)
_MODULES = re.compile(r"conftest|test_.*|(site|user)customize|_?pytest|im_pytest|pluggy")


def is_safe(name: str) -> bool:
    """Whether it can be written inside a folder on every system."""
    return len(name.encode(errors="replace")) <= _LONGEST and not any(map(_UNSAFE.fullmatch, name.split("/")))


def allowed(names: Iterable[str], project: str, given: Collection[str], code: str) -> list[str]:
    """Those that neither steer pytest nor stand in for one of the teacher's files or for each other."""
    files = {name.casefold() for name in [*given, f"{project}.py", f"{project}_solution.py"]}
    folders = {folder for name in files for folder in _folders(name)}
    teachers = set(folders)
    packages = {name.removesuffix(".py") + "/__init__.py" for name in files if name.endswith(".py")}
    kept = []
    for name in names:
        key = name.casefold()  # as macOS and Windows compare them
        if not is_safe(name) or _steers(key) or key in files or key in folders or key in packages:
            continue
        # The tests would take it for their own data, or for Python's module, so the code must ask for it.
        is_pythons = name.endswith(".py") and name[:-3] in sys.stdlib_module_names
        if (is_pythons or not teachers.isdisjoint(_folders(key))) and naming.stem(name) not in code:
            continue
        if files.isdisjoint(_folders(key)):
            kept.append(name)
            files.add(key)
            folders.update(_folders(key))
    return kept


def _folders(name: str) -> list[str]:
    return [name[:index] for index, character in enumerate(name) if character == "/"]


def _steers(name: str) -> bool:
    parts = name.split("/")
    if name == "__init__.py" or any(map(_SETTINGS.fullmatch, parts)):
        return True
    modules = [part.removesuffix(".py") for part in parts if name.endswith(".py") or part.endswith(".py")]
    return any(map(_MODULES.fullmatch, modules))
