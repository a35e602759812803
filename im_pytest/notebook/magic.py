"""The %%test cell magic."""

import ast
import shlex
from argparse import Namespace
from contextlib import suppress
from textwrap import dedent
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
        if cell.lstrip("\n").startswith(
            (" ", "\t")
        ):  # as IPython does for a cell that is indented as a whole
            cell = dedent(cell)
        try:
            with suppress(SystemExit):  # from --help
                _test(shell, parser.read(_words(line)), "# %%test\n" * (lines_above + 1) + cell)
        except WrongCall as error:
            raise UsageError(str(error)) from None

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


def _test(shell: Any, options: Namespace, source: str) -> None:
    from im_pytest.notebook.cells import Definitions, unfinished
    from im_pytest.notebook.check import run_and_show
    from im_pytest.notebook.defined import defined_by

    before = dict(shell.user_ns)
    file, statements, error = _run_as_this_cell(shell, source)
    shell.events.trigger("post_execute")  # draws the cell's plots now, above the panel
    if error is None:
        names = defined_by(statements, before, shell.user_ns)
        run_and_show(Definitions(shell.user_ns, names, file, "the cell").check, options)
    elif not isinstance(error, KeyboardInterrupt):
        run_and_show(lambda *_: unfinished(str(options.target or ""), error, file), options)


def _run_as_this_cell(shell: Any, source: str) -> tuple[str, list[ast.stmt], BaseException | None]:
    """The steps of shell.run_cell(), which itself would count as the next cell and not tell its file's name.

    An error is shown by IPython, and entered in the running cell's result so that "run all" stops here.
    """
    from IPython.core.interactiveshell import ExecutionResult

    result = shell.displayhook.exec_result or ExecutionResult(None)
    file = ""
    try:
        code = shell.transform_cell(source)
        file = shell.compile.cache(code, shell.displayhook.prompt_count, raw_code=source)
        statements = shell.transform_ast(shell.compile.ast_parse(code, filename=file)).body
    except (SyntaxError, ValueError) as error:
        shell.showsyntaxerror()
        result.error_before_exec = error
        return file, [], error
    if ("await" in code or "async" in code) and shell.should_run_async(source, transformed_cell=code):
        raise WrongCall("A %%test cell cannot await outside a function. Move that line to another cell.")
    shows = "none" if code.rstrip().endswith(";") else shell.ast_node_interactivity
    with shell.display_trap, suppress(StopIteration):  # with nothing to await, it ends in its first step
        shell.run_ast_nodes(statements, file, shows, shell.compile, result).send(None)
    return file, statements, result.error_before_exec or result.error_in_exec
