import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

import im_pytest
from im_pytest import contain
from im_pytest.contain.paths import allowed_paths, is_within
from im_pytest.job import Sandbox


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch/own/.home").mkdir(parents=True)
    return str(tmp_path / "scratch/own")


def is_readable(path, folder, *private):
    paths = allowed_paths(Sandbox(folder, tuple(map(str, private))))
    return any(is_within(os.path.realpath(path), allowed) for allowed in paths.readable)


def run(source, folder, **variables):
    start = "import sys; from im_pytest import contain; from im_pytest.job import Sandbox\n"
    start += "sandbox = Sandbox(sys.argv[1], ())\n"
    command = [sys.executable, "-c", start + source, folder]
    variables = contain.environment(folder) | variables
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=120)


def test_the_environment_has_no_secrets(monkeypatch, folder):
    for name in ("CANVAS_TOKEN", "PYTHONSTARTUP", "CONDA_TOKEN", "RUN_SLOW_TESTS", "TZ"):
        monkeypatch.setenv(name, "set")
    variables = contain.environment(folder)
    assert {name for name, value in variables.items() if value == "set"} == {"RUN_SLOW_TESTS", "TZ"}
    assert variables["HOME"] == variables["TMPDIR"] == os.path.join(folder, ".home")
    assert variables["PYTHONHASHSEED"] == "0"


def test_packages_installed_for_the_user_stay_in_reach(folder):
    done = run("import site; print(ascii(site.getusersitepackages()))", folder)
    assert done.stdout.strip() == ascii(site.getusersitepackages())


@pytest.mark.parametrize("path", ["/etc/shadow", "/etc/ssh/key", "/etc/ssl/private/key", "/etc/pip.conf"])
def test_the_systems_secrets_are_not_on_the_list(path, folder):
    assert not is_readable(path, folder)


def test_our_package_is_readable_but_not_a_checkout_around_it(folder, monkeypatch):
    checkout = Path(__file__).parents[2]
    monkeypatch.syspath_prepend(checkout)
    assert is_readable(im_pytest.__file__, folder, checkout)
    assert not is_readable(checkout / "course_projects", folder)


def test_a_course_folder_that_is_itself_a_virtual_environment(tmp_path, folder, monkeypatch):
    course = tmp_path / "course"
    (course / "lib/site-packages").mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(course))
    monkeypatch.syspath_prepend(course / "lib/site-packages")
    assert is_readable(course / "lib/site-packages/library.py", folder, course)
    assert not is_readable(course / "dna_solution.py", folder, course)


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_beside_a_private_folder_does_not_open_it(tmp_path, folder, monkeypatch):
    private = tmp_path / "site-packages/course"
    private.mkdir(parents=True)
    (private.parent / "shortcut").symlink_to(private)
    monkeypatch.syspath_prepend(private.parent)
    assert not is_readable(private / "dna_solution.py", folder, private)


def test_names_that_a_mac_takes_to_be_the_same(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert is_within(os.path.join("users", "A\u030ase", "dna.py"), os.path.join("Users", "\u00e5se"))
    assert not is_within("course2", "course")


@pytest.mark.parametrize("no_landlock", ["0", "1"])
def test_an_editable_plugin_loads_and_its_checkout_stays_shut(tmp_path, folder, no_landlock):
    checkout = tmp_path / "checkout"
    (checkout / "extra.egg-info").mkdir(parents=True)
    (checkout / "extra.egg-info/PKG-INFO").write_text("Name: extra\nVersion: 1\n")
    (checkout / "extra.egg-info/entry_points.txt").write_text("[pytest11]\nextra = extra_plugin\n")
    (checkout / "extra_plugin.py").write_text("print('loaded')")
    (checkout / "notes.txt").touch()
    source = f"""
sys.path.append({str(checkout)!r})
contain.confine(sandbox); contain.seal(sandbox)
import importlib.metadata; importlib.invalidate_caches()
importlib.metadata.entry_points(group="pytest11")["extra"].load()
open({str(checkout / "notes.txt")!r})
"""
    done = run(source, folder, IM_PYTEST_NO_LANDLOCK=no_landlock)
    assert done.stdout == "loaded\n"
    assert "may not read" in done.stderr


def test_the_hooks_can_be_chosen_alone(monkeypatch):
    monkeypatch.setenv("IM_PYTEST_NO_LANDLOCK", "1")
    assert contain.guards() == "Python audit hooks only"
    assert contain.environment(None)["IM_PYTEST_NO_LANDLOCK"] == "1"


def test_sealing_without_confining_is_an_error(folder):
    with pytest.raises(RuntimeError):
        contain.seal(Sandbox(folder, ()))


def test_a_hook_that_is_not_accepted_is_an_error(folder):
    done = run("sys.addaudithook = lambda hook: None; contain.confine(sandbox)", folder)
    assert "OSError: Python did not accept the audit hook" in done.stderr


@pytest.mark.skipif("Landlock" not in contain.guards(), reason="needs Landlock")
def test_a_thread_that_landlock_would_miss_is_an_error(folder):
    thread = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
    assert (
        "OSError: Landlock would guard only one" in run(f"{thread}; contain.confine(sandbox)", folder).stderr
    )
