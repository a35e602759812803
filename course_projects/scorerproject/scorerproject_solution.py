"""Mark a language model's answers."""


def extract_answer(reply):
    answer = None
    for line in reply.splitlines():
        line = line.strip()
        if line.upper().startswith("ANSWER:"):
            answer = line[len("ANSWER:") :].strip()
    return answer


def tidy(text):
    return text.lower().replace(",", "").rstrip(".")


def is_correct(reply, target):
    answer = extract_answer(reply)
    return answer is not None and tidy(answer) == tidy(target)


def answer_scorer():
    from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer

    @scorer(metrics=[accuracy()])
    def final_answer():
        async def score(state, target):
            reply = state.output.completion
            value = CORRECT if is_correct(reply, target.text) else INCORRECT
            return Score(value=value, answer=extract_answer(reply))

        return score

    return final_answer()
