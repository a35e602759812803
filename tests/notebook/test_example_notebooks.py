import shutil
from pathlib import Path

import nbformat
import pytest
from harness import COURSE_PROJECTS
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from notebook_harness import PANEL, isolate, run_marimo

EXAMPLES = Path(__file__).parents[2] / "examples"
IN_ORDER = ["0 of 3 functions done", "1 of 3 functions done", "test session starts", "All 4 tests passed"]


@pytest.fixture
def examples(project, monkeypatch):
    """A copy of the examples, with the course's projects beside it as in the repository."""
    shutil.copytree(EXAMPLES, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__marimo__"))
    shutil.copytree(COURSE_PROJECTS, project.path.parent / "course_projects")
    isolate(monkeypatch, project.path.parent)
    return project


def test_the_jupyter_example_runs_and_exports(examples):
    notebook = nbformat.read("translation_jupyter.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook).execute()
    page, _ = HTMLExporter().from_notebook_node(notebook)
    for panel, says in zip(page.split(PANEL)[1:], IN_ORDER, strict=True):
        assert says in panel


def test_the_marimo_example_runs(examples):
    cells = [cell for cell in run_marimo(examples, "translation_marimo.py") if cell.panels]
    for cell, says in zip(cells, IN_ORDER, strict=True):
        assert says in cell.text
