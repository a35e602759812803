"""A sandbox that runs nothing: its files are in memory, and its commands have prepared replies."""

from dataclasses import dataclass, field
from typing import Any

from im_pytest.evals.extra import needs_inspect
from im_pytest.evals.sandbox import MockExecResult

with needs_inspect():
    from inspect_ai.util import ExecResult, SandboxEnvironment


@dataclass
class FakeDocker:
    """`replies["pytest"] = MockExecResult(False, "1 failed")` answers each command that contains "pytest".

    Any other command succeeds and prints nothing, so that a sample's set-up script goes through.
    """

    replies: dict[str, MockExecResult] = field(default_factory=dict)
    commands: list[list[str]] = field(default_factory=list)

    def reply_to(self, command: list[str]) -> MockExecResult:
        self.commands.append(command)
        line = " ".join(command)
        return next((reply for text, reply in self.replies.items() if text in line), MockExecResult(True, ""))


class FakeSandbox(SandboxEnvironment):
    """One sample's container."""

    def __init__(self, docker: FakeDocker) -> None:
        super().__init__()
        self.docker = docker
        self.files: dict[str, bytes] = {}

    async def exec(self, cmd: list[str], *args: Any, **options: Any) -> ExecResult[str]:
        reply = self.docker.reply_to(cmd)
        return ExecResult(reply.success, reply.returncode or 0, reply.stdout, reply.stderr)

    async def write_file(self, file: str, contents: str | bytes) -> None:
        self.files[file] = contents.encode() if isinstance(contents, str) else contents

    async def read_file(self, file: str, text: bool = True) -> Any:
        if file not in self.files:
            raise FileNotFoundError(f"Nothing has written {file} in the stubbed sandbox.")
        return self.files[file].decode() if text else self.files[file]

    @classmethod
    async def sample_cleanup(cls, *args: Any, **options: Any) -> None:
        pass
