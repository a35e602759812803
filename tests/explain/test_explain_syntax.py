"""Code that Python cannot read gets its line, a mark and the likely fix."""

import pytest
from harness import Project

# name: the code, the line, how the marked part starts ("" at the end of the line), and words of the advice.
TABLE = {
    "colon": ("x = 1\nif x == '=>'\n    pass", 2, "", "colon is missing"),
    "semicolon": ("while True;\n    pass", 1, ";", "End the line with a colon"),
    "never_closed": ("x = [1, 2\ndef f(): pass", 1, "[", "closing bracket"),
    "open_at_the_colon": ("if (len('a') > 1:\n    pass", 1, ":", "closing bracket"),
    "mismatched": ("x = [1, 2)", 1, ")", "do not pair up"),
    "not_indented": ("def f():\nreturn 1", 2, "r", "Indent the lines"),
    "empty_def": ("def f():\n    # to do\n\ndef g(): pass", 1, "def f", "write pass"),
    "indented": ("x = 1\n  y = 2", 2, "y", "Line it up"),
    "tab_after_spaces": ("if 1:\n    x = 1\n\ty = 2", 3, "y", "tabs and spaces"),
    "spaces_after_tab": ("if 1:\n\tx = 1\n    y = 2", 3, "y", "tabs and spaces"),
    "equals": ("if x = 1:\n    pass", 1, "x = 1", "write =="),
    "equals_later": ("if f(a) and b = 2:\n    pass", 1, "=", "write =="),
    "bad_name": ("my-var = 3", 1, "my-var", "Put a name on the left"),
    "curly_quotes": ("é = “a”", 1, "“", "straight quotes"),
    "one_curly_quote": ("x = 'a’", 1, "'", "straight quotes"),
    "no_break_space": ("if 1:\n\xa0\xa0x = 1", 2, "\xa0", "invisible character"),
    "fence": ("x = 1\n```", 2, "`", "Markdown"),
    "whole_answer": ("Here's the code:\n\n```python\nx = 1\n```", 3, "```", "Markdown"),
    "prompt": (">>> x = 1", 1, ">>", "Remove the prompt"),
    "else_if": ("if 1:\n    pass\nelse if 2:\n    pass", 3, "if", "Write elif"),
    "bare_elif": ("if 1:\n    pass\nelif:\n    pass", 3, ":", "needs a condition"),
    "stray_else": ("x = 1\nelse:\n    pass", 2, "else", "no if or try"),
    "for_without_in": ("for i range(3):\n    pass", 1, "range", "needs the word in"),
    "keyword": ("class = 3", 1, "=", "Pick another name"),
    "return_equals": ("def f():\n    return = 3", 2, "=", "return takes no ="),
    "misspelled": ("def f():\n    retrun 3", 2, "3", "Did you mean return?"),
    "capital": ("if 1:\n    pass\nElse:\n    pass", 3, "", "Did you mean else?"),
    "capital_and_brackets": ("If (1):\n    pass", 1, "", "Did you mean if?"),
    "capital_for": ("For x in y:\n    pass", 1, "x", "Did you mean for?"),
    "no_def": ("f(x):\n    pass", 1, "", "start it with def"),
    "value_as_parameter": ("def f('ATG'): pass", 1, "'", "names, not values"),
    "half_a_comparison": ("x = 1 < 2 and < 3", 1, "<", "in full"),
    "not_equal": ("if x =! 1:\n    pass", 1, "=", "Write !="),
    "split_operator": ("x + = 1", 1, "=", "two signs together"),
    "dictionary_equals": ("x = {'A' = 'T'}", 1, "'A'", "Write : in place of ="),
    "dictionary_comma": ("x = {'A': 'T'\n     'C': 'G'}", 2, ":", "comma seems to be missing"),
    "open_list": ("if x in [1, 2:\n    pass", 1, ":", "closing bracket"),
    "prose": ("My first program", 1, "first", "put # in front"),
    "slashes": ("// note", 1, "//", "Start a comment with #"),
    "docstring": ('def f():\n    """One\ndef g():\n    """Two"""', 2, '"""One', "never closed"),
    "not_about_the_encoding": ("def f(encoding, encoding): pass", 1, "encoding", "duplicate"),
}


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("syntax")).dna()


@pytest.mark.parametrize("name", TABLE)
def test_line_mark_and_fix(shared_project, name):
    code, line, mark, words = TABLE[name]
    file = shared_project.path / "dna.py"
    file.write_text(f"{code}\n", encoding="utf-8")
    problem = shared_project.check(file).problem
    assert problem.line == line
    assert problem.source.end > problem.source.start
    assert problem.source.parts[1].startswith(mark)
    assert words in " ".join([problem.message, *problem.notes])
