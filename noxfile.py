"""`nox` runs the project's checks. Name one with `nox -s lint`; `nox -l` lists them."""

import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["lint", "types", "imports", "tests", "wheel"]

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
def pyodide(session: nox.Session) -> None:
    """Run checks under Pyodide. Needs node and npm."""
    session.install("-e", ".")
    session.run("pytest", "tests/pyodide", *session.posargs)


@nox.session
def wheel(session: nox.Session) -> None:
    """Build a wheel, and do the main job with it outside the checkout."""
    session.install("build")
    with tempfile.TemporaryDirectory() as scratch:
        session.run("python", "-m", "build", "--outdir", scratch, ".", silent=True)
        session.install(str(next(Path(scratch).glob("*.whl"))))
        with session.chdir(scratch):
            session.run("pytest-check", "--sweep", str(HERE / "course_projects"))
