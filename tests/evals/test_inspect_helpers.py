"""The helpers and fixtures, in real evals with a mock model."""

import asyncio

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model, model_roles
from inspect_ai.scorer import (
    SampleScore,
    Score,
    Target,
    accuracy,
    grouped,
    match,
    mean,
    metric,
    model_graded_qa,
    scorer,
)
from inspect_ai.solver import TaskState, solver
from inspect_ai.tool import bash, python
from inspect_ai.util import sandbox

from im_pytest.evals.assertions import (
    assert_eval_success,
    assert_task_structure,
    get_metric_value,
    run_single_sample_eval,
)
from im_pytest.evals.fixtures import docker_stubbed
from im_pytest.evals.metrics import MetricEvalError, assert_agreeing_epochs_change_nothing, run_metrics
from im_pytest.evals.sandbox import MockExecResult, assert_sandbox_test_passed, create_sandbox_tool_task
from im_pytest.evals.solvers import mock_solver_with_output, run_command


def question(**more):
    return Sample(input="2 + 2?", target="4", **more)


def run(task):
    return eval(task, model="mockllm/model", display="none")[0]


def test_task_structure():
    assert_task_structure(Task([question()], scorer=match(), sandbox="docker"), sandbox_type="docker")
    with pytest.raises(AssertionError, match="no scorer"):
        assert_task_structure(Task([question()]))
    with pytest.raises(AssertionError, match="should be 'docker' but is None"):
        assert_task_structure(Task([question()], scorer=match()), sandbox_type="docker")
    with pytest.raises(AssertionError, match="is a function"):
        assert_task_structure(question)


@pytest.mark.parametrize(
    "reply, expected", [("4", 1), ("5", 0), ("so " * 500 + "4", 1)], ids=["right", "wrong", "long"]
)
def test_one_sample_is_scored_and_leaves_no_log(project, reply, expected):
    log = run_single_sample_eval(question(), match(), reply, epochs=2)
    assert_eval_success(log, expected_metric="accuracy", min_samples=2, expected_sample_count=2)
    assert get_metric_value(log, "accuracy") == expected
    assert log.samples[0].output.completion == reply
    assert project.files() == []


def test_what_a_log_lacks_is_named():
    log = run_single_sample_eval(question(), match(), "4")
    for wish, says in [
        ({"expected_metric": "f1"}, "no metric 'f1'.*accuracy"),
        ({"min_samples": 2}, "at least 2 but is 1"),
        ({"expected_sample_count": 0}, "be 0 but is 1"),
    ]:
        with pytest.raises(AssertionError, match=says):
            assert_eval_success(log, **wish)
    with pytest.raises(AssertionError, match="no metric 'f1'.*accuracy"):
        get_metric_value(log, "f1")
    with pytest.raises(AssertionError, match="scorer number 1"):
        get_metric_value(log, "accuracy", 1)


def test_an_eval_without_a_scorer():
    log = run(Task([question()]))
    assert_eval_success(log, require_scorer=False)
    with pytest.raises(AssertionError, match="no scores"):
        assert_eval_success(log)
    with pytest.raises(AssertionError, match="test_passed"):
        assert_sandbox_test_passed(log)


def test_a_scorer_that_raises_is_quoted():
    @scorer(metrics=[accuracy()])
    def broken():
        async def score(state, target):
            raise KeyError("grade")

        return score

    log = run_single_sample_eval(question(), broken(), "4")
    with pytest.raises(AssertionError, match="KeyError.*grade"):
        assert_eval_success(log)
    with pytest.raises(AssertionError, match="KeyError.*grade"):
        get_metric_value(log, "accuracy")


@metric
def count_of_c():
    def count(scores: list[SampleScore]):
        return sum(one.score.value == "C" for one in scores)

    return count


@pytest.mark.parametrize(
    "metrics, epochs, options, expected",
    [
        ([accuracy()], [["C", "I"], ["C", Score(value="C")]], {}, {"accuracy": 0.75}),
        ([accuracy()], [["C", "I"]], {"reducer": "max"}, {"accuracy": 1}),
        ([accuracy()], [["C", "I"]], {"reducer": None}, {"accuracy": 0.5}),
        ([count_of_c()], [["C"], ["I"]], {}, {"count_of_c": 0}),
        ([count_of_c()], [["C"], ["I"]], {"reducer": None}, {"count_of_c": 1}),
        ({"a": [mean()], "b": [mean()]}, [[{"a": 1, "b": 0}]], {}, {"a/mean": 1, "b/mean": 0}),
        ([{"a": [mean()]}], [[{"a": 1, "b": 0}]], {}, {"a/mean": 1}),
        (
            [grouped(mean(), "g")],
            [[1], [0]],
            {"metadata": [{"g": "x"}, {"g": "y"}]},
            {"all": 0.5, "x": 1, "y": 0},
        ),
    ],
)
def test_run_metrics(metrics, epochs, options, expected):
    assert run_metrics(metrics, epochs, **options) == expected


@pytest.mark.parametrize("epochs", [[], [[]], [["C"], ["C", "I"]], ["C", "I"]])
def test_epochs_must_be_a_table(epochs):
    with pytest.raises(ValueError, match="for each sample"):
        run_metrics([accuracy()], epochs)


def test_a_metric_that_raises():
    @metric
    def broken():
        def compute(scores: list[SampleScore]):
            raise KeyError("topic")

        return compute

    with pytest.raises(MetricEvalError, match="topic"):
        run_metrics([broken()], [["C"]])


def test_agreeing_epochs():
    metrics = [accuracy(), count_of_c()]
    assert_agreeing_epochs_change_nothing(metrics, ["C", "I"], ignore=["count_of_c"])
    with pytest.raises(AssertionError, match="'mean', count_of_c goes from 1(.0)? to 0"):
        assert_agreeing_epochs_change_nothing(metrics, ["C", "I"])
    with pytest.raises(AssertionError, match="No metric is left"):
        assert_agreeing_epochs_change_nothing([accuracy()], ["C"], ignore=["accuracy"])


def test_a_grader_role_reaches_a_scorer(set_model_roles):
    grader = get_model("mockllm/model", custom_outputs=[ModelOutput.from_content("mockllm", "GRADE: C")])
    state = TaskState("mockllm/model", 1, 1, "2 + 2?", [], output=ModelOutput.from_content("mockllm", "4"))
    with set_model_roles(grader=grader):
        assert asyncio.run(model_graded_qa()(state, Target("4"))).value == "C"


def test_a_grader_role_reaches_a_single_sample_eval(set_model_roles):
    grader = get_model("mockllm/model", custom_outputs=[ModelOutput.from_content("mockllm", "GRADE: C")])
    with set_model_roles(grader=grader):
        log = run_single_sample_eval(question(), model_graded_qa(), "4")
    assert get_metric_value(log, "accuracy") == 1
    assert log.samples[0].messages[-1].text == "4"
    assert not run_single_sample_eval(question(), match(), "4").eval.model_roles


def test_samples_count_though_they_are_not_logged(project):
    task = Task([question()], solver=mock_solver_with_output("4"), scorer=match(), epochs=2)
    [log] = eval(task, model="mockllm/model", display="none", log_samples=False)
    assert_eval_success(log, expected_sample_count=2)


def test_roles_nest_and_are_put_back(set_model_roles):
    before = dict(model_roles())
    with set_model_roles(grader="mockllm/a"):
        with pytest.raises(KeyError), set_model_roles(critic="mockllm/b"):
            assert [get_model(role=role).name for role in ("grader", "critic")] == ["a", "b"]
            raise KeyError
        assert "critic" not in model_roles()
    assert model_roles() == before


def test_a_docker_eval_without_docker(mock_docker_sandbox):
    @scorer(metrics=[accuracy()])
    def by_running():
        async def score(state, target):
            result = await sandbox().exec(["python", "check.py"])
            with pytest.raises(FileNotFoundError):
                await sandbox().read_file("absent")
            return Score(value=result.returncode, answer=await sandbox().read_file("check.py"))

        return score

    mock_docker_sandbox.replies["check.py"] = MockExecResult(False, "")
    sample = question(files={"check.py": "print(4)"}, setup="echo ready")
    log = run(Task([sample], scorer=by_running(), sandbox="docker"))
    assert_eval_success(log)
    score = log.samples[0].scores["by_running"]
    assert (score.value, score.answer) == (1, "print(4)")
    assert ["python", "check.py"] in mock_docker_sandbox.commands


def test_docker_is_put_back():
    from inspect_ai.util._sandbox.docker.docker import DockerSandboxEnvironment

    before = dict(vars(DockerSandboxEnvironment))
    with docker_stubbed():
        assert dict(vars(DockerSandboxEnvironment)) != before
    assert dict(vars(DockerSandboxEnvironment)) == before


@pytest.mark.parametrize(
    "tool, verifier, says",
    [
        ("bash", None, None),
        ("bash", "Ada", None),
        ("python", lambda output: "Ada" in output, None),
        ("bash", "Bo", "should contain"),
        ("bash", lambda output: False, "should satisfy"),
        ("perl", None, "no tool"),
    ],
)
def test_tools_in_a_sandbox(project, mock_docker_sandbox, tool, verifier, says):
    @solver
    def use_tool():
        async def solve(state, generate):
            await sandbox("server").exec(["true"])
            state.tools = [bash(), python()]
            await run_command(state, tool, "whoami", verifier)
            state.metadata["test_passed"] = state.messages[-1].text == "Ada"
            return state

        return solve

    mock_docker_sandbox.replies.update(dict.fromkeys(["whoami", "python"], MockExecResult(True, "Ada")))
    compose = project.write("compose.yaml", "services: {default: {image: none}, server: {image: none}}")
    log = run(create_sandbox_tool_task(use_tool(), compose))
    if says is None:
        assert_sandbox_test_passed(log)
    else:
        with pytest.raises(AssertionError, match=says):
            assert_sandbox_test_passed(log)


def test_the_mock_model_works_when_its_tokenizer_cannot_be_fetched(monkeypatch):
    def unreachable(name):
        raise ConnectionError

    monkeypatch.setattr("tiktoken.get_encoding", unreachable)
    assert_eval_success(run(Task([question()], scorer=match())))
