"""Checks on a task and on an eval's log.

log = run_single_sample_eval(Sample(input="2 + 2?", target="4"), match(), "4")
assert get_metric_value(log, "accuracy") == 1
"""

from im_pytest.evals.extra import needs_inspect
from im_pytest.evals.running import MOCK_MODEL, ending, run_task
from im_pytest.evals.solvers import mock_solver_with_output

with needs_inspect():
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalLog
    from inspect_ai.scorer import Scorer
    from inspect_ai.util import DisplayType

__all__ = ["assert_eval_success", "assert_task_structure", "get_metric_value", "run_single_sample_eval"]


def assert_task_structure(task: Task, *, sandbox_type: str | None = None) -> None:
    """The task has samples, a solver and a scorer, and a sandbox of `sandbox_type` if that is given."""
    __tracebackhide__ = True
    if not isinstance(task, Task):
        raise AssertionError(f"This should be a Task but is a {type(task).__name__}.")
    for part in ("dataset", "solver", "scorer"):
        if not getattr(task, part):
            raise AssertionError(f"The task has no {part}.")
    found = task.sandbox.type if task.sandbox else None
    if sandbox_type is not None and found != sandbox_type:
        raise AssertionError(f"The task's sandbox should be {sandbox_type!r} but is {found!r}.")


def assert_eval_success(
    log: EvalLog,
    *,
    require_scorer: bool = True,
    expected_metric: str | None = None,
    min_samples: int | None = None,
    expected_sample_count: int | None = None,
) -> None:
    """The eval ran to its end and was scored. A sample counts once for each epoch."""
    __tracebackhide__ = True
    if log.status != "success":
        raise AssertionError(ending(log))
    scores = log.results.scores if log.results else []
    if require_scorer and not scores:
        raise AssertionError("The eval has no scores. If it has no scorer, pass require_scorer=False.")
    metrics = [name for score in scores for name in score.metrics]
    if expected_metric is not None and expected_metric not in metrics:
        raise AssertionError(f"The eval has no metric {expected_metric!r}. It has {metrics}.")
    count = len(log.samples or ()) or (log.results.total_samples if log.results else 0)
    if min_samples is not None and count < min_samples:
        raise AssertionError(f"The number of samples should be at least {min_samples} but is {count}.")
    if expected_sample_count is not None and count != expected_sample_count:
        raise AssertionError(f"The number of samples should be {expected_sample_count} but is {count}.")


def run_single_sample_eval(
    sample: Sample,
    scorer: Scorer,
    solver_output: str,
    *,
    epochs: int = 1,
    display: DisplayType = "none",
    model: str = MOCK_MODEL,
) -> EvalLog:
    """Score `sample` in a real eval, as if the model had answered `solver_output`."""
    task = Task(dataset=[sample], solver=mock_solver_with_output(solver_output), scorer=scorer, epochs=epochs)
    return run_task(task, model, display)


def get_metric_value(log: EvalLog, metric_name: str, scorer_index: int = 0) -> int | float:
    __tracebackhide__ = True
    scores = log.results.scores if log.results else []
    if not -len(scores) <= scorer_index < len(scores):
        raise AssertionError(f"There are no scores from scorer number {scorer_index}. {ending(log)}")
    metrics = scores[scorer_index].metrics
    if metric_name not in metrics:
        raise AssertionError(f"The scorer has no metric {metric_name!r}. It has {list(metrics)}.")
    value: int | float = metrics[metric_name].value
    return value
