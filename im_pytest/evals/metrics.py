"""Runs metrics inside a real eval, where epochs are reduced before a metric sees them.

A metric that looks for "C" works when called directly, and finds only 1.0 after the mean of two epochs.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from im_pytest.evals.extra import needs_inspect
from im_pytest.evals.running import ending, run_task
from im_pytest.evals.solvers import mock_solver_with_output

with needs_inspect():
    from inspect_ai import Epochs, Task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import Metric, Score, Scorer, ScoreReducer, Target, Value, scorer
    from inspect_ai.solver import TaskState

__all__ = ["MetricEvalError", "assert_agreeing_epochs_change_nothing", "run_metrics"]

MetricsByKey: TypeAlias = Mapping[str, Sequence[Metric]]
Metrics: TypeAlias = Sequence[Metric | MetricsByKey] | MetricsByKey
Reducer: TypeAlias = str | ScoreReducer

_SCORER = "im_pytest_replay"


class MetricEvalError(Exception):
    """The eval failed, usually because a metric or the reducer raised."""


def run_metrics(
    metrics: Metrics,
    epochs: Sequence[Sequence[Value | Score]],
    *,
    reducer: Reducer | None = "mean",
    metadata: Sequence[Mapping[str, Any]] | None = None,
) -> dict[str, Value]:
    """`run_metrics([accuracy()], [["C", "I"], ["C", "C"]])` is `{"accuracy": 0.75}`.

    `epochs` has a row for each sample, and `metadata` an entry. A metric on one key of a dict score is
    named "key/metric". With `reducer=None`, the metrics see every epoch's score as it is.
    """
    __tracebackhide__ = True
    lengths = {len(row) for row in epochs}
    if len(lengths) != 1 or 0 in lengths or any(isinstance(row, str) for row in epochs):
        raise ValueError('Give a list of scores for each sample, all equally long: [["C", "I"], ["C", "C"]].')
    if metadata is not None and len(metadata) != len(epochs):
        raise ValueError(f"metadata needs one entry for each sample: {len(epochs)}, not {len(metadata)}.")
    rows = {f"s{number}": row for number, row in enumerate(epochs)}

    @scorer(metrics=metrics, name=_SCORER)
    def replay() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            given = rows[str(state.sample_id)][state.epoch - 1]
            return given.model_copy(deep=True) if isinstance(given, Score) else Score(value=given)

        return score

    samples = [
        Sample(id=name, input=name, metadata=dict(extra))
        for name, extra in zip(rows, metadata or [{}] * len(rows), strict=True)
    ]
    repeats = Epochs(lengths.pop(), [] if reducer is None else reducer)  # to Inspect, None means the mean
    log = run_task(Task(samples, solver=mock_solver_with_output(""), scorer=replay(), epochs=repeats))
    if log.status != "success" or log.results is None:
        error = MetricEvalError(ending(log))
        if log.error:
            error.add_note(log.error.traceback)
        raise error
    return {
        name if score.name == score.scorer else f"{score.name}/{name}": metric.value
        for score in log.results.scores
        for name, metric in score.metrics.items()
    }


def assert_agreeing_epochs_change_nothing(
    metrics: Metrics,
    scores: Sequence[Value | Score],
    *,
    metadata: Sequence[Mapping[str, Any]] | None = None,
    epochs: int = 3,
    reducers: Sequence[Reducer] = ("mean", "mode"),
    reference_reducer: Reducer | None = None,
    ignore: Collection[str] = (),
) -> None:
    """Repeating each of `scores` for several epochs must give the same metrics as one epoch does.

    `reference_reducer` is for the single epoch. `ignore` names metrics that are meant to change.
    """
    __tracebackhide__ = True
    if epochs < 2 or not reducers:
        raise ValueError("A comparison needs at least two epochs and one reducer.")

    def measure(count: int, reducer: Reducer | None) -> dict[str, Value]:
        found = run_metrics(metrics, [[one] * count for one in scores], reducer=reducer, metadata=metadata)
        return {name: value for name, value in found.items() if name not in ignore}

    once = measure(1, reference_reducer)
    if not once:
        raise AssertionError("No metric is left to compare. Look at `ignore`, and at the scores' shape.")
    for reducer in reducers:
        repeated = measure(epochs, reducer)
        changes = [
            f"{name} goes from {once.get(name)} to {repeated.get(name)}"
            for name in once | repeated
            if not _same(once.get(name), repeated.get(name))
        ]
        if changes:
            raise AssertionError(f"With {epochs} equal epochs and reducer {reducer!r}, {'; '.join(changes)}.")


def _same(first: object, second: object) -> bool:
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, abs_tol=1e-12) or (math.isnan(first) and math.isnan(second))
    return first == second
