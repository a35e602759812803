"""The %%test cell magic."""

import ast
import shlex
from typing import Any

from im_pytest.options import WrongCall, check_parser

TARGET = "a project, a test file or a folder of them; leave it out to run the tests in the cell"


def register(shell: Any) -> None:
    parser = check_parser("%%test", TARGET)
    as_typed = [""]

    def remember(info: Any) -> None:
        as_typed[0] = info.raw_cell or ""

    def test(line: str, cell: str) -> None:
        from IPython.core.error import UsageError

        # IPython drops blank lines above the magic, but the editor counts them.
        lines_above = as_typed[0][: len(as_typed[0]) - len(as_typed[0].lstrip())].count("\n")
        try:
            _test(shell, parser.read(_words(line)), "# %%test\n" * (lines_above + 1) + cell)
        except WrongCall as error:
            raise UsageError(str(error)) from None
        except SystemExit:  # from --help
            pass

    test.__doc__ = parser.format_help()
    if "test" not in shell.magics_manager.magics["cell"]:
        shell.events.register("pre_run_cell", remember)
    shell.register_magic_function(test, magic_kind="cell", magic_name="test")


def _words(line: str) -> list[str]:
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape = True, ""  # a backslash belongs to a Windows path
    try:
        return list(words)
    except ValueError as error:
        raise WrongCall("A quote is not closed on the %%test line.") from error


class _Noting(ast.NodeTransformer):
    """IPython shows each cell's syntax tree to its transformers. This one only looks."""

    def __init__(self) -> None:
        self.statements: list[ast.stmt] | None = None

    def visit(self, node: ast.AST) -> ast.AST:
        if self.statements is None and isinstance(node, ast.Module):
            self.statements = list(node.body)
        return node


def _test(shell: Any, options: Any, source: str) -> None:
    from im_pytest.notebook.cells import Definitions, unfinished
    from im_pytest.notebook.check import run_and_show
    from im_pytest.notebook.defined import defined_by

    before, outer, noting = dict(shell.user_ns), shell.displayhook.exec_result, _Noting()
    files: list[str] = []
    cache = shell.compile.cache

    def noting_file(*args: Any, **kwargs: Any) -> str:
        files.append(cache(*args, **kwargs))
        return files[-1]

    shell.ast_transformers.append(noting)
    shell.compile.cache = noting_file  # each host names a cell's file its own way, and none says how
    try:
        result = shell.run_cell(source)
    finally:
        del shell.compile.cache
        shell.ast_transformers.remove(noting)
    if error := result.error_before_exec or result.error_in_exec:
        if outer is not None:
            outer.error_in_exec = error  # it has been shown, and this makes "run all" stop here
        if not isinstance(error, KeyboardInterrupt):
            run_and_show(
                lambda *_: unfinished(str(options.target or ""), error, files[0] if files else ""), options
            )
        return
    names = defined_by(noting.statements or [], before, shell.user_ns)
    del before  # it would keep the notebook's old values alive
    run_and_show(Definitions(shell.user_ns, names, files[0], "the cell").check, options)
