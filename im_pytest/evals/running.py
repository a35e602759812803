"""Runs a small eval that leaves no log behind."""

from tempfile import TemporaryDirectory

from im_pytest.evals.extra import needs_inspect

with needs_inspect():
    from inspect_ai import Task, eval
    from inspect_ai.log import EvalLog, read_eval_log
    from inspect_ai.model import model_roles
    from inspect_ai.util import DisplayType

MOCK_MODEL = "mockllm/model"


def run_task(task: Task, model: str = MOCK_MODEL, display: DisplayType = "none") -> EvalLog:
    with TemporaryDirectory(prefix="im-pytest-eval-") as folder:
        [log] = eval(
            task, model=model, display=display, log_dir=folder, model_roles=dict(model_roles()) or None
        )
        # Read in full now: what eval() returns may fetch its samples from the file later.
        return read_eval_log(log.location, resolve_attachments=True)


def ending(log: EvalLog) -> str:
    said = f"The eval ended with status {log.status!r}"
    return f"{said}: {log.error.message}" if log.error else f"{said}."
