import pytest
from harness import RIGHT, TESTS


def test_a_new_project_works_at_once(project):
    assert project.command("--new", "week1/vowels").code == 0
    assert project.check("week1/vowels").undefined == ["count_vowels"]
    report = project.check("week1/vowels", solution=True, strength=True)
    assert report.ok
    assert report.strength.tried


@pytest.mark.parametrize("name", ["my project", "class", "random", "test_a", "taken"])
def test_a_new_project_refuses_a_bad_name(project, name):
    project.write("taken/notes.txt", "mine")
    before = project.files()
    assert project.command("--new", name).code == 2
    assert project.files() == before


def test_a_release_holds_nothing_for_teachers(project):
    public = {
        "dna/README.md": "the brief",
        "dna/dna.py": "import bases",
        "dna/bases.py": "",
        "dna/sample.txt": "ATG",
        "dna/test_dna.py": TESTS + "\nSAMPLE = open('sample.txt').read()",
        "conftest.py": "",
        "pytest.ini": "[pytest]",
    }
    private = {
        "dna/dna_solution.py": "import trick\n" + RIGHT,
        "dna/trick.py": "",
        "dna/dna_walkthrough.md": "",
        "dna/solutions/other.txt": "",
        "dna/draft.ipynb": "",
        "dna/test_dna_hidden.py": "FILES = ['sample.txt', 'answers.txt', 'more/*.txt']",
        "dna/answers.txt": "",
        "dna/more/a.txt": "",
        "dna/more/a.xml": "",
        "dna/hidden_cases/b.txt": "",
        "dna/grades.csv": "",
    }
    for name, text in (public | private).items():
        project.write(name, text)
    code, output = project.command("--release", ".", "--out", "students")
    assert code == 0, output
    out = project.path / "students"
    written = {path.relative_to(out).as_posix() for path in out.rglob("[!.]*") if path.is_file()}
    assert written == set(public)
    assert project.check("students/dna").undefined == ["complement", "transcribe"]
    assert project.command("--sweep", ".").code == 0
    assert project.command("--release", ".", "--out", "students").code == 2


def test_a_release_refuses_a_stub_that_is_the_solution(project):
    project.dna().write("dna_solution.py", RIGHT)
    code, output = project.command("--release", ".", "--out", "students")
    assert code == 2
    assert "dna_solution.py" in output
    assert not (project.path / "students").exists()
