"""Saves accepted outputs, each only once its test is over and nothing in it has failed."""

import os
import shutil
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from errno import EACCES
from typing import NamedTuple

import pytest

from im_pytest.explain.signals import Explained
from im_pytest.golden.case import Attempt, case_of
from im_pytest.golden.files import CaseFiles, Contents, fault
from im_pytest.notices import Notice, notify
from im_pytest.report import Blame, Failure

_NAME = "im_pytest_case_writer"


class Edit(NamedTuple):
    files: CaseFiles
    before: Contents
    output: str


class Writer:
    """A plugin that joins the run when the first case might be written."""

    def __init__(self) -> None:
        self.edits: dict[str, Edit] = {}  # by test
        self.failed: set[str] = set()
        self.passed_by: dict[str, pytest.Item] = {}  # by expected file
        self.users: Counter[str] = Counter()

    @classmethod
    def of(cls, config: pytest.Config) -> "Writer":
        writer: Writer | None = config.pluginmanager.get_plugin(_NAME)
        if writer is None:
            config.pluginmanager.register(writer := cls(), _NAME)
        return writer

    def propose(self, item: pytest.Item, files: CaseFiles, attempt: Attempt) -> None:
        __tracebackhide__ = True
        first = self.passed_by.setdefault(files.expected_path, item)
        if attempt.accepted is None or attempt.contents is None:
            return
        if first is not item:
            raise fault(
                f"{first.name} and {item.name} share {files.expected_name}, but their outputs differ.",
                "Give each test its own expected files.",
            )
        if hasattr(item.config, "workerinput") and self.is_shared(item.session, files):
            raise fault(
                f"{files.expected_name} was not written, since tests in other processes use it too.",
                "Run again without -n.",
            )
        self.edits[item.nodeid] = Edit(files, attempt.contents, attempt.accepted)

    def is_shared(self, session: pytest.Session, files: CaseFiles) -> bool:
        if not self.users:
            self.users.update(case.files.expected_path for case in map(case_of, session.items) if case)
        return self.users[files.expected_path] > 1

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not report.passed:
            self.failed.add(item.nodeid)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        edit = self.edits.pop(item.nodeid, None)
        yield
        if edit and item.nodeid not in self.failed:
            _apply(edit)
            done = "filled in:" if edit.before.expected is None else "rewritten:"
            notify(item, Notice("case file", done, edit.files.expected_name))


def _apply(edit: Edit) -> None:
    __tracebackhide__ = True
    files = edit.files
    if files.read() != edit.before:
        raise fault(f"{files.expected_name} was not written, since the case changed during its test.")
    try:
        _replace(files.expected_path, files.filled(edit.before, edit.output).encode("utf-8"))
    except OSError as error:
        message = f"{files.expected_name} could not be written: {error.strerror}."
        raise Explained(Failure(message, Blame.SETUP)) from None


def _replace(path: str, data: bytes) -> None:
    """All or nothing. The draft's name starts with a dot, so that no pattern takes it for a case."""
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise PermissionError(EACCES, "it is read-only")
    draft = os.path.join(os.path.dirname(path), f".case-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
