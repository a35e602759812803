"""Workers wait ready between checks, and must still see every edit."""

import os

import pytest
from harness import RIGHT

FILES = {
    "dna.py": "from helper import HELPER\nCODE = 1",
    "helper.py": "HELPER = 1",
    "data.txt": "1",
    "pytest.ini": "[pytest]\nminversion = 1",
    "test_dna.py": """
        def test_all(module, request):
            found = module.CODE, module.HELPER, open("data.txt").read(), request.config.getini("minversion")
            assert set(map(int, found)) == {1}
    """,
}


def edit_unnoticeably(file):
    """The size and the time stay, which is all that Python's bytecode cache looks at."""
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"1", b"2"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_edit_to_any_file_is_seen(project, either_worker):
    files = [project.write(name, text) for name, text in FILES.items()]
    project.python("import dna")
    for file in files:
        assert project.check().ok
        original = file.read_bytes()
        edit_unnoticeably(file)
        assert not project.check().ok, file.name
        file.write_bytes(original)


def test_a_new_or_edited_conftest_is_seen(project, either_worker):
    assert not project.dna(tests="def test_size(size): assert size == 1").check().ok
    conftest = project.write("conftest.py", "import pytest\n@pytest.fixture\ndef size(): return 1")
    assert project.check().ok
    edit_unnoticeably(conftest)
    assert not project.check().ok


def test_an_edit_to_a_plugin_named_in_the_settings_is_seen(project):
    project.dna(tests="def test_size(size): assert size == 1")
    project.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p sizes")
    plugin = project.write("sizes.py", "import pytest\n@pytest.fixture\ndef size(): return 1")
    assert project.check().ok
    edit_unnoticeably(plugin)
    assert not project.check().ok


def test_a_new_test_file_and_a_new_helper_are_seen(project):
    assert not project.dna("import helper\n" + RIGHT).check().ok
    project.write("helper.py")
    assert project.check().ok
    project.write("test_dna_more.py", "def test_more(): assert False")
    assert not project.check().ok


def test_nothing_carries_over_from_one_check_to_the_next(project):
    project.dna("import os\nassert not hasattr(os, 'seen')\nos.seen = True\n" + RIGHT)
    assert all(project.check().ok for _ in range(4))
    assert not hasattr(os, "seen")


def test_the_callers_environment_and_path_are_taken_at_each_check(project, monkeypatch, tmp_path):
    project.dna("import os, far_away\nos.environ['ORGANISM']\n" + RIGHT)
    (tmp_path / "far_away.py").touch()
    monkeypatch.setenv("ORGANISM", "yeast")
    assert not project.check().ok
    monkeypatch.syspath_prepend(tmp_path)
    assert project.check().ok
    monkeypatch.delenv("ORGANISM")
    assert not project.check().ok


@pytest.mark.parametrize("options", [{}, {"raw": True}, {"nice": False}], ids=str)
def test_a_check_writes_nothing(project, options):
    project.dna("import helper\n" + RIGHT.replace('"U"', '"X"'))
    project.write("helper.py")
    project.write("conftest.py")
    before = project.files()
    project.check(**options)
    assert project.files() == before
