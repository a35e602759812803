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
    project.dna("# To do: make this a stub.\n" + RIGHT).write("dna_solution.py", RIGHT)
    code, output = project.command("--release", ".", "--out", "students")
    assert code == 2
    assert "dna_solution.py" in output
    assert not (project.path / "students").exists()


def released(project, files):
    """What is written besides the stub and the tests, and what the command says."""
    project.dna("# Write it here.").write("dna_solution.py", RIGHT)
    for name, text in files.items():
        project.write(name, text)
    code, output = project.command("--release", ".", "--out", "students")
    assert code == 0, output
    out = project.path / "students"
    written = {path.relative_to(out).as_posix() for path in out.rglob("[!.]*") if path.is_file()}
    return written - {"dna.py", "test_dna.py"}, output


def test_a_release_leaves_out_answers_backups_and_peoples_work(project):
    names = """
        DNASolution.md modelsolution.pdf dna.py~ dna.py.bak answer.py.txt old.tar.gz core.py a.py
        handins/ada.pdf solutions/dna/dna.py solutions/dna/test_dna.py hidden/test_dna.py
        week1/ada/dna.py week1/ada/test_dna.py resolution.txt
    """
    files = {**dict.fromkeys(names.split(), ""), "README.md": "Work from the core idea, in dna.py."}
    written, output = released(project, files)
    assert written == {"README.md", "resolution.txt"}
    assert "Left out, since it is a copy" in output


def test_a_projects_name_does_not_hide_the_word_walkthrough(project):
    files = {"walk_solution.py": RIGHT, "test_walk.py": "", "walkthrough.md": ""}
    assert released(project, files)[0] == {"walk.py", "test_walk.py"}


@pytest.mark.parametrize(
    ("visible", "hidden", "public", "secret"),
    [
        ("STOP = '*'", "STOP = '*'; open('exam (1).txt')", "genome.txt", "exam (1).txt"),
        ("Path('data') / 'a.txt'", "Path('data') / 'b.txt'", "data/a.txt", "data/b.txt"),
        ("Path('easy').glob('*.txt')", "Path('exam').glob('*.txt')", "easy/a.txt", "exam/a.txt"),
        ("open(f'case{n}.in')", "open(f'exam{n}.in')", "case1.out", "exam1.out"),
    ],
)
def test_data_that_only_hidden_tests_name(project, visible, hidden, public, secret):
    files = {"test_dna.py": visible, "test_dna_hidden.py": hidden, public: "", secret: ""}
    written, output = released(project, files)
    assert written == {public}
    assert "only the hidden tests name it" in output


@pytest.mark.parametrize("user", ["conftest.py", "README.md", "dna_solution.py"])
def test_data_that_students_need_too_is_released(project, user):
    files = {user: "open('codons.txt')", "test_dna_hidden.py": "open('codons.txt')", "codons.txt": ""}
    assert "codons.txt" in released(project, files)[0]
