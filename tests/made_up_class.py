"""A class whose results are made up, so that its report can be written without running anything."""

from im_pytest.marks import HandIn, Scheme, State, Student
from im_pytest.render.class_site import ClassSite
from im_pytest.report import Failure, Report, Result, Status

CODE = "def reverse(dna):\n    return dna[::-1]\n\ndef count(dna):\n    return len(dna)\n"
TESTS = {
    "reverse": "test_dna.py::test_reverse",
    "one": "test_dna.py::test_count[A]",
    "two": "test_dna.py::test_count[AT]",
    "secret": "test_dna_hidden.py::test_secret[GATTACA]",
}


def report(project="dna", **failures):
    """Every test passes but those named, each with a Failure or its message."""
    tests = []
    for key, name in TESTS.items():
        failure = Failure(failures[key]) if isinstance(failures.get(key), str) else failures.get(key)
        status = Status.FAILED if failure else Status.PASSED
        function = "reverse" if key == "reverse" else "count"
        tests.append(Result(name, function, status, failure, hidden=key == "secret"))
    return Report(project, file=f"{project}.py", tests=tests, finished=True)


DNA, RNA = Scheme(report()), Scheme(report("rna"))  # 1 point for reverse, and 2 for count


def checked(name, id="", scheme=DNA, source=CODE, **failures):
    found = report(scheme.project, **failures)
    points = dict.fromkeys(scheme.maximum, 0)
    for test in found.tests:
        points[test.function] += 0 if test.failure else scheme.worth[test.id]
    return HandIn(student(name, id), scheme, State.CHECKED, points, found, "dna.py", "5ca1ab1e", source)


def unchecked(name, state=State.MISSING, id="", scheme=DNA):
    return HandIn(student(name, id), scheme, state, scheme.earned(None), notes=[f"Why it is {state}."])


def student(name, id):
    return Student(f"{name} ({id})" if id else name, name, id)


def write_site(folder, hand_ins, schemes=(DNA,), unmatched=(), notes=(), gradebook=None):
    """The lines for the terminal."""
    folder.mkdir(exist_ok=True)
    site = ClassSite(folder, list(schemes), "Audit hooks were in force.")
    for hand_in in hand_ins:
        site.add(hand_in)
    return site.finish(list(unmatched), list(notes), gradebook)
