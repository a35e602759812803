import pytest

from im_pytest import requires


@requires.extract_answer
def test_extract_answer_after_reasoning(module):
    assert module.extract_answer("Six sevens.\nANSWER: 42") == "42"
    assert module.extract_answer("ANSWER:New York\nI hope that helps.") == "New York"


@requires.extract_answer
def test_extract_answer_case_and_spaces(module):
    assert module.extract_answer("  answer:  Oslo ") == "Oslo"


@requires.extract_answer
@pytest.mark.hint("A model may change its mind. Its last answer counts.")
def test_extract_answer_takes_the_last(module):
    assert module.extract_answer("ANSWER: 5\nNo, wait.\nANSWER: 6") == "6"


@requires.extract_answer
def test_extract_answer_with_a_colon(module):
    assert module.extract_answer("ANSWER: 12:30") == "12:30"


@requires.extract_answer
@pytest.mark.parametrize("reply", ["", "I would say 6.", "I was told to write ANSWER: and a number."])
def test_extract_answer_none(module, reply):
    assert module.extract_answer(reply) is None
    assert module.extract_answer(reply + "\nANSWER: 6") == "6"


@requires.is_correct
@pytest.mark.parametrize(
    "reply, target",
    [("ANSWER: 42", "42"), ("ANSWER: OSLO.", "Oslo"), ("ANSWER: 1,200", "1200"), ("ANSWER: 1200", "1,200.")],
)
def test_is_correct_accepts(module, reply, target):
    assert module.is_correct(reply, target) is True


@requires.is_correct
@pytest.mark.parametrize(
    "reply, target", [("ANSWER: 420", "42"), ("ANSWER: 12", "1.2"), ("ANSWER: .5", "5"), ("42", "42")]
)
def test_is_correct_refuses(module, reply, target):
    assert module.is_correct(reply, target) is False


@pytest.mark.slow
@pytest.mark.timeout(60)  # importing Inspect takes seconds
@requires.answer_scorer
@pytest.mark.parametrize(
    "reply, answer, accuracy",
    [("Easy.\nANSWER: 1,200", "1,200", 1), ("ANSWER: 120", "120", 0), ("1200, I think", None, 0)],
)
def test_answer_scorer_in_an_eval(module, reply, answer, accuracy):
    # Imported here, so that the other tests run without Inspect. Ours is first: it says what to install.
    from im_pytest.evals.assertions import assert_eval_success, get_metric_value, run_single_sample_eval

    # isort: split
    from inspect_ai.dataset import Sample

    question = Sample(input="How many eggs are in 100 boxes of 12?", target="1200")
    log = run_single_sample_eval(question, module.answer_scorer(), reply)
    assert_eval_success(log)
    assert get_metric_value(log, "accuracy") == accuracy
    [score] = log.samples[0].scores.values()
    assert score.answer == answer
