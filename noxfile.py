"""`nox` runs the project's checks. Name one with `nox -s lint`; `nox -l` lists them."""

import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["lint", "types", "imports", "tests", "install"]

HERE = Path(__file__).parent


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all the code."""
    session.install("ruff")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session: nox.Session) -> None:
    """Run strict mypy on the source."""
    session.install("-e", ".", "mypy", "types-psutil", "types-tqdm")
    session.run("mypy")


@nox.session
def imports(session: nox.Session) -> None:
    """Hold the imports to one direction."""
    session.install("-e", ".", "import-linter")
    session.run("lint-imports", "--no-cache")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests."""
    session.install("-e", ".[test]")
    session.run("pytest", *session.posargs)


@nox.session
def browser(session: nox.Session) -> None:
    """Drive JupyterLab and marimo in Chromium, which must be on PATH or named in CHROMIUM."""
    session.install("-e", ".[test,browser]")
    session.run("pytest", "tests/browser", *session.posargs)


@nox.session
def windows(session: nox.Session) -> None:
    """Run checks on Windows CPython under Wine. Needs wine (64-bit), micromamba and uv."""
    session.install("-e", ".")
    session.run("pytest", "tests/windows", *session.posargs)


@nox.session
@nox.parametrize("python,pytest", [("3.11", "pytest==8.4.0"), ("3.15", "pytest")], ids=["oldest", "newest"])
def versions(session: nox.Session, pytest: str) -> None:
    """Run the quick tests on the oldest and the newest Python and pytest. Both Pythons must be found."""
    session.install("--upgrade", "-e", ".[test]", pytest)
    quick = [f"tests/{name}" for name in ("run", "plugin", "explain", "sweep")]
    quick += sorted(map(str, Path("tests").glob("test_*.py")))
    session.run("pytest", *(session.posargs or quick))


@nox.session
def pyodide(session: nox.Session) -> None:
    """Run checks under Pyodide. Needs node and npm."""
    session.install("-e", ".")
    session.run("pytest", "tests/pyodide", *session.posargs)


@nox.session
@nox.parametrize("source", ["wheel", "sdist", "git"])
def install(session: nox.Session, source: str) -> None:
    """Install as a user would, and do the main jobs outside the checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        if source == "git":  # of the last commit
            session.install(f"git+{HERE.as_uri()}")
        else:
            session.install("build")
            session.run("python", "-m", "build", "--outdir", scratch, ".", silent=True)
            session.install(str(next(Path(scratch).glob("*.whl" if source == "wheel" else "*.tar.gz"))))
        with session.chdir(scratch):
            hosts = (
                "from importlib.util import find_spec as has; assert not (has('IPython') or has('marimo'))"
            )
            session.run("python", "-c", hosts)
            session.run("pytest-check", "--new", "vowels")
            session.run("pytest-check", "--sweep", "vowels", "--strength")
            project, hand_ins = HERE / "course_projects/orfproject", HERE / "examples/demo_class"
            session.run("pytest-check", "--sweep", str(project), "--handins", str(hand_ins))


@nox.session
def evals(session: nox.Session) -> None:
    """Test the helpers for Inspect AI against the real thing."""
    session.install("-e", ".[inspect,huggingface]")
    session.run("pytest", "tests/evals", *session.posargs)


def environment(session: nox.Session, folder: str, *packages: str) -> str:
    """One side of a comparison, in a virtual environment of its own."""
    session.run("python", "-m", "venv", folder)
    session.run(f"{folder}/bin/pip", "install", "-q", *packages, external=True)
    return folder


@nox.session
def bench(session: nox.Session) -> None:
    """Time every feature beside the peer, im-pytest 0.1.36 from PyPI. Arguments pick cases by name."""
    with tempfile.TemporaryDirectory() as scratch:
        others = ("ipython", "marimo", "matplotlib", "pandas", "psutil")
        ours = environment(session, f"{scratch}/ours", str(HERE), *others)
        peer = environment(session, f"{scratch}/peer", "im-pytest==0.1.36", *others)
        session.run("python", "benchmarks/run.py", ours, peer, *session.posargs)


@nox.session
def costs(session: nox.Session) -> None:
    """Measure what the plugin and explaining cost, a very large class, and strength beside mutmut."""
    session.install("psutil")
    with tempfile.TemporaryDirectory() as scratch:
        ours = environment(session, f"{scratch}/ours", str(HERE))
        mutmut = environment(session, f"{scratch}/mutmut", "mutmut")
        session.run("python", "benchmarks/costs.py", ours)
        for project in ("orfproject", "libraryproject", "translationproject"):
            session.run("python", "benchmarks/against_mutmut.py", ours, mutmut, "--project", project)
