"""Helpers for testing tools and scorers that use a sandbox."""

from dataclasses import dataclass
from pathlib import Path

from im_pytest.evals.assertions import assert_eval_success
from im_pytest.evals.extra import needs_inspect

with needs_inspect():
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalLog
    from inspect_ai.solver import Solver

__all__ = ["MockExecResult", "assert_sandbox_test_passed", "create_sandbox_tool_task"]


@dataclass
class MockExecResult:
    """What `sandbox().exec` returns. Left out, `returncode` is 0 or 1 to match `success`."""

    success: bool
    stdout: str
    stderr: str = ""
    returncode: int | None = None

    def __post_init__(self) -> None:
        if self.returncode is None:
            self.returncode = 0 if self.success else 1


def create_sandbox_tool_task(
    test_solver: Solver,
    compose_path: str | Path,
    *,
    sample_id: str = "tool_test",
    sample_input: str = "Test tools",
) -> Task:
    """A task of one sample that runs `test_solver` in the Docker sandbox of a compose file."""
    sample = Sample(id=sample_id, input=sample_input, sandbox=("docker", str(compose_path)))
    return Task(dataset=[sample], solver=test_solver)


def assert_sandbox_test_passed(log: EvalLog) -> None:
    """The solver got as far as `state.metadata["test_passed"] = True`, in every sample."""
    __tracebackhide__ = True
    assert_eval_success(log, require_scorer=False, min_samples=1)
    for sample in log.samples or ():
        if not sample.metadata.get("test_passed"):
            raise AssertionError(
                f'The solver did not set state.metadata["test_passed"] to True in sample {sample.id!r}.'
            )
