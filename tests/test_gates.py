"""Gates: what opens them, whose flag it is, and that every mode says what was left out."""

import json
from types import SimpleNamespace

import pytest
from harness import RIGHT, TESTS, statuses

from im_pytest import gates

SLOW = "import pytest\n\n@pytest.mark.slow\ndef test_slow(): pass\n"
OWN_FLAG = "def pytest_addoption(parser):\n    parser.addoption('--runslow', action='store_true')\n"
WITH_SLOW = f"""{TESTS}
import pytest

@pytest.mark.slow
def test_genome(module):
    assert module.transcribe("T" * 9) == "U" * 9
"""
LEFT_OUT = "1 slow test left out. To include them, pass --runslow or set RUN_SLOW_TESTS=1."


@pytest.fixture(autouse=True)
def closed_gates(monkeypatch):
    for name in ("HF_TOKEN", *(gate.variable for gate in gates.GATES)):
        monkeypatch.delenv(name, raising=False)


def one_test_each(*markers):
    return "import pytest\n" + "".join(f"@pytest.mark.{name}\ndef test_{name}(): pass\n" for name in markers)


class Item:
    """Enough of a test for a gate, without the cost of a pytest run."""

    def __init__(self, marker):
        self.marks = [getattr(pytest.mark, marker).mark]

    def iter_markers(self):
        return self.marks

    def get_closest_marker(self, name):
        return next((mark for mark in self.marks if mark.name == name), None)

    def add_marker(self, marker):
        self.marks.append(marker.mark)

    @property
    def runs(self):
        return not self.get_closest_marker("skip")


def config(flag=False, setting=False):
    return SimpleNamespace(getoption=lambda name, default: flag, getini=lambda name: setting)


@pytest.mark.parametrize(
    "variable, flag, setting, runs",
    [
        *((value, False, False, True) for value in ("1", "true", "YES", " on ")),
        *((value, True, True, False) for value in ("0", "off", "maybe")),
        ("", True, False, True),
        ("", False, True, True),
        ("", False, False, False),
    ],
)
def test_the_variable_then_the_flag_then_the_setting(monkeypatch, variable, flag, setting, runs):
    monkeypatch.setenv("RUN_GPU_TESTS", variable)
    gated, other = Item("gpu"), Item("filterwarnings")
    gates.apply_gates(config(flag, setting), [gated, other])
    assert (gated.runs, other.runs) == (runs, True)


@pytest.mark.parametrize("variable, runs", [("", True), ("0", False)])
def test_a_gate_that_is_open_by_default(monkeypatch, variable, runs):
    monkeypatch.setenv("RUN_GPU_TESTS", variable)
    item = Item("gpu")
    gates.skip_if_marker_present(
        config(), iter([item]), "gpu", "--rungpu", "RUN_GPU_TESTS", "off", default_enabled=True
    )
    assert item.runs == runs


@pytest.mark.parametrize("platform, runs", [("linux", True), ("win32", False)])
def test_windows_markers(monkeypatch, platform, runs):
    monkeypatch.setattr(gates, "sys", SimpleNamespace(platform=platform))
    items = [Item("docker"), Item("posix_only")]
    gates.apply_gates(config(), items)
    assert [item.runs for item in items] == [runs, runs]


def test_all_markers_are_registered_and_each_closed_gate_is_named(project):
    project.write(
        "test_a.py",
        one_test_each("slow", "dataset_download", "k8s", "gpu", "huggingface", "docker", "posix_only"),
    )
    code, output = project.pytest("--strict-markers", env={"HF_TOKEN": " "})
    assert code == 0
    for advice in (LEFT_OUT, "--dataset-download", "--runk8s", "--rungpu", "set HF_TOKEN"):
        assert advice in output


@pytest.mark.parametrize("way", ["flags", "variables", "settings"])
def test_each_way_opens_each_gate(project, way):
    markers = ("slow", "dataset_download", "k8s", "gpu")
    project.write("test_a.py", one_test_each(*markers))
    if way == "settings":
        project.write(
            "pytest.ini", "[pytest]\n" + "".join(f"inspect_evals_{name} = true\n" for name in markers)
        )
    flags = ["--runslow", "--dataset-download", "--runk8s", "--rungpu"] if way == "flags" else []
    variables = {f"RUN_{name.upper()}_TESTS": "1" for name in markers if way == "variables"}
    output = project.pytest(*flags, env=variables).output
    assert "4 passed" in output
    assert "left out" not in output


@pytest.mark.parametrize(
    "file, args",
    [
        ("conftest.py", []),
        ("tests/conftest.py", []),
        ("tests/deep/conftest.py", []),
        ("tests/deep/conftest.py", ["tests/deep"]),
        ("theirs.py", ["-p", "theirs"]),
    ],
)
def test_someone_else_has_the_flag(project, file, args):
    project.write(file, OWN_FLAG)
    project.write(
        "tests/deep/test_a.py",
        SLOW.replace("(): pass", "(request): assert request.config.getoption('--runslow')"),
    )
    assert "1 passed" in project.pytest("--runslow", *args, env={"PYTHONPATH": str(project.path)}).output


def test_a_gate_of_ones_own(project):
    project.write(
        "conftest.py",
        """
        from im_pytest.gates import skip_if_marker_present

        def pytest_addoption(parser):
            parser.addoption("--lab", action="store_true")

        def pytest_configure(config):
            config.addinivalue_line("markers", "lab: needs the sequencer")

        def pytest_collection_modifyitems(config, items):
            skip_if_marker_present(
                config, items, marker="lab", cli_flag="--lab", env_var="RUN_LAB_TESTS", reason="not here"
            )
        """,
    )
    project.write("test_a.py", one_test_each("lab"))
    output = project.pytest("-rs").output
    assert "not here" in output
    assert "1 lab test left out. To include them, pass --lab" in output
    assert "1 passed" in project.pytest("--lab").output


def test_under_xdist(project):
    project.write("test_a.py", one_test_each("slow", "gpu"))
    output = project.pytest("-n", "1", "--rungpu").output
    assert "1 passed, 1 skipped" in output
    assert LEFT_OUT in output


def test_only_a_gated_dataset_in_a_marked_test_is_a_skip(project):
    project.write(
        "test_a.py",
        """
        import pytest

        class GatedRepoError(OSError): pass
        class DatasetNotFoundError(OSError): pass

        @pytest.mark.huggingface
        @pytest.mark.parametrize("error", [
            GatedRepoError(), DatasetNotFoundError("a Gated dataset"), DatasetNotFoundError("no such name")
        ])
        def test_marked(error):
            raise error

        def test_unmarked():
            raise GatedRepoError
        """,
    )
    output = project.pytest("-p", "no:rerunfailures", env={"HF_TOKEN": "hf_madeUp"}).output
    assert "2 failed, 2 skipped" in output
    assert "2 huggingface tests left out: their dataset is gated" in output
    assert "3 huggingface tests run without retries" in output


def test_the_panel(project, monkeypatch):
    report = project.dna(tests=WITH_SLOW).check()
    assert report.ok
    assert statuses(report)["test_genome"] == "skipped"
    assert "1 slow test left out" in report._repr_html_()
    monkeypatch.setenv("RUN_SLOW_TESTS", "1")
    assert statuses(project.check())["test_genome"] == "passed"


def test_a_run_with_every_test_left_out_is_not_green(project):
    assert not project.dna(tests=SLOW).check().ok


def test_the_command(project):
    project.dna(tests=WITH_SLOW)
    assert LEFT_OUT in project.command("dna").output
    assert "All 3 tests passed" in project.command("dna", "--runslow").output


def test_the_cell_magic(project, tmp_path):
    project.dna(tests=WITH_SLOW)
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("import im_pytest")
        for line in ("%%test dna", "print('OPEN')", "%%test dna --runslow"):
            shell.run_cell(line + "\\n" + {RIGHT!r})
        """
    closed, opened = project.python(script, env={"IPYTHONDIR": str(tmp_path)}).output.split("OPEN")
    assert "1 slow test left out" in closed
    assert "All 3 tests passed" in opened


@pytest.mark.parametrize("of_a_class", [False, True])
def test_the_sweeps(project, of_a_class):
    project.write("test_dna.py", WITH_SLOW)
    project.write("dna_solution.py", RIGHT)
    args = ["--sweep", "."]
    if of_a_class:
        project.write("in/ada/dna.py", RIGHT)
        args += ["--handins", "in"]
    code, output = project.command(*args)
    assert code == 0
    assert "1 slow test left out" in output
    pages = (project.path / "sweep-report").rglob("*.html")
    assert any("1 slow test left out" in page.read_text(encoding="utf-8") for page in pages)
    assert "left out" not in project.command(*args, "--runslow").output
    if of_a_class:
        results = json.loads((project.path / "sweep-report/results.json").read_text(encoding="utf-8"))
        assert results["handins"][0]["points"] == 3


def test_without_inspect_the_error_says_what_to_install(project):
    script = """
        import importlib, sys

        class NoInspect:
            def find_spec(self, name, path, target=None):
                if name == "inspect_ai":
                    raise ModuleNotFoundError(name=name)

        sys.meta_path.insert(0, NoInspect())
        for name in ("assertions", "solvers", "sandbox", "metrics", "fixtures", "huggingface"):
            try:
                importlib.import_module(f"im_pytest.evals.{name}")
            except ImportError as error:
                print(error)
        """
    assert project.python(script).output.count("pip install inspect-ai") == 5


def test_a_check_opens_the_gate_of_a_conftest_with_the_same_flag(project):
    conftest = """
        def pytest_addoption(parser):
            parser.addoption("--runslow", action="store_true", dest="with_slow")
    """
    project.write("conftest.py", conftest)
    tests = (
        "import pytest\n@pytest.mark.slow\ndef test_a(pytestconfig): assert pytestconfig.option.with_slow\n"
    )
    ran = project.dna(tests=tests).command("dna", "--runslow")
    assert ran.code == 0, ran.output
    assert "left out" not in ran.output


def test_a_deselected_test_is_not_said_to_be_left_out(project):
    project.write("test_a.py", one_test_each("slow", "gpu"))
    output = project.pytest("-m", "slow").output
    assert LEFT_OUT in output
    assert "gpu test" not in output
