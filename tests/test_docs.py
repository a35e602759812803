"""The manual's examples, run as a reader would: files are saved and commands typed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "course_projects/README.md"]


@pytest.mark.parametrize("page", ["students.md", "projects.md", "classes.md"])
def test_examples(project, page):
    if page == "classes.md":
        for folder in ("course_projects", "examples"):
            shutil.copytree(ROOT / folder, project.path / folder)
    commands = 0
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            project.write(block.partition("\n")[0].removeprefix("# "), block)
            continue
        for example in block.split("$ ")[1:]:
            typed, *expected = example.splitlines()
            program, *args = shlex.split(typed)
            output = {"pytest": project.pytest, "pytest-check": project.command}[program](*args).output
            commands += 1
            assert [line for line in expected if line.strip() not in output.replace("\\", "/")] == [], output
    assert commands


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_option(project):
    options = set(re.findall(r"--[a-z][\w-]+", project.command("--help").output)) - {"--help"}
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert {option for option in options if option not in reference} == set()


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(
        r"^python3 .*/pytest -n auto$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8")
