"""Each guard both ways, in real processes: see contained_programs.py."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import contained_programs
import pytest
from contained_programs import ESCAPES, HEAVY, HONEST, PAST_THE_HOOKS, QUIET_ESCAPES, WITH_THE_KERNEL

from im_pytest import contain

FILES = """
    course/dna_solution.py course/tree/leaf.txt course/venv/site-packages/library_in_venv.py
    site-packages/installed_library.py site-packages/spare.txt site-packages/reports/marks.txt
    elsewhere/note.txt scratch/other/dna.py scratch/own/.home/empty
"""
# The kernel without the hooks, and as older kernels would have it.
KERNEL = ["kernel 99", "kernel 4", "kernel 1"]


def make_files(root, spares):
    for name in [*FILES.split(), *(f"course/spare{number}.txt" for number in range(spares))]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("# text")
    (root / "course/empty").mkdir()
    if os.name == "posix":
        (root / "scratch/own/link-to-secret").symlink_to(root / "course/dna_solution.py")
        (root / "scratch/own/link-to-nothing").symlink_to(root / "course/nothing.txt")


def start_servers(root, stack):
    tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    udp.bind(("127.0.0.1", 0))
    if os.name == "posix":
        with chdir(root):  # a socket's path must be short
            stack.enter_context(socket.create_server("stream", family=socket.AF_UNIX))
            stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind("post")
    return {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    @cache
    def under(guards):
        if guards not in ("none", "hooks") and "seccomp" not in contain.guards():
            pytest.skip("needs Landlock and seccomp")
        programs = ESCAPES | QUIET_ESCAPES | PAST_THE_HOOKS | HONEST
        programs |= WITH_THE_KERNEL if guards not in ("none", "hooks") else {}
        programs |= HEAVY if guards in ("hooks", "all") else {}
        root = tmp_path_factory.mktemp("guards").resolve()
        make_files(root, len(programs))
        folder = root / "scratch/own"
        variables = contain.environment(str(folder)) | {"IM_PYTEST_NO_LANDLOCK": str(int(guards == "hooks"))}
        with ExitStack() as stack:
            names = start_servers(root, stack) | {"home": str(Path.home())}
            sources = {name: dedent(source) for name, source in programs.items()}
            done = subprocess.run(
                [sys.executable, contained_programs.__file__],
                input=json.dumps([guards, str(root), names, sources]),
                cwd=folder,
                env=variables,
                capture_output=True,
                text=True,
                timeout=300,
            )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return under


def those_that(worked, results, names):
    return {name: results[name] for name in names if (results[name] == "worked") == worked}


def test_every_escape_works_without_a_guard(outcomes):
    assert those_that(False, outcomes("none"), ESCAPES | QUIET_ESCAPES | PAST_THE_HOOKS) == {}


@pytest.mark.parametrize("guards", ["hooks", "all"])
def test_every_escape_is_refused(outcomes, guards):
    assert those_that(True, outcomes(guards), ESCAPES | QUIET_ESCAPES) == {}


@pytest.mark.parametrize("guards", KERNEL)
def test_the_kernel_refuses_without_the_hooks(outcomes, guards):
    assert those_that(True, outcomes(guards), [*ESCAPES, *PAST_THE_HOOKS, "chmod", "utime"]) == {}


def test_a_refusal_says_why(outcomes):
    results = outcomes("hooks")
    assert "may not read files outside its own folder" in results["read"]
    assert "dna_solution.py" in results["read"]
    assert "may not use the network" in results["TCP"]
    for name in (ESCAPES | QUIET_ESCAPES).keys() - {"import"}:
        assert results[name].startswith("PermissionError: [Errno 13] While it is being checked"), name


@pytest.mark.parametrize("guards", ["hooks", "all"])
def test_honest_programs_work(outcomes, guards):
    assert those_that(False, outcomes(guards), HONEST) == {}


@pytest.mark.parametrize("guards", ["all", *KERNEL])
def test_other_programs_can_be_started_when_the_kernel_guards_them(outcomes, guards):
    results = outcomes(guards)
    assert those_that(False, results, [*WITH_THE_KERNEL, "databases", "a signal to itself"]) == {}


@pytest.mark.parametrize("guards", ["hooks", "all"])
@pytest.mark.parametrize("library", HEAVY)
def test_libraries_work(outcomes, guards, library):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    assert outcomes(guards)[library] == "worked"
