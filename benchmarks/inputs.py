"""Made-up projects and classes of any size, in a form that the peer can run too."""

HEAD = "import pytest\nfrom im_pytest import requires\n"


def code(functions: int, wrong: bool = False, imports: str = "") -> str:
    body = "    total = 0\n    for item in items:\n        if item > {n}:\n            total += item\n"
    ending = "    return total + 1\n" if wrong else "    return total\n"
    return imports + "".join(f"\ndef above_{n}(items):\n{body.format(n=n)}{ending}" for n in range(functions))


def tests(functions: int, each: int) -> str:
    return HEAD + "".join(
        f"\n@requires.above_{n}\ndef test_above_{n}_{case}(module):\n"
        f"    assert module.above_{n}([{n}, {n + 1}, {n + 2 + case}]) == {2 * n + 3 + case}\n"
        for n in range(functions)
        for case in range(each)
    )


def project(
    functions: int = 4, each: int = 1, wrong: bool = False, imports: str = "", name: str = "sums"
) -> dict[str, str]:
    return {
        f"{name}.py": code(functions, wrong, imports),
        f"{name}_solution.py": code(functions, imports=imports),
        f"test_{name}.py": tests(functions, each),
    }


def course(projects: int) -> dict[str, str]:
    """Projects of five functions and twenty tests."""
    return {
        f"sums{n}/{file}": text
        for n in range(projects)
        for file, text in project(5, 4, name=f"sums{n}").items()
    }


def hand_ins(students: int) -> dict[str, str]:
    """No two alike. Two in five get every test wrong."""
    return {f"in/s{n}/sums.py": f"STUDENT = {n}\n" + code(2, wrong=n % 5 < 2) for n in range(students)}


def file_cases(number: int, as_files: bool) -> dict[str, str]:
    files = {"sums.py": "def shout(text):\n    return text.upper()\n"}
    if as_files:
        test = "from im_pytest import cases\n\n@cases('cases/*.txt')\ndef test_shout(module, case):\n"
        files["test_sums.py"] = test + "    case.check(module.shout(case.input))\n"
        return files | {f"cases/{n}.txt": f"line {n}\n\nLINE {n}\n" for n in range(number)}
    test = f"{HEAD}\n@pytest.mark.parametrize('n', range({number}))\ndef test_shout(module, n):\n"
    return files | {"test_sums.py": test + "    assert module.shout(f'line {n}') == f'LINE {n}'\n"}
